"""Sliders, limits and motors, which PyBullet has only between the links of a multibody.

A link has no sleeping, damping or contact settings of its own, and cannot be moved by itself. So each body
stays a rigid body, which collides, and shares its mass equally with a shapeless link that is welded to it.
A joint that closes a loop gives its body one more link.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.world import BulletWorld, Entry
from cubelet_core.physics.joints import AXIS, JointDesc
from cubelet_core.physics.poses import (
    ORIGIN,
    ZERO,
    Pose,
    Vec,
    opposite,
    scaled,
    turned,
    velocities_between,
)

_TYPES = {
    "fixed": bullet.JOINT_FIXED,
    "hinge": bullet.JOINT_REVOLUTE,
    "slider": bullet.JOINT_PRISMATIC,
    "ball": bullet.JOINT_SPHERICAL,
}
_MAX_LINKS = 24  # of one multibody; PyBullet's commands hold 128 coordinates, and a ball has four
_STRONG = 1e30  # N and N·m
_CARRIER = 1e6  # how many times as heavy as its load the base on a kinematic body is
_BASE = -1


class _Link(NamedTuple):
    joint: int
    body: int
    parent: int  # the index of a link, or `_BASE`


@dataclass
class _Tree:
    root: int  # the body of its base
    links: list[_Link] = field(default_factory=list)  # depth first, as PyBullet numbers them
    uid: int = -1
    base_mass: float = 0.0


def _depth(tree: _Tree) -> int:
    depths = {_BASE: 0}
    for index, link in enumerate(tree.links):
        depths[index] = depths[link.parent] + 1
    return max(depths.values())


class Articulation:
    """The multibodies of some joints that dynamic bodies connect. `positions` are those of the joints."""

    def __init__(
        self,
        world: BulletWorld,
        entries: Mapping[int, Entry],
        joints: dict[int, JointDesc],
        positions: Mapping[int, float],
    ) -> None:
        self._world, self._entries, self.joints = world, entries, joints
        self._trees = self._spanning_trees()
        self.depth = max(map(_depth, self._trees))  # of its longest chain, in joints
        self._welds: list[int] = []
        self.motors: dict[int, tuple[int, int]] = {}  # the uid and the link of each joint
        self.links: dict[int, list[tuple[int, int]]] = {}  # those of each dynamic body
        ends = [body for tree in self._trees for body in (tree.root, *(link.body for link in tree.links))]
        self._shares = {body: 1 / (n + 1) for body, n in Counter(filter(self._is_dynamic, ends)).items()}
        for tree in self._trees:
            self._create(tree, positions)
        for body, share in self._shares.items():
            self._weigh(entries[body].natives[0].uid, _BASE, body, share)

    def destroy(self) -> None:
        for weld in self._welds:
            self._world.call("removeConstraint", weld)
        for tree in self._trees:
            self._world.call("removeBody", tree.uid)
        for body in self._shares:
            self._weigh(self._entries[body].natives[0].uid, _BASE, body, 1)

    def wake(self) -> None:
        for tree in self._trees:
            self._world.call("changeDynamics", tree.uid, -1, activationState=bullet.ACTIVATION_STATE_WAKE_UP)

    def accelerate(self, body: int, linear: Vec, angular: Vec) -> None:
        """Give a body's links these accelerations during the next step."""
        entry, share = self._entries[body], self._shares[body]
        native, force = entry.natives[0], scaled(linear, entry.desc.mass.total * share)
        center, rotation = self._world.call("getBasePositionAndOrientation", native.uid)
        (x, y, z), (a, b, c) = turned(opposite(rotation), angular), scaled(native.inertia, share)
        torque = turned(rotation, (a * x, b * y, c * z))
        for uid, link in self.links[body]:
            self._world.call("applyExternalForce", uid, link, force, center, bullet.WORLD_FRAME)
            self._world.call("applyExternalTorque", uid, link, torque, bullet.WORLD_FRAME)

    def apply_force(self, body: int, force: Vec) -> None:
        """A weld overlooks the forces on its rigid body, and would stretch. So they act on a link."""
        center, _ = bullet.getBasePositionAndOrientation(
            self._entries[body].natives[0].uid, self._world.client
        )
        bullet.applyExternalForce(*self.links[body][0], force, center, bullet.WORLD_FRAME, self._world.client)

    def shift_weight(self, body: int, gravity: Vec) -> None:
        """For the same reason, have a link bear the rigid body's weight during the next step."""
        entry, client = self._entries[body], self._world.client
        uid, weight = entry.natives[0].uid, scaled(gravity, entry.desc.mass.total * self._shares[body])
        center, _ = bullet.getBasePositionAndOrientation(uid, client)
        bullet.applyExternalForce(uid, -1, scaled(weight, -1), center, bullet.WORLD_FRAME, client)
        bullet.applyExternalForce(*self.links[body][0], weight, center, bullet.WORLD_FRAME, client)

    def carry(self, targets: Mapping[int, Pose], gravity: Vec, seconds: float) -> None:
        """Have the bases on kinematic bodies go with them during the next step."""
        for tree in self._trees:
            if (entry := self._entries[tree.root]).desc.kind == "kinematic":
                call, pose = self._world.call, entry.pose
                call("resetBasePositionAndOrientation", tree.uid, *pose)
                call(
                    "resetBaseVelocity",
                    tree.uid,
                    *velocities_between(pose, targets.get(tree.root, pose), seconds),
                )
                lift = scaled(gravity, -tree.base_mass)
                call("applyExternalForce", tree.uid, _BASE, lift, pose.position, bullet.WORLD_FRAME)

    def _is_dynamic(self, body: int) -> bool:
        return self._entries[body].desc.kind == "dynamic"

    def _spanning_trees(self) -> list[_Tree]:
        """A body that is not dynamic can only be a base, and the heaviest of the others makes the best."""
        attached: dict[int, list[tuple[int, int]]] = {}
        for joint, desc in self.joints.items():
            attached.setdefault(desc.body, []).append((joint, desc.other))
            attached.setdefault(desc.other, []).append((joint, desc.body))
        unused, trees = set(self.joints), []

        def grow(tree: _Tree, body: int, parent: int) -> None:
            for joint, child in attached[body]:
                if joint in unused and self._is_dynamic(child) and len(tree.links) < _MAX_LINKS:
                    unused.remove(joint)
                    tree.links.append(_Link(joint, child, parent))
                    grow(tree, child, len(tree.links) - 1)

        for root in sorted(attached, key=lambda b: (self._is_dynamic(b), -self._entries[b].desc.mass.total)):
            while any(joint in unused for joint, _ in attached[root]):
                trees.append(_Tree(root))
                grow(trees[-1], root, _BASE)
        return trees

    def _create(self, tree: _Tree, positions: Mapping[int, float]) -> None:
        call, root, count = self._world.call, self._entries[tree.root], len(tree.links)
        body_from_link = {_BASE: root.natives[0].body_from_native if self._is_dynamic(tree.root) else ORIGIN}
        origins, centers, axes = [], [], []
        for index, (joint, body, parent) in enumerate(tree.links):
            desc = self.joints[joint]
            frames = desc.body_from_joint, desc.other_from_joint
            own, parents = frames if body == desc.body else frames[::-1]
            if desc.kind == "ball":  # it starts as it is turned now
                other = desc.other if body == desc.body else desc.body
                turn = self._pose(other).inverse() @ self._pose(body) @ own
                parents = Pose(parents.position, turn.rotation)
            body_from_link[index] = own
            origins.append(body_from_link[parent].inverse() @ parents)
            centers.append(own.inverse() @ self._entries[body].natives[0].body_from_native)
            axes.append(AXIS if body == desc.body else scaled(AXIS, -1))
        if root.desc.kind != "fixed":
            tree.base_mass = _CARRIER * sum(self._entries[link.body].desc.mass.total for link in tree.links)
        self._world.bytes_held += 2000 * (count + 1)
        tree.uid = uid = call(
            "createMultiBody",
            tree.base_mass,
            -1,
            -1,
            *self._pose(tree.root) @ body_from_link[_BASE],
            linkMasses=[1] * count,
            linkCollisionShapeIndices=[-1] * count,
            linkVisualShapeIndices=[-1] * count,
            linkPositions=[origin.position for origin in origins],
            linkOrientations=[origin.rotation for origin in origins],
            linkInertialFramePositions=[center.position for center in centers],
            linkInertialFrameOrientations=[center.rotation for center in centers],
            linkParentIndices=[link.parent + 1 for link in tree.links],
            linkJointTypes=[_TYPES[self.joints[link.joint].kind] for link in tree.links],
            linkJointAxis=axes,
        )
        call("changeDynamics", uid, _BASE, linearDamping=0, angularDamping=0, maxJointVelocity=_STRONG)
        call("setCollisionFilterGroupMask", uid, _BASE, 0, 0)
        if self._is_dynamic(tree.root):
            self._weld(uid, _BASE, tree.root)
        elif tree.base_mass:
            call("changeDynamics", uid, _BASE, localInertiaDiagonal=(_CARRIER * tree.base_mass,) * 3)
        for index, link in enumerate(tree.links):
            call("setCollisionFilterGroupMask", uid, index, 0, 0)
            self._free(uid, index, self.joints[link.joint], positions[link.joint])
            self._weld(uid, index, link.body)
            self.motors[link.joint] = uid, index
        if all(self._entries[body].desc.can_sleep for body in self._shares):
            call("changeDynamics", uid, _BASE, activationState=bullet.ACTIVATION_STATE_ENABLE_SLEEPING)

    def _free(self, uid: int, link: int, desc: JointDesc, position: float) -> None:
        """Put a joint where it is, give it its limits, and stop the motor that PyBullet gives to each."""
        call = self._world.call
        if desc.kind == "ball":
            control = {"targetPosition": ORIGIN.rotation, "force": ZERO}
            call("setJointMotorControlMultiDof", uid, link, bullet.POSITION_CONTROL, **control)
        elif desc.kind != "fixed":
            call("resetJointState", uid, link, position)
            call("setJointMotorControl2", uid, link, bullet.VELOCITY_CONTROL, force=0)
        if desc.limits:
            low, high = desc.limits
            call("changeDynamics", uid, link, jointLowerLimit=low, jointUpperLimit=high)
            call("changeDynamics", uid, link, jointLimitForce=_STRONG)

    def _weld(self, uid: int, link: int, body: int) -> None:
        call, native = self._world.call, self._entries[body].natives[0]
        self._weigh(uid, link, body, self._shares[body])
        self._welds.append(
            call("createConstraint", uid, link, native.uid, -1, bullet.JOINT_FIXED, *[ZERO] * 3)
        )
        call("changeConstraint", self._welds[-1], maxForce=_STRONG)
        self.links.setdefault(body, []).append((uid, link))

    def _weigh(self, uid: int, link: int, body: int, share: float) -> None:
        desc, native = self._entries[body].desc, self._entries[body].natives[0]
        inertia = ZERO if desc.lock_rotation and uid == native.uid else scaled(native.inertia, share)
        self._world.call(
            "changeDynamics", uid, link, mass=desc.mass.total * share, localInertiaDiagonal=inertia
        )

    def _pose(self, body: int) -> Pose:
        return self._world.pose_of(self._entries[body])

"""Joints, each by the means that suits it: point constraints, an `Articulation`, or `Tethers`."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from cubelet_core.physics.bullet.articulation import Articulation
from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.tethers import Tethers
from cubelet_core.physics.bullet.world import SOLVER_ITERATIONS, BulletWorld, Entry
from cubelet_core.physics.joints import JointDesc, joint_position
from cubelet_core.physics.poses import ZERO, Pose, Vec, add, scaled

# Between rigid bodies PyBullet has only a sound point constraint, so a plain joint is made of several.
_POINTS: dict[str, list[Vec]] = {
    "ball": [ZERO],
    "hinge": [(1, 0, 0), (-1, 0, 0)],
    "fixed": [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)],
}
_MASS_PER_POINT = 50  # kg: a point gives at most 500 N·s in a step, so heavier bodies get it several times
_MIN_POINTS = 8  # each copy is solved in its turn, which a small body on a long arm needs
_HEAVY = 500  # kg: a heavier body's joints are articulated, which has no such cap
_PER_MOTOR, _MAX_ITERATIONS = 100, 1500  # of the solver, whose convergence slows with the length of a chain
_STOP = 1e30  # N or N·m


@dataclass(slots=True)
class _Joint:
    desc: JointDesc
    constraints: list[int] = field(default_factory=list)
    disabled_pairs: list[tuple[int, int]] = field(default_factory=list)
    is_articulated: bool = False
    position: float = 0.0
    motor: tuple[float, float] = (0.0, 0.0)  # its speed and greatest force


class SavedJoints(NamedTuple):
    joints: dict[int, tuple[JointDesc, float, tuple[float, float]]]  # each with its position and motor
    tether_impulses: dict[int, float]
    handles_given: int


class Joints:
    def __init__(self, world: BulletWorld, entries: Mapping[int, Entry]) -> None:
        self._world, self._entries = world, entries
        self._joints: dict[int, _Joint] = {}
        self._iterations = SOLVER_ITERATIONS
        self._count = 0  # of the handles given out
        self.partners: dict[int, dict[int, int]] = {}  # body -> joint -> the body at its other end
        self.articulated: dict[int, Articulation] = {}  # by dynamic body
        self._unbuilt: set[int] = set()  # the articulated joints that are in no articulation
        self._driven: set[int] = set()  # those whose motors must be set before the next step
        self._carried: dict[Articulation, None] = {}  # those on a kinematic body
        # Velocities that bodies have gained, and their links not.
        self._kicks: dict[int, tuple[Vec, Vec]] = {}
        self._tethers, self._tethered = Tethers(world, entries), dict[int, JointDesc]()

    def add(self, desc: JointDesc) -> int:
        self._count += 1
        self._insert(self._count, _Joint(desc))
        return self._count

    def remove(self, handle: int) -> JointDesc:
        joint = self._joints[handle]
        for body in self._dynamic_ends(joint.desc) if joint.is_articulated else ():
            self._dismantle(body)
        for constraint in joint.constraints:
            self._world.call("removeConstraint", constraint)
        for a, b in joint.disabled_pairs:
            self._world.disable_contacts(a, b, -1)
        for body in (joint.desc.body, joint.desc.other):
            del self.partners[body][handle]
            if not self.partners[body]:
                del self.partners[body]
        self._unbuilt.discard(handle)
        self._driven.discard(handle)
        for table in (self._joints, self._tethered, self._tethers.impulses):
            table.pop(handle, None)
        self._iterate(SOLVER_ITERATIONS)
        return joint.desc

    def save(self) -> SavedJoints:
        joints = {handle: (joint.desc, joint.position, joint.motor) for handle, joint in self._joints.items()}
        return SavedJoints(joints, dict(self._tethers.impulses), self._count)

    def load(self, saved: SavedJoints) -> None:
        """Call this while there are none, once the bodies are there."""
        for handle, (desc, position, motor) in saved.joints.items():
            self._insert(handle, _Joint(desc, position=position, motor=motor))
        self._tethers.impulses, self._count = dict(saved.tether_impulses), saved.handles_given

    def drive(self, handle: int, position: float, speed: float, max_force: float) -> None:
        self._joints[handle].position, self._joints[handle].motor = position, (speed, max_force)
        self._driven.add(handle)

    def placed(self, body: int) -> None:
        """A dynamic or a fixed body has been put somewhere, so the links that go with it are made anew."""
        for handle in self.partners.get(body, ()):
            if self._joints[handle].is_articulated:
                self._dismantle(self._dynamic_ends(self._joints[handle].desc)[0])

    def kick(self, body: int, linear: Vec, angular: Vec) -> None:
        """An articulated body has gained these velocities."""
        old = self._kicks.get(body, (ZERO, ZERO))
        self._kicks[body] = add(old[0], linear), add(old[1], angular)

    def pulls(
        self, is_awake: Callable[[int], bool], gravity: Vec, seconds: float
    ) -> list[tuple[int, Vec, Vec]]:
        """As `Tethers.solve`, for those with an end that is awake."""
        awake = [(n, d) for n, d in self._tethered.items() if any(map(is_awake, self._dynamic_ends(d)))]
        return list(self._tethers.solve(awake, gravity, seconds)) if awake else []

    def build(self) -> None:
        """Call this first in a step."""
        while self._unbuilt:
            self._articulate(min(self._unbuilt))

    def prepare(self, targets: Mapping[int, Pose], awake: list[int], gravity: Vec, seconds: float) -> None:
        """Call this last before a step, with where the kinematic bodies go."""
        longest = 1
        for body in self.articulated.keys() & awake:
            self.articulated[body].shift_weight(body, gravity)
            longest = max(longest, self.articulated[body].depth)
        self._iterate(min(SOLVER_ITERATIONS + _PER_MOTOR * (longest - 1), _MAX_ITERATIONS))
        for handle in self._driven:
            self._set_motor(self._joints[handle], handle, seconds)
        for articulation in self._carried:
            articulation.carry(targets, gravity, seconds)
        for body, (linear, angular) in self._kicks.items():
            self.articulated[body].accelerate(body, scaled(linear, 1 / seconds), scaled(angular, 1 / seconds))
        self._driven.clear()
        self._kicks.clear()

    def _iterate(self, iterations: int) -> None:
        if iterations != self._iterations:
            self._iterations = iterations
            self._world.call("setPhysicsEngineParameter", numSolverIterations=iterations)

    def _set_motor(self, joint: _Joint, handle: int, seconds: float) -> None:
        uid, link = self.articulated[self._dynamic_ends(joint.desc)[0]].motors[handle]
        speed, force = joint.motor
        if limits := joint.desc.limits:  # PyBullet's act only once they are passed, so the motor brakes first
            position, now, *_ = self._world.call("getJointState", uid, link)
            least, most = ((limit - position) / seconds for limit in limits)
            if least < 0 < most and not least <= now <= most and abs(now) > abs(speed):
                speed, force = min(max(now, least), most), _STOP
        self._world.call("setJointMotorControl2", uid, link, bullet.VELOCITY_CONTROL, 0, speed, force)

    def _dynamic_ends(self, desc: JointDesc) -> list[int]:
        return [body for body in (desc.body, desc.other) if self._entries[body].desc.kind == "dynamic"]

    def _insert(self, handle: int, joint: _Joint) -> None:
        self._joints[handle], desc, ends = joint, joint.desc, self._dynamic_ends(joint.desc)
        self.partners.setdefault(desc.body, {})[handle] = desc.other
        self.partners.setdefault(desc.other, {})[handle] = desc.body
        mass = max(self._entries[body].desc.mass.total for body in ends)
        if desc.kind in ("spring", "rope"):
            self._tethered[handle] = desc
        elif desc.is_driven or desc.kind == "slider" or mass > _HEAVY:
            for body in ends:
                self._dismantle(body)
            joint.is_articulated = True
            self._unbuilt.add(handle)
        else:
            size = max(self._entries[body].desc.bounding_radius() for body in ends) or 1.0
            joint.constraints = self._pin(desc, mass, size)
        pairs = itertools.product(self._entries[desc.body].natives, self._entries[desc.other].natives)
        joint.disabled_pairs = [] if desc.collide else [(a.uid, b.uid) for a, b in pairs if a.meets(b)]
        for a, b in joint.disabled_pairs:
            self._world.disable_contacts(a, b, 1)

    def _pin(self, desc: JointDesc, mass: float, size: float) -> list[int]:
        """`mass` and `size` are those of the heavier end; they set how strong and how wide the joint is."""
        first, second = self._entries[desc.body].natives[0], self._entries[desc.other].natives[0]
        frames = (
            first.body_from_native.inverse() @ desc.body_from_joint,
            second.body_from_native.inverse() @ desc.other_from_joint,
        )
        copies = max(_MIN_POINTS // len(_POINTS[desc.kind]), math.ceil(mass / _MASS_PER_POINT))
        between = first.uid, -1, second.uid, -1, bullet.JOINT_POINT2POINT, ZERO
        return [
            self._world.call("createConstraint", *between, *(f.apply(scaled(point, size)) for f in frames))
            for point in _POINTS[desc.kind] * copies
        ]

    def _articulate(self, first: int) -> None:
        """Build the articulation that a joint is a part of."""
        family, descs, positions = [first], {}, {}
        self._unbuilt.remove(first)
        for handle in family:
            joint = self._joints[handle]
            descs[handle] = desc = joint.desc
            frame = self._world.pose_of(self._entries[desc.body]) @ desc.body_from_joint
            other_frame = self._world.pose_of(self._entries[desc.other]) @ desc.other_from_joint
            positions[handle] = joint_position(desc.kind, frame, other_frame, joint.position)
            for body in self._dynamic_ends(desc):
                family += (found := [near for near in self.partners[body] if near in self._unbuilt])
                self._unbuilt.difference_update(found)
        articulation = Articulation(self._world, self._entries, descs, positions)
        self._driven.update(handle for handle, desc in descs.items() if desc.is_driven)
        if any(self._entries[b].desc.kind == "kinematic" for d in descs.values() for b in (d.body, d.other)):
            self._carried[articulation] = None
        for body in articulation.links:
            self.articulated[body] = articulation
            self.kick(body, *self._world.call("getBaseVelocity", self._entries[body].natives[0].uid))

    def _dismantle(self, body: int) -> None:
        if articulation := self.articulated.get(body):
            articulation.destroy()
            self._unbuilt.update(articulation.joints)
            self._carried.pop(articulation, None)
            for member in articulation.links:
                del self.articulated[member]
                self._kicks.pop(member, None)

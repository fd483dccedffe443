"""Keeps PyBullet's world in step with the bodies and joints that it was given."""

import itertools
import weakref
from dataclasses import dataclass

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.physics.bullet import queries
from cubelet_core.physics.bullet.joints import Joints
from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.patches import Patches
from cubelet_core.physics.bullet.pieces import Piece, Pieces
from cubelet_core.physics.bullet.sweep import first_touch
from cubelet_core.physics.bullet.tracker import Tracker
from cubelet_core.physics.engine import TOUCHING, Body, Hit, Link, Part, Touch
from cubelet_core.physics.poses import ZERO, Pose, Vec, add, scaled, velocities_between
from cubelet_core.physics.shapes import Solid, Triangles
from cubelet_core.physics.sweeps import Sweeps

_MOST_WASTE = 4 << 20  # bytes
_MOST_OVERLAP = 0.08  # metres; PyBullet is slow to part bodies, so more would show
_MESH_OVERLAP = 0.03  # a mesh throws out what sinks deeper


@dataclass(slots=True)
class _Entry:
    body: Body
    pose: Pose  # out of date for a dynamic body
    pieces: list[Piece]


class BulletEngine:
    def __init__(self) -> None:
        self._pieces = Pieces()
        self._disconnect = weakref.finalize(self, _disconnect, self._pieces.client)
        self._sweeps = Sweeps(_MOST_OVERLAP)
        self._tracker, self._joints = Tracker(self._pieces), Joints(self._pieces)
        self._patches = Patches(self._pieces)
        self._entries: dict[int, _Entry] = {}
        self._free: list[int] = []
        self._links: dict[int, Link] = {}
        self._link_numbers = itertools.count()
        self._partners: dict[int, dict[int, int]] = {}  # body -> joint -> the body at its other end
        self._scaled_gravity: dict[int, float] = {}  # the mass whose weight must be added
        self._targets: dict[int, Pose] = {}
        self._pushes: dict[int, tuple[Vec, Vec]] = {}
        self._gravity, self._seconds = ZERO, 0.0
        self._budget = _MOST_WASTE

    def add(self, body: Body, pose: Pose) -> int:
        number = self._free.pop() if self._free else len(self._entries)
        self._create(number, body, pose)
        if body.kind != "dynamic":  # an awake body wakes the others by itself
            self._wake_near(number)
        elif body.gravity_scale != 1:
            self._scaled_gravity[number] = body.mass.total * (body.gravity_scale - 1)
        return number

    def remove(self, body: int) -> None:
        self._wake_near(body)
        self._patches.detach_all(body)
        entry = self._entries.pop(body)
        for piece in entry.pieces:
            self._pieces.destroy(piece)
        if entry.body.kind == "dynamic":
            self._tracker.remove(body)
        self._sweeps.remove(body)
        self._scaled_gravity.pop(body, None)
        self._free.append(body)

    def place(self, body: int, pose: Pose) -> None:
        entry = self._entries[body]
        self._wake_near(body)
        if entry.body.kind == "dynamic":
            self._pieces.put(entry.pieces[0], pose @ entry.pieces[0].body_from_piece, self.velocity(body))
            self._tracker.placed(body)
            self._sweeps.place(body, entry.body, pose, entry.body.mass.frame.position)
        else:
            self._patches.detach_all(body)
            self._move(entry, pose)
            self._wake_near(body)

    def attach(self, body: int, part: Part) -> int:
        if isinstance(part.shape, Triangles):
            self._sweeps.limit_overlap(body, _MESH_OVERLAP)
        return self._patches.attach(body, self._entries[body].pose, part)

    def detach(self, body: int, patch: int) -> None:
        self._patches.detach(body, patch)

    def wake(self, body: int) -> None:
        settings = self._entries[body].body
        if settings.kind == "dynamic":
            state = (
                bullet.ACTIVATION_STATE_WAKE_UP
                if settings.can_sleep
                else bullet.ACTIVATION_STATE_DISABLE_SLEEPING
            )
            bullet.changeDynamics(
                self._uid(body), -1, activationState=state, physicsClientId=self._pieces.client
            )
            self._tracker.wake(body)

    def drive(self, body: int, pose: Pose) -> None:
        self._targets[body] = pose

    def velocity(self, body: int) -> tuple[Vec, Vec]:
        velocities: tuple[Vec, Vec] = bullet.getBaseVelocity(self._uid(body), self._pieces.client)
        return velocities

    def set_velocity(self, body: int, linear: Vec, angular: Vec) -> None:
        bullet.resetBaseVelocity(self._uid(body), linear, angular, self._pieces.client)
        self.wake(body)

    def push(self, body: int, force: Vec, torque: Vec) -> None:
        self._pushes[body] = force, torque

    def set_gravity(self, gravity: Vec) -> None:
        self._gravity = gravity
        for body in self._entries:  # PyBullet changes it only for those that are awake
            self.wake(body)
        self._pieces.call("setGravity", *gravity)

    def add_joint(self, link: Link) -> int:
        joint = next(self._link_numbers)
        self._links[joint] = link
        self._partners.setdefault(link.body, {})[joint] = link.other
        self._partners.setdefault(link.other, {})[joint] = link.body
        self._join(joint, link)
        return joint

    def remove_joint(self, joint: int) -> None:
        link = self._links.pop(joint)
        self._joints.remove(joint)
        for body in (link.body, link.other):
            self.wake(body)
            del self._partners[body][joint]
            if not self._partners[body]:
                del self._partners[body]

    def step(self, seconds: float) -> tuple[Ints, Floats]:
        if self._pieces.spent > self._budget:
            self._rebuild()
        for body, (force, torque) in self._pushes.items():
            self._push(body, force, scaled(torque, seconds))
        self._pushes.clear()
        if seconds != self._seconds:
            self._seconds = seconds
            self._pieces.call("setTimeStep", seconds)
        driven = self._start_kinematic(seconds) if self._targets else {}
        if not self._tracker.any_awake:
            self._finish_kinematic()
            return np.empty(0, np.int64), np.empty((0, 7))
        for body, extra in self._scaled_gravity.items():
            self._apply_force(self._uid(body), scaled(self._gravity, extra))
        bullet.stepSimulation(self._pieces.client)
        self._finish_kinematic()
        jointed = [body for body in self._partners if self._entries[body].body.kind == "dynamic"]
        numbers, poses = self._tracker.follow(jointed)
        for index in self._sweeps.shorten(numbers, poses[:, :3], driven, self._first_touch):
            body, row = int(numbers[index]), poses[index].tolist()
            self._pieces.put(self._entries[body].pieces[0], Pose(row[:3], row[3:]), self.velocity(body))
            self._tracker.placed(body)
        for body in self._tracker.creeping(numbers, seconds):
            self.wake(body)
        self._tracker.to_body_poses(numbers, poses)
        return numbers, poses

    def touches(self, bodies: list[int]) -> list[Touch]:
        uids = {
            piece.uid for body in bodies for piece in (*self._entries[body].pieces, *self._patches.of(body))
        }
        return queries.touches(self._pieces, uids, self._seconds)

    def cast_rays(
        self, origins: list[Vec], directions: list[Vec], distance: float, mask: int
    ) -> list[Hit | None]:
        return queries.cast_rays(self._pieces, origins, directions, distance, mask)

    def overlaps(self, shape: Solid, pose: Pose, mask: int) -> set[int]:
        return queries.overlaps(self._pieces, shape, pose, mask)

    def close(self) -> None:
        self._disconnect()

    def _rebuild(self) -> None:
        """PyBullet frees no shape and keeps a little of every body, so build its world anew at times."""
        motions = {}
        for number, entry in self._entries.items():
            if entry.body.kind == "dynamic":
                entry.pose, motions[number] = self._pieces.body_pose(entry.pieces[0]), self.velocity(number)
        self._pieces.reset()
        self._pieces.call("setGravity", *self._gravity)
        self._joints, self._seconds = Joints(self._pieces), 0.0
        for number, entry in list(self._entries.items()):
            self._create(number, entry.body, entry.pose)
        self._patches.recreate({number: self._entries[number].pose for number in self._patches.parts})
        for number, motion in motions.items():
            self.set_velocity(number, *motion)
        for joint, link in self._links.items():
            self._join(joint, link)
        self._budget = 2 * self._pieces.spent + _MOST_WASTE

    def _uid(self, body: int) -> int:
        return self._entries[body].pieces[0].uid

    def _create(self, number: int, body: Body, pose: Pose) -> None:
        pieces = self._pieces.create(number, body, pose)
        self._entries[number] = _Entry(body, pose, pieces)
        self._sweeps.place(number, body, pose, body.mass.frame.position)
        if any(isinstance(part.shape, Triangles) for part in body.parts):
            self._sweeps.limit_overlap(number, _MESH_OVERLAP)
        if body.kind == "dynamic":
            self._tracker.add(pieces[0], body.reach(body.mass.frame.position))
            self.wake(number)

    def _join(self, joint: int, link: Link) -> None:
        first, second = self._entries[link.body], self._entries[link.other]
        dynamic = [body for body in (link.body, link.other) if self._entries[body].body.kind == "dynamic"]
        mass = max(self._entries[body].body.mass.total for body in dynamic)
        size = max(self._entries[body].body.reach() for body in dynamic) or 1.0
        self._joints.add(joint, link, (first.pieces, second.pieces), mass, size)
        for body in dynamic:
            self.wake(body)

    def _first_touch(self, body: int, other: int, travel: Vec, safe: float) -> float:
        piece, others = self._entries[body].pieces[0], self._entries[other].pieces
        if other in self._patches.parts:
            low, high = bullet.getAABB(piece.uid, physicsClientId=self._pieces.client)
            low, high = (
                tuple(map(min, low, add(low, travel, -1))),
                tuple(map(max, high, add(high, travel, -1))),
            )
            others = [near for near in self._pieces.near(low, high) if near.body == other and near.parts]
        return first_touch(self._pieces, piece, others, travel, safe)

    def _push(self, body: int, force: Vec, twist: Vec) -> None:
        entry = self._entries[body]
        self.wake(body)
        self._apply_force(self._uid(body), force)
        # PyBullet would use the inertia of the last step, which is wrong for a new or newly placed body.
        if twist != ZERO and not entry.body.lock_rotation:
            linear, angular = self.velocity(body)
            self.set_velocity(
                body,
                linear,
                add(angular, entry.body.mass.spin_from(twist, self._pieces.body_pose(entry.pieces[0]))),
            )

    def _apply_force(self, uid: int, force: Vec) -> None:
        center, _ = bullet.getBasePositionAndOrientation(uid, self._pieces.client)
        bullet.applyExternalForce(uid, -1, force, center, bullet.WORLD_FRAME, self._pieces.client)

    def _wake_near(self, number: int) -> None:
        near, margin = {number, *self._partners.get(number, {}).values()}, (TOUCHING,) * 3
        for piece in self._entries[number].pieces:
            low, high = self._pieces.call("getAABB", piece.uid)
            near.update(other.body for other in self._pieces.near(add(low, margin, -1), add(high, margin)))
        for body in near:
            self.wake(body)

    def _move(self, entry: _Entry, pose: Pose) -> None:
        entry.pose = pose
        self._sweeps.place(entry.pieces[0].body, entry.body, pose)
        for piece in entry.pieces:
            self._pieces.put(piece, pose @ piece.body_from_piece)

    def _start_kinematic(self, seconds: float) -> dict[int, Vec]:
        """Give each driven piece the velocity that the solver should see. Returns how far each body goes."""
        travels = {}
        for number, target in self._targets.items():
            entry = self._entries[number]
            self._wake_near(number)
            for piece in entry.pieces:
                start, end = entry.pose @ piece.body_from_piece, target @ piece.body_from_piece
                linear, angular = velocities_between(start, end, seconds)
                bullet.resetBaseVelocity(piece.uid, linear, angular, self._pieces.client)
            travels[number] = add(target.position, entry.pose.position, -1)
        return travels

    def _finish_kinematic(self) -> None:
        while self._targets:
            number, target = self._targets.popitem()
            self._move(self._entries[number], target)
            self._wake_near(number)


def _disconnect(client: int) -> None:
    bullet.resetSimulation(physicsClientId=client)  # disconnecting alone leaks the bodies
    bullet.disconnect(client)

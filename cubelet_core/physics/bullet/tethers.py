"""Springs and ropes. PyBullet has neither, so their tensions are solved for before each step."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from cubelet_core.physics.bullet.world import BulletWorld, Entry
from cubelet_core.physics.joints import JointDesc
from cubelet_core.physics.poses import ZERO, Pose, Vec, add, cross, dot, scaled

_SWEEPS = 8  # of Gauss-Seidel, from the last step's tensions
_RECOVERY = 0.5  # the share of a rope's stretch that a step takes back


@dataclass(slots=True)
class _End:
    """Where a tether pulls a body, with the velocities that the body will have after the step."""

    body: int
    velocities: list[Vec]  # shared by the ends on one body
    pull: Vec  # a unit vector
    moment: Vec  # that of `pull`
    response: tuple[Vec, Vec]  # the velocities that an impulse of 1 N·s adds

    def speed(self, linear: Vec, angular: Vec) -> float:
        return dot(linear, self.pull) + dot(angular, self.moment)

    def strike(self, impulse: float) -> None:
        for index in (0, 1):
            self.velocities[index] = add(self.velocities[index], self.response[index], impulse)


class Tethers:
    def __init__(self, world: BulletWorld, entries: Mapping[int, Entry]) -> None:
        self._world, self._entries = world, entries
        self.impulses: dict[int, float] = {}  # N·s, of each in its last step

    def solve(
        self, joints: Iterable[tuple[int, JointDesc]], gravity: Vec, seconds: float
    ) -> Iterator[tuple[int, Vec, Vec]]:
        """Each pull during the step: the body, a force through its centre of mass, and a torque."""
        states: dict[int, tuple[Pose, list[Vec]]] = {}
        rows = []
        for joint, desc in joints:
            for body in {desc.body, desc.other} - states.keys():
                states[body] = self._state(body, gravity, seconds)
            here = states[desc.body][0].apply(desc.body_from_joint.position)
            there = states[desc.other][0].apply(desc.other_from_joint.position)
            if not (distance := math.dist(here, there)):
                continue
            pull = scaled(add(there, here, -1), 1 / distance)
            ends = (
                self._end(desc.body, *states[desc.body], here, pull),
                self._end(desc.other, *states[desc.other], there, scaled(pull, -1)),
            )
            stretch = distance - desc.length
            if desc.kind == "rope":
                softness, closing = 0.0, stretch / seconds * (_RECOVERY if stretch > 0 else 1)
            # Implicit, so any stiffness is stable.
            elif resistance := desc.damping + desc.stiffness * seconds:
                softness, closing = 1 / (resistance * seconds), stretch * desc.stiffness / resistance
            else:
                continue
            mass = 1 / (softness + sum(end.speed(*end.response) for end in ends))
            rows.append((joint, ends, mass, softness, closing, 0.0 if desc.kind == "rope" else -math.inf))
            for end in ends:
                end.strike(self.impulses.setdefault(joint, 0.0))
        for joint, ends, mass, softness, closing, least in rows * (_SWEEPS if len(rows) > 1 else 1):
            old = self.impulses[joint]
            lag = closing - sum(end.speed(*end.velocities) for end in ends) - softness * old
            self.impulses[joint] = new = max(old + mass * lag, least)
            for end in ends:
                end.strike(new - old)
        for joint, ends, *_ in rows:
            for end in ends if (tension := self.impulses[joint] / seconds) else ():
                if end.response[0] != ZERO:
                    yield end.body, scaled(end.pull, tension), scaled(end.moment, tension)

    def _state(self, body: int, gravity: Vec, seconds: float) -> tuple[Pose, list[Vec]]:
        entry = self._entries[body]
        linear, angular = self._world.call("getBaseVelocity", entry.natives[0].uid)
        if entry.desc.kind == "dynamic":
            linear = add(linear, gravity, entry.desc.gravity_scale * seconds)
        return self._world.pose_of(entry), [linear, angular]

    def _end(self, body: int, pose: Pose, velocities: list[Vec], point: Vec, pull: Vec) -> _End:
        entry = self._entries[body]
        moment = cross(add(point, pose.apply(entry.natives[0].body_from_native.position), -1), pull)
        if entry.desc.kind != "dynamic":
            return _End(body, velocities, pull, moment, (ZERO, ZERO))
        spin = ZERO if entry.desc.lock_rotation else entry.desc.mass.spin_from(moment, pose)
        return _End(body, velocities, pull, moment, (scaled(pull, 1 / entry.desc.mass.total), spin))

"""What holds the bodies where no engine is installed, so that their scene can still be drawn.

It remembers what it is told. No force moves anything, nothing touches, and queries find nothing.
"""

from dataclasses import dataclass, field

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.physics.engine import ColliderDesc, Contact, RigidBodyDesc
from cubelet_core.physics.joints import JointDesc
from cubelet_core.physics.poses import ZERO, Pose, Vec
from cubelet_core.physics.queries import Hit, RayBundle
from cubelet_core.physics.shapes import Solid


class EmptyQueries:
    def cast_rays(
        self, origins: list[Vec], directions: list[Vec], distance: float, mask: int
    ) -> list[Hit | None]:
        return [None] * len(origins)

    def cast_bundles(self, bundles: list[RayBundle]) -> list[list[Hit | None]]:
        return [[None] * len(origins) for origins, *_ in bundles]

    def near_scenery(self, boxes: list[tuple[Vec, Vec]]) -> list[bool]:
        return [False] * len(boxes)

    def overlaps(self, shape: Solid, pose: Pose, mask: int) -> set[int]:
        return set()


@dataclass
class InertEngine:
    """An `Engine`. A copy of it is its `SavedEngine`."""

    _poses: dict[int, Pose] = field(default_factory=dict)
    _velocities: dict[int, tuple[Vec, Vec]] = field(default_factory=dict)  # so that a save keeps them
    _free: list[int] = field(default_factory=list)
    _last_part: int = 0  # the handle of the newest joint or patch

    queries = EmptyQueries()

    def add(self, body: RigidBodyDesc, pose: Pose) -> int:
        handle = self._free.pop() if self._free else len(self._poses)
        self._poses[handle], self._velocities[handle] = pose, (ZERO, ZERO)
        return handle

    def remove(self, body: int) -> None:
        del self._poses[body], self._velocities[body]
        self._free.append(body)

    def place(self, body: int, pose: Pose) -> None:
        self._poses[body] = pose

    def set_next_kinematic_pose(self, body: int, pose: Pose) -> None:
        self._poses[body] = pose

    def pose(self, body: int) -> Pose:
        return self._poses[body]

    def velocity(self, body: int) -> tuple[Vec, Vec]:
        return self._velocities[body]

    def velocities(self, bodies: list[int]) -> Floats:
        return np.array([self._velocities[body] for body in bodies], np.float64).reshape(-1, 2, 3)

    def set_velocity(self, body: int, linear: Vec, angular: Vec) -> None:
        self._velocities[body] = linear, angular

    def attach(self, body: int, collider: ColliderDesc) -> int:
        self._last_part += 1
        return self._last_part

    def add_joint(self, desc: JointDesc) -> int:
        self._last_part += 1
        return self._last_part

    def step(self, seconds: float) -> tuple[Ints, Floats]:
        return np.empty(0, np.int64), np.empty((0, 7))

    def contacts(self, bodies: list[int]) -> list[Contact]:
        return []

    def save(self) -> "InertEngine":
        return InertEngine(dict(self._poses), dict(self._velocities), list(self._free), self._last_part)

    def start(self, empty: object) -> "InertEngine":
        return self.save()

    def _ignore(self, *arguments: object, **keywords: object) -> None:
        """These matter only to bodies that move."""

    detach = wake = push = set_gravity = remove_joint = drive_joint = recycle = close = _ignore

"""What an engine must answer about where its colliders are."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

from cubelet_core.physics.poses import Pose, Vec
from cubelet_core.physics.shapes import Solid


class Hit(NamedTuple):
    tag: int
    distance: float
    normal: Vec


new_hit: Callable[[tuple[int, float, Vec]], Hit] = partial(tuple.__new__, Hit)
"""As `Hit(*fields)`, without a call in Python."""

RayBundle = tuple[list[Vec], Vec, float, int, int]
"""Parallel rays from one body: their origins, unit direction, length and mask, and the body's own tag."""


class SceneQueries(Protocol):
    """They see every change so far, and no patches of ground. `mask` has a bit for each layer to look in."""

    def cast_rays(
        self, origins: list[Vec], directions: list[Vec], distance: float, mask: int
    ) -> list[Hit | None]:
        """The first hit along each unit direction. A ray does not hit a solid that it starts in."""

    def cast_bundles(self, bundles: list[RayBundle]) -> list[list[Hit | None]]:
        """As `cast_rays`, for many short bundles. A bundle may pass through the collider with its tag."""

    def near_scenery(self, boxes: list[tuple[Vec, Vec]]) -> list[bool]:
        """For each low and high corner: false only if no fixed or kinematic collider is in that box."""

    def overlaps(self, shape: Solid, pose: Pose, mask: int) -> set[int]:
        """The tags of the colliders that a shape intersects."""

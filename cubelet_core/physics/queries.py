"""What an engine must answer about where its colliders are."""

from typing import NamedTuple, Protocol

from cubelet_core.physics.poses import Pose, Vec
from cubelet_core.physics.shapes import Solid


class Hit(NamedTuple):
    tag: int
    distance: float
    normal: Vec


class SceneQueries(Protocol):
    """They see every change so far, and no patches of ground. `mask` has a bit for each layer to look in."""

    def cast_rays(
        self, origins: list[Vec], directions: list[Vec], distance: float, mask: int
    ) -> list[Hit | None]:
        """The first hit along each unit direction. A ray does not hit a solid that it starts in."""

    def overlaps(self, shape: Solid, pose: Pose, mask: int) -> set[int]:
        """The tags of the colliders that a shape intersects."""

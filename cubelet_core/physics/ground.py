"""What a ground must do: a fixed solid that is too large, or too smooth, to hand to an engine whole."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, runtime_checkable

from cubelet_core.arrays import Bools, Floats
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.physics.poses import Pose, Vec
from cubelet_core.physics.shapes import Box, Boxes, Capsule, Sphere, Triangles

Region = tuple[int, int, int]
QueryShape = Box | Sphere | Capsule


class OneSidedSurface(NamedTuple):
    """A patch whose faces push only along their normals, with boxes just within them to make its edges."""

    surface: Triangles
    inner_boxes: Boxes


class Ground(Protocol):
    """An immutable solid, in metres, in a frame of its own that is turned and moved but never scaled.

    Region (i, j, k) is the box from `bounds.min + (i, j, k) * region_size` to the next such corner.
    """

    @property
    def bounds(self) -> Aabb:
        """A finite box that holds all of it."""

    @property
    def region_size(self) -> Vec: ...

    def patch(self, region: Region) -> Triangles | Boxes | OneSidedSurface | None:
        """The part that lies in a region, or None where there is nothing to touch, as deep inside.

        Triangles are counter-clockwise from outside and have an area. Neighbouring patches must meet
        without a gap. `Boxes` may reach beyond the region, and one that two patches name is used once.
        The answer is cached, so this is asked once for as long as bodies are near.
        """

    def cast_ray(self, origin: Vec, direction: Vec, distance: float) -> tuple[float, Vec] | None:
        """How far along a unit direction the surface is, and its outward normal; None from inside."""

    def overlaps(self, shape: QueryShape, pose: Pose) -> bool:
        """Whether a shape cuts the solid or lies within it."""

    def contains(self, points: Floats) -> Bools:
        """Which of (N, 3) points are inside."""

    def changes_since(self, older: "Ground") -> Iterable[Aabb] | None:
        """Boxes that hold every difference from a ground with the same regions; None if all may differ."""


@runtime_checkable
class Sparse(Protocol):
    """A ground that can pass over empty and buried regions, which helps where a body spans many."""

    def surface_regions(self, first: Region, last: Region) -> Iterable[Region]:
        """At least those that hold some of the surface, from `first` to `last`, both included; each once."""

"""What systems work out about an entity's shape. None of it is stored in a scene."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from components.material import MaterialFields
from cubelet_core.assets.model import Model
from cubelet_core.assets.upright import UpAxis
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.pivot import OriginMode
from ecs.columns import Column, ColumnComponent
from ecs.component import Derived

NaturalCollider = Literal["box", "sphere", "capsule", "cylinder", "convex", "mesh"]


class Appearance(NamedTuple):
    """An entity's materials, visibility and shadow flags, whichever components give them."""

    material_id: str | None = None  # None keeps the model's own materials
    part_material_ids: tuple[str, ...] = ()  # "" leaves a part to `material_id`
    overrides: MaterialFields = ()  # those of an inline material
    visible: bool = True
    cast_shadows: bool = True
    receive_shadows: bool = True


class LodLevel(NamedTuple):
    """A lighter file, which is drawn from `distance` metres on and read only once it is."""

    distance: float
    path: str
    is_named: bool  # by the user; otherwise the path is a guess
    up: UpAxis | None = None


@dataclass(frozen=True, eq=False)
class Geometry(Derived):
    """All that other systems know of what an entity draws. Entities that draw the same share one."""

    model: Model  # at full detail
    origin_mode: OriginMode = "raw"
    natural_collider: NaturalCollider = "box"  # what a body without a Collider collides as
    levels: tuple[LodLevel, ...] = ()
    appearance: Appearance = Appearance()  # noqa: RUF009 - it is immutable


@dataclass(frozen=True)
class Posed(Derived):
    """An entity whose model is drawn from its rig, in the pose at `start` in `DrawList.poses`."""

    start: int
    size: int  # of the pose, in numbers
    offsets: list[tuple[int, int, int, int]]  # for each of the rig's parts, as `PosedPart` takes them
    appearances: tuple[Appearance, ...]  # for each of them too


@dataclass(frozen=True)
class Pivot(Derived):
    """Written by the pivot system for each entity with a `Geometry`; picture and collider both use it.

    A point p of the model is at p + `offset` in the entity's space, where `bounds` is its tight box.
    """

    offset: tuple[float, float, float]
    bounds: Aabb | None
    reported_bounds: Aabb | None = field(default=None, compare=False)
    """What `Bounds` give. It is larger only for voxels, where it is the whole grid."""


class Bounds(ColumnComponent, Derived):
    """The world box of an entity's geometry. Written by the bounds system."""

    __slots__ = ()

    min = Column((0, 0, 0), derived=True)
    max = Column((0, 0, 0), derived=True)
    local_box = Column(0, np.int32, derived=True)
    """The index of its box in the entity's space, in `LocalBoxes`."""
    transform_row = Column(-1, np.int32, derived=True)

    @property
    def aabb(self) -> Aabb:
        """The box in the world, in metres."""
        return Aabb(self.min, self.max)

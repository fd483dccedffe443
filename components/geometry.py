"""What systems work out about an entity's shape. None of it is stored in a scene."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cubelet_core.assets.model import Model
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.pivot import OriginMode
from ecs.columns import Column, ColumnComponent
from ecs.component import Derived

NaturalCollider = Literal["box", "sphere", "capsule", "cylinder", "convex", "mesh"]


@dataclass(frozen=True)
class Geometry(Derived):
    """The entity's model at full detail, whichever component names it. Written by the models system."""

    model: Model
    origin_mode: OriginMode = "raw"
    natural_collider: NaturalCollider = "box"  # what a body without a Collider collides as
    own_materials: bool = False  # its parts keep their surfaces, whatever material the entity names


@dataclass(frozen=True)
class Pivot(Derived):
    """Written by the pivot system for each entity with a `Geometry`; picture and collider both use it.

    A point p of the model is at p + `offset` in the entity's space, where `bounds` is its tight box.
    """

    offset: tuple[float, float, float]
    bounds: Aabb | None


class Bounds(ColumnComponent, Derived):
    """The world box of an entity's geometry. Written by the bounds system."""

    __slots__ = ()

    min = Column((0, 0, 0), derived=True)
    max = Column((0, 0, 0), derived=True)
    local_min = Column((0, 0, 0), derived=True)
    local_max = Column((0, 0, 0), derived=True)
    transform_row = Column(0, np.int64, derived=True)

    @property
    def aabb(self) -> Aabb:
        """The box in the world, in metres."""
        return Aabb(self.min, self.max)


@dataclass(frozen=True)
class Detail(Derived):
    """A lighter model to draw in place of the entity's `Geometry`. Written by the level-of-detail system."""

    model: Model

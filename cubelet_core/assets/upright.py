"""Stands a model up whose file has another axis than +Y as its vertical."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.assets.model import Model, RigSource
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.rotations import quat_from_matrix, world_from_upright

if TYPE_CHECKING:
    from cubelet_core.assets.rig import Rig

UpAxis = Literal["x", "y", "z", "-x", "-y", "-z"]


def check_up(up: object) -> None:
    if not (up is None or (isinstance(up, str) and up in get_args(UpAxis))):
        raise InvalidValueError(f"up can be {', '.join(get_args(UpAxis))}, not {up!r}")


def stood_up(model: Model, up: UpAxis) -> Model:
    """The model turned about its origin, the shortest way that takes `up` to +Y. Its meshes are shared."""
    if up == "y":
        return model
    turn = np.eye(4)
    turn[:3, :3] = world_from_upright(np.eye(3)["xyz".index(up[-1])] * (-1 if up[0] == "-" else 1)).T
    with np.errstate(invalid="ignore"):
        return replace(
            model,
            parts=tuple(replace(part, model_from_mesh=turn @ part.model_from_mesh) for part in model.parts),
            bounds=model.bounds and model.bounds.transformed(turn),
            _source=model._source and _TurnedRig(model._source, turn[:3, :3]),
        )


@dataclass(eq=False)
class _TurnedRig:
    """A rig under one more node, which holds the turn. So its clips play as they are."""

    source: RigSource
    turn: Floats

    @cached_property
    def rig(self) -> "Rig":
        rig = self.source.rig
        root = np.int32(len(rig.parents))
        x, y, z = (self.turn @ rig.origin).tolist()
        return replace(
            rig,
            parents=np.append(np.where(rig.parents < 0, root, rig.parents), np.int32(-1)),
            order=np.append(root, rig.order),
            rest=np.vstack([rig.rest, (0, 0, 0, *quat_from_matrix(self.turn), 1, 1, 1)]),
            visible=np.append(rig.visible, True),
            origin=(x, y, z),
        )

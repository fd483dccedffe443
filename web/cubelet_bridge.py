"""The Python half of cubelet.js. Each function takes and gives what Pyodide converts by itself."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cubelet_core.arrays import Array
from cubelet_core.errors import CubeletError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.coords import CubeCoord, as_depth
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.formats import load_vox_to_cubebox
from cubelet_core.voxel.meshing import box_mesh


def call(name: str, *arguments: Any) -> tuple[Any, tuple[str, str] | None]:
    """An operation's result, or else the kind and the message of its `CubeletError`."""
    try:
        return _OPERATIONS[name](*arguments), None
    except CubeletError as error:
        return None, (type(error).__name__, str(error))


def _described(box: CubeBox) -> tuple[Any, ...]:
    return box, box.cube, *box.size, box.depth


def _whole(cube: Cube, depth: int) -> CubeBox:
    return CubeBox(cube, (1 << as_depth(depth),) * 3, depth)


def _voxels(box: CubeBox) -> dict[str, Array]:
    cells, colors = box.voxels()
    return {"cells": cells.astype(np.int32).ravel(), "colors": colors.ravel()}


def _mesh(box: CubeBox, ambient_occlusion: bool) -> dict[str, Array]:
    mesh = box_mesh(box, bool(ambient_occlusion))
    assert mesh.colors is not None
    return {
        "positions": mesh.positions.ravel(),
        "colors": mesh.colors.ravel(),
        "indices": mesh.indices.astype(np.uint32).ravel(),
    }


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "empty": Cube,
    "load": lambda data: _described(load_vox_to_cubebox(data.to_bytes())),
    "to_box": lambda cube, depth: _described(_whole(cube, depth)),
    "get": lambda cube, x, y, z, depth: cube.get(CubeCoord((x, y, z), depth)),
    "equals": lambda cube, other: cube == other,
    "place_in": lambda box, target, depth, x, y, z, *how: box.place_in(target, depth, (x, y, z), *how),
    "voxels": _voxels,
    "mesh": _mesh,
}

"""Reads MagicaVoxel files: the models that frame 0 shows, flattened into one box."""

from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Array, Bytes
from cubelet_core.errors import AssetError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.budget import check_copies
from cubelet_core.voxel.colors import pack_colors
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.formats.vox_chunks import Chunk, read_chunks, read_version
from cubelet_core.voxel.formats.vox_graph import IDENTITY, Instance, Pose, Row, SceneGraph

Triple = tuple[int, ...]

# By kind of material, from the newest files' name for it to the oldest's.
_TRANSPARENCY_KEYS = {b"_glass": (b"_trans", b"_alpha", b"_weight"), b"_blend": (b"_trans", b"_alpha")}


class _Model(NamedTuple):
    size: Triple
    voxels: Bytes  # (4, N): x, y, z and colour index
    low: Triple  # the first and last occupied cell along each axis
    high: Triple


class _Placed(NamedTuple):
    model: _Model
    cell_from_voxel: Pose

    def span(self, low: Triple, high: Triple) -> list[list[int]]:
        """For each axis, the first and last cell that the voxels from `low` to `high` cover."""
        return [
            sorted((sign * low[axis] + shift, sign * high[axis] + shift))
            for axis, sign, shift in self.cell_from_voxel
        ]


def decode_vox(data: bytes) -> tuple[CubeBox, tuple[str, ...]]:
    """The box, Y up, and warnings."""
    version = read_version(data)
    models, palette, graph = _contents(data)
    warnings = []
    if version not in (150, 200):
        warnings.append(f"version {version} is unknown, and is read like {200 if version > 200 else 150}")
    if not graph.nodes and len(models) > 1:
        warnings.append(f"only the first of {len(models):,} animation frames is read")
    instances = graph.visible_instances(len(models)) if graph.nodes else [Instance(0, IDENTITY)]
    placed = [_placed(models[model], pose) for model, pose in instances]
    if version >= 200:  # from then on the earlier instance wins an overlap
        placed.reverse()
    return _flattened(placed, pack_colors(palette), len(data)), tuple(warnings)


def _contents(data: bytes) -> tuple[list[_Model], Bytes, SceneGraph]:
    models, palette, graph, size = [], _default_palette(), SceneGraph(), None
    alphas = np.full(256, 255, np.uint8)
    for chunk in read_chunks(data):
        if chunk.kind == b"SIZE":
            if size:
                raise chunk.fault("the model before it has no XYZI chunk")
            size = _size(chunk)
        elif chunk.kind == b"XYZI":
            if not size:
                raise chunk.fault("no SIZE chunk comes before it")
            models.append(_model(chunk, size))
            size = None
        elif chunk.kind == b"RGBA":
            palette = _palette(chunk)
        elif chunk.kind == b"MATL":
            with suppress(AssetError, ValueError):  # a damaged material is an opaque one
                index, alpha = chunk.integer(), _alpha(chunk.dictionary())
                alphas[index if 0 < index < 256 else 0] = alpha
        elif chunk.kind in SceneGraph.CHUNKS:
            graph.add(chunk)
        elif chunk.kind == b"TDCZ":
            raise chunk.fault("this is a Teardown file, whose compressed voxels Cubelet does not read")
    if size or not models:
        raise AssetError("the last model has no XYZI chunk" if size else "the file holds no model")
    palette[1:, 3] = alphas[1:]  # the palette's own alpha means nothing
    return models, palette, graph


def _alpha(material: dict[bytes, bytes]) -> int:
    keys = _TRANSPARENCY_KEYS.get(material.get(b"_type", b""), ())
    transparency = next((float(material[key]) for key in keys if key in material), 0)
    return max(round(255 * (1 - min(max(transparency, 0), 1))), 1)


def _size(chunk: Chunk) -> Triple:
    size = (chunk.integer(), chunk.integer(), chunk.integer())
    if min(size) < 0:
        raise chunk.fault(f"the size {size} is negative")
    _depth(size, chunk.place)
    return size


def _depth(size: Triple, subject: str) -> int:
    depth = (max(*size, 1) - 1).bit_length()
    limits.VOXEL_DEPTH.check(depth, f"{subject}, {max(size):,} cells across")
    return depth


def _model(chunk: Chunk, size: Triple) -> _Model:
    rows = np.frombuffer(chunk.take(4 * chunk.count("voxels", 4)), np.uint8).reshape(-1, 4)
    voxels = np.ascontiguousarray((rows if rows[:, 3].all() else rows[rows[:, 3] > 0]).T)
    if not voxels.size:
        return _Model(size, voxels, (), ())
    low, high = tuple(voxels[:3].min(axis=1).tolist()), tuple(voxels[:3].max(axis=1).tolist())
    for name, last, side in zip("xyz", high, size, strict=True):
        if last >= side:
            raise chunk.fault(f"a voxel at {name} = {last} lies outside the model's size, {size}")
    return _Model(size, voxels, low, high)


def _palette(chunk: Chunk) -> Bytes:
    """(256, 4) colours by index. The chunk starts with that of index 1."""
    if len(chunk.unread) < 4 * 255:
        raise chunk.fault(f"it holds {len(chunk.unread) // 4} colours instead of 256")
    palette = np.zeros((256, 4), np.uint8)
    palette[1:] = np.frombuffer(chunk.take(4 * 255), np.uint8).reshape(-1, 4)
    return palette


def _default_palette() -> Bytes:
    """A colour cube without its black, then ramps of red, green, blue and grey."""
    cube = list(product(range(255, -1, -51), repeat=3))[:-1]
    levels = [level for level in range(238, 0, -17) if level % 51]
    tints = ((1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1))
    ramps = [tuple(level * part for part in tint) for tint in tints for level in levels]
    return np.array([(0, 0, 0, 0), *((*color, 255) for color in cube + ramps)], np.uint8)


def _placed(model: _Model, world_from_model: Pose) -> _Placed:
    """A model turns about the corner of its cell size // 2, and (x, y, z) becomes (x, z, -y)."""
    x, y, z = world_from_model
    rows = (x, z, Row(y.axis, -y.sign, -y.shift))
    # Negating an axis takes cell n to cell -n - 1.
    shifts = (shift - sign * (model.size[axis] // 2) - (sign < 0) for axis, sign, shift in rows)
    return _Placed(model, tuple(row._replace(shift=shift) for row, shift in zip(rows, shifts, strict=True)))


def _flattened(placed: list[_Placed], values: Array, file_size: int) -> CubeBox:
    """Later instances win overlaps."""
    filled = [each for each in placed if each.model.voxels.size]
    if not filled:
        return CubeBox.empty()
    count = sum(each.model.voxels.shape[1] for each in filled)
    check_copies(count, limits.VOXELS, file_size, "the scene")
    if len(placed) == 1:
        spans = np.array(
            [placed[0].span((0, 0, 0), tuple(side - 1 for side in placed[0].model.size))], np.int64
        )
    else:
        spans = np.array([each.span(each.model.low, each.model.high) for each in filled], np.int64)
    corner = spans[:, :, 0].min(axis=0)
    x, y, z = (spans[:, :, 1].max(axis=0) + 1 - corner).tolist()
    depth = _depth((x, y, z), "the scene")

    cells, end = np.empty((3, count), np.int32), 0
    for model, cell_from_voxel in filled:
        start, end = end, end + model.voxels.shape[1]
        for row, (axis, sign, shift), low in zip(cells, cell_from_voxel, corner.tolist(), strict=True):
            move = np.add if sign > 0 else np.subtract
            move(np.int32(shift - low), model.voxels[axis], out=row[start:end])
    indices = np.concatenate([each.model.voxels[3] for each in filled])
    return CubeBox.trusted(Cube.from_cells(cells.T, values[indices], depth).node, (x, y, z), depth)

"""Writes MagicaVoxel files."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from cubelet_core import limits
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.colors import is_glass, unpack_colors
from cubelet_core.voxel.coords import OCTANTS, Cell, moved
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.formats.losses import color_losses, size_losses
from cubelet_core.voxel.formats.quantize import quantize
from cubelet_core.voxel.formats.vox_chunks import MAGIC, encode_chunk

_VERSION = 150
_COLORS = 255
_MODEL_DEPTH = 8  # a voxel's coordinates are bytes
_BATCH_DEPTH = 6  # cells are listed a part at a time, as a list takes seven times the file's bytes
_NONE = -1
_ORIGIN = (0, 0, 0)


class _Part(NamedTuple):
    cube: Cube
    depth: int
    corner: Cell = _ORIGIN

    def split(self, depth: int) -> Iterator["_Part"]:
        """The parts of at most `depth` that are not empty."""
        if self.cube.value == 0:
            return
        if self.depth <= depth:
            yield self
            return
        for child, octant in zip(self.cube.children, OCTANTS, strict=True):
            corner = moved(self.corner, octant, 1 << self.depth - 1)
            yield from _Part(child, self.depth - 1, corner).split(depth)

    def occupied(self) -> tuple[Cell, Cell]:
        """The low corner of its voxels, counted from its own, and their size."""
        low, high = self.cube.occupied_box(self.depth) or (_ORIGIN, _ORIGIN)
        return low, moved(high, low, -1)


class _Palette:
    def __init__(self, whole: _Part) -> None:
        found = [
            np.unique(part.cube.cells(part.depth)[1], return_counts=True)
            for part in whole.split(_BATCH_DEPTH)
        ] or [(np.empty(0, np.uint32), np.empty(0, np.intp))]
        values, counts = map(np.concatenate, zip(*found, strict=True))
        self.values = np.unique(values)
        self.shown = np.where(is_glass(self.values), self.values, self.values | np.uint32(0xFF000000))
        distinct, places = np.unique(self.shown, return_inverse=True)
        uses = np.bincount(places[self.values.searchsorted(values)], counts)
        self.colors, entries = quantize(unpack_colors(distinct), uses, _COLORS)
        self.entries = entries[places]

    def chunks(self) -> Iterator[bytes]:
        yield encode_chunk(
            b"RGBA", (self.colors | np.array((0, 0, 0, 255), np.uint8)).tobytes().ljust(4 * 256, b"\xff")
        )
        for index, alpha in enumerate(self.colors[:, 3].tolist(), 1):
            if alpha < 255:
                share = b"%.4f" % (1 - alpha / 255)
                yield encode_chunk(b"MATL", index, {b"_type": b"_glass", b"_trans": share, b"_alpha": share})


def encode_vox(box: CubeBox) -> tuple[bytes, tuple[str, ...]]:
    """The file, and warnings about what it could not keep.

    A box of more than 256 cells a side becomes a scene of several models.
    """
    limits.VOXELS.check(box.count, "the model")
    whole = _Part(box.cube, box.depth)
    batches = sum(1 for _ in islice(whole.split(_BATCH_DEPTH), limits.VOXEL_CHUNKS.most + 1))
    limits.VOXEL_CHUNKS.check(batches, "the model")
    palette = _Palette(whole)
    if not batches:
        size, chunks = _ORIGIN, [_model(whole, _ORIGIN, (1, 1, 1), palette)]
    elif max(box.size) <= 1 << _MODEL_DEPTH:
        size, chunks = box.size, [_model(whole, _ORIGIN, box.size, palette)]
    else:
        size, chunks = whole.occupied()[1], list(_scene(whole, palette))
    chunks += palette.chunks()
    colors, written = unpack_colors(palette.shown), palette.colors[palette.entries]
    warnings = (
        *color_losses(colors, written, f"a .vox palette has {_COLORS} colours"),
        *size_losses(box, size, ".vox keeps no empty space around a model that is empty or past 256 a side"),
    )
    return MAGIC + _VERSION.to_bytes(4, "little") + encode_chunk(b"MAIN", children=b"".join(chunks)), warnings


def _model(part: _Part, low: Cell, size: Cell, palette: _Palette) -> bytes:
    """The `size` cells of `part` from `low` on, turned so that Z is up."""
    rows = []
    for batch in part._replace(corner=moved(_ORIGIN, low, -1)).split(_BATCH_DEPTH):
        cells, values = batch.cube.cells(batch.depth)
        x, y, z = (cells + batch.corner).T
        indices = palette.entries[palette.values.searchsorted(values)] + 1
        rows.append(np.stack([x, size[2] - 1 - z, y, indices], axis=1).astype(np.uint8).tobytes())
    voxels = b"".join(rows)
    return encode_chunk(b"SIZE", size[0], size[2], size[1]) + encode_chunk(b"XYZI", len(voxels) // 4, voxels)


def _scene(whole: _Part, palette: _Palette) -> Iterator[bytes]:
    # The editor's world is centred on its origin, and its ground is at height 0.
    low, size = whole.occupied()
    origin = moved(low, (size[0] // 2, 0, size[2] // 2))
    pivots = []
    for tile in whole.split(_MODEL_DEPTH):
        low, size = tile.occupied()
        yield _model(tile, low, size, palette)
        x, y, z = moved(moved(tile.corner, low), origin, -1)
        pivots.append((x + size[0] // 2, size[2] // 2 - z - size[2], y + size[1] // 2))
    yield _transform(0, _NONE, {})
    yield encode_chunk(b"nGRP", 1, {}, len(pivots), *range(2, 2 + 2 * len(pivots), 2))
    for model, pivot in enumerate(pivots):
        yield _transform(2 + 2 * model, 0, {b"_t": b"%d %d %d" % pivot})
        yield encode_chunk(b"nSHP", 3 + 2 * model, {}, 1, model, {})
    yield encode_chunk(b"LAYR", 0, {}, _NONE)


def _transform(number: int, layer: int, frame: dict[bytes, bytes]) -> bytes:
    """A node whose child is the next node."""
    return encode_chunk(b"nTRN", number, {}, number + 1, _NONE, layer, 1, frame)

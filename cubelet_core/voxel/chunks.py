"""Chunks: the cubes of 32 cells a side by which a model is meshed, and which of them an edit touched."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from cubelet_core import limits
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.coords import OCTANTS, Cell, moved
from cubelet_core.voxel.editing import shifted
from cubelet_core.voxel.nodes import BRICK_DEPTH, Node, split
from cubelet_core.voxel.reading import blocks, marked_box, read_window

CHUNK = 1 << BRICK_DEPTH


def surface_chunks(box: CubeBox) -> list[Cell]:
    """The chunks that may have faces: all that hold something, less the inside of large uniform nodes."""
    found: list[Cell] = []
    for _, depth, (x, y, z) in blocks(box.cube.node, box.depth, (0, 0, 0), box.size):
        first, side = (x // CHUNK, y // CHUNK, z // CHUNK), max((1 << depth) // CHUNK, 1)
        limits.VOXEL_CHUNKS.check(len(found) + side**3 - max(side - 2, 0) ** 3, "voxel model's surface")
        for i, j in product(range(side), repeat=2):
            on_rim = i in (0, side - 1) or j in (0, side - 1)
            found += [moved(first, (i, j, k)) for k in (range(side) if on_rim else (0, side - 1))]
    return found


def chunks_in_size(box: CubeBox) -> int:
    return math.prod(-(-side // CHUNK) for side in box.size)


def check_surface(box: CubeBox) -> None:
    """Raise `LimitError` if a model has too many chunks to draw."""
    if chunks_in_size(box) > limits.VOXEL_CHUNKS.most:
        surface_chunks(box)


def changed_boxes(before: CubeBox, after: CubeBox) -> Iterator[tuple[Cell, Cell]]:
    """Boxes (low, and past the high corner) that hold every cell that differs, each tight around some.

    Equal subtrees are passed over, so the time follows the edit and not the model.
    """
    depth = max(before.depth, after.depth)
    old, new = (
        box.cube.node if box.depth == depth else shifted(box.cube.node, box.depth, (0, 0, 0), depth)
        for box in (before, after)
    )
    waiting: list[tuple[Node, Node, int, Cell]] = [(old, new, depth, (0, 0, 0))]
    while waiting:
        old, new, depth, corner = waiting.pop()
        if old == new:
            continue
        whole = (1 << depth, 1 << depth, 1 << depth)
        if isinstance(old, int) and isinstance(new, int):
            yield corner, moved(corner, whole)
        elif depth <= BRICK_DEPTH:
            low, high = marked_box(
                np.not_equal(*(read_window(n, depth, (0, 0, 0), whole) for n in (old, new)))
            )
            yield moved(corner, low), moved(corner, high)
        else:
            for was, now, octant in zip(split(old), split(new), OCTANTS, strict=True):
                waiting.append((was, now, depth - 1, moved(corner, octant, 1 << depth - 1)))


def touched_chunks(before: CubeBox, after: CubeBox, most: int) -> set[Cell] | None:
    """The chunks whose meshes may differ, or None if they are more than `most`.

    A cell hides and shades its neighbours' faces, so a change reaches one cell farther.
    """
    touched: set[Cell] = set()
    for low, high in changed_boxes(before, after):
        x, y, z = (
            range(max(start - 1, 0) // CHUNK, end // CHUNK + 1) for start, end in zip(low, high, strict=True)
        )
        if len(x) * len(y) * len(z) > most:
            return None
        touched.update(product(x, y, z))
        if len(touched) > most:
            return None
    return touched

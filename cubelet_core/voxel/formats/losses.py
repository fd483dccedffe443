"""Warnings about what a format could not keep."""

from collections.abc import Iterator, Sequence

import numpy as np

from cubelet_core.arrays import Bytes
from cubelet_core.voxel.box import CubeBox


def color_losses(colors: Bytes, written: Bytes, reason: str) -> Iterator[str]:
    """`colors` are the model's distinct (N, 4) colours, and `written` is what became of each."""
    errors = np.abs(colors.astype(np.int16) - written)
    loses_glass = errors[:, 3].any() and (written[:, 3] == 255).all()
    errors = errors[:, : 3 if loses_glass else 4]
    if changed := np.count_nonzero(errors.any(axis=1)):
        yield f"{reason}: {changed:,} of {len(colors):,} changed, by at most {errors.max()} of 255"
    if loses_glass:
        yield "the format keeps no transparency, so every voxel is opaque"


def size_losses(box: CubeBox, written: Sequence[int], reason: str) -> Iterator[str]:
    before, after = (" x ".join(map(str, size)) for size in (box.size, written))
    if before != after:
        yield f"{reason}: the size {before} becomes {after}"

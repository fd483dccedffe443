"""Memory for frames. Fresh pages cost as much as drawing, so those of a dead frame are used again."""

import math
import weakref

import numpy as np

from cubelet_core.arrays import Bytes
from cubelet_core.frame import EMPTY_PIXEL, Outputs, Planes

_SPARE_BUFFERS = 3
_FEW_PIXELS = 10_000  # the C library keeps blocks this small for reuse by itself
_CACHE_LINE = 64  # bytes
_LAYOUTS = {name: (pixel.shape, pixel.dtype, pixel.nbytes) for name, pixel in EMPTY_PIXEL.items()}


class FrameMemory:
    def __init__(self) -> None:
        self._spare: list[Bytes] = []

    def planes(self, outputs: Outputs, shape: tuple[int, ...]) -> Planes:
        """Arrays that have not been filled. `shape` lacks the channels."""
        pixels, planes, start = math.prod(shape), {}, 0
        if pixels < _FEW_PIXELS or not outputs:
            return {name: np.empty(shape + _LAYOUTS[name][0], _LAYOUTS[name][1]) for name in outputs}
        owner = self._take(pixels * sum([_LAYOUTS[name][2] for name in outputs]))
        for name in outputs:
            channels, dtype, size = _LAYOUTS[name]
            planes[name] = np.ndarray(shape + channels, dtype, owner, start)
            start += pixels * size
        return planes

    def _take(self, size: int) -> Bytes:
        spare = self._spare
        while spare and spare[-1].size != size:
            spare.pop()
        memory = spare.pop() if spare else _aligned(size)
        # Every view that the user takes of the frame keeps this array alive, as its base.
        owner = np.frombuffer(memory.data, np.uint8)
        weakref.finalize(owner, _recycle, spare, memory).atexit = False
        return owner


def _aligned(size: int) -> Bytes:
    """On a cache line, so that neighbouring tiles, and the threads that draw them, share none."""
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][:size]


def _recycle(spare: list[Bytes], memory: Bytes) -> None:
    if len(spare) < _SPARE_BUFFERS:
        spare.append(memory)

"""Many pictures of one size, in stacked arrays."""

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, overload

import numpy as np

from cubelet_core.arrays import Array, Bytes, Floats, Floats32, Ints32
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import EMPTY_PIXEL, OUTPUTS, Frame, Output, Outputs, Planes, check_outputs, frame_of
from cubelet_core.sensors import Projection


class Frames:
    """What `render_many` gives. Each array is a `Frame`'s with one more axis in front.

    `frames[i]` is a `Frame` that shares their memory, and so do the `Frames` of a slice.
    """

    color: Bytes
    depth: Floats32
    ids: Ints32
    normals: Floats32
    part_ids: Ints32
    flow: Floats32
    outputs: Outputs
    """The names of the arrays that were drawn."""
    views: Sequence[Projection | None]
    """Each frame's `view`."""

    def __init__(self, planes: Planes, views: Sequence[Projection | None]) -> None:
        vars(self).update(planes.items())
        self.outputs, self.views = tuple(planes), views

    if not TYPE_CHECKING:  # where it would make every name an attribute

        def __getattr__(self, name):
            if name in EMPTY_PIXEL:
                raise InvalidValueError(f"these frames have no {name}; add {name!r} to the render's outputs")
            return object.__getattribute__(self, name)

    @property
    def intrinsics(self) -> Floats:
        """(N, 3, 3): each frame's."""
        return np.array([frame.intrinsics for frame in self]).reshape(-1, 3, 3)

    @property
    def world_from_camera(self) -> Floats:
        """(N, 4, 4): each frame's."""
        return np.array([frame.world_from_camera for frame in self]).reshape(-1, 4, 4)

    def __len__(self) -> int:
        return len(self.views)

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> "Frames": ...
    def __getitem__(self, index: int | slice) -> "Frame | Frames":
        if isinstance(index, slice):
            views = [self.views[each] for each in range(len(self))[index]]
            return Frames(self._planes(index), views)
        return frame_of(self._planes(index), self.views[operator.index(index)])

    def __iter__(self) -> Iterator[Frame]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        count, height, width = getattr(self, self.outputs[0]).shape[:3]
        return f"<Frames {count} of {width}x{height}>"

    def _planes(self, index: int | slice) -> Planes:
        return {name: getattr(self, name)[index] for name in self.outputs}


Out = Frames | Mapping[str, Array]


def wanted_planes(
    outputs: Iterable[str] | None, out: Out | None, shape: tuple[int, int, int]
) -> tuple[Outputs, Planes]:
    """What to draw, and the caller's own arrays for it. `shape` is the count, height and width."""
    if out is None:
        return OUTPUTS if outputs is None else check_outputs(outputs), {}
    if isinstance(out, Frames):
        out = {name: getattr(out, name) for name in out.outputs}
    if not isinstance(out, Mapping):
        raise InvalidValueError(
            f"out is earlier Frames or a dict such as {{'color': array}}, not {out!r:.60}"
        )
    given = {name: _checked(name, out[name], shape) for name in check_outputs(tuple(out))}
    for one, other in combinations(given, 2):
        if np.may_share_memory(given[one], given[other]):  # which is certain, for contiguous arrays
            raise InvalidValueError(f"out[{one!r}] and out[{other!r}] overlap in memory")
    names = tuple(given) if outputs is None else check_outputs(outputs)
    return names, {name: given[name] for name in names if name in given}


def _checked(name: Output, array: object, shape: tuple[int, int, int]) -> Array:
    pixel = EMPTY_PIXEL[name]
    if not isinstance(array, np.ndarray) or (array.shape, array.dtype) != (shape + pixel.shape, pixel.dtype):
        found = f"{array.dtype} {array.shape}" if isinstance(array, np.ndarray) else type(array).__name__
        raise InvalidValueError(f"out[{name!r}] must be {pixel.dtype} {shape + pixel.shape}, not {found}")
    if not (array.flags.c_contiguous and array.flags.writeable) or array.ctypes.data % 4:
        raise InvalidValueError(f"out[{name!r}] must be writable, C-contiguous and aligned to four bytes")
    return array

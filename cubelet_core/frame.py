"""A rendered picture."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from cubelet_core import limits, sensors
from cubelet_core.arrays import Array, Bytes, Floats, Floats32, Ints32
from cubelet_core.errors import InvalidValueError

Output = Literal["color", "depth", "ids", "normals", "part_ids", "flow"]
Outputs = tuple[Output, ...]
OUTPUTS: Outputs = ("color", "depth", "ids")  # unless others are asked for
Planes = dict[Output, Array]

EMPTY_PIXEL: Planes = {  # it gives each plane's type and channels too
    "color": np.array((0, 0, 0, 255), np.uint8),
    "depth": np.array(np.inf, np.float32),
    "ids": np.array(-1, np.int32),
    "normals": np.full(3, np.nan, np.float32),
    "part_ids": np.array(-1, np.int32),
    "flow": np.full(2, np.nan, np.float32),
}


def check_outputs(outputs: Iterable[str]) -> Outputs:
    """The planes that these names, or this one name, stand for: each once, and in a fixed order."""
    names = list(outputs) if isinstance(outputs, Iterable) and not isinstance(outputs, str) else [outputs]
    if not names or not all(isinstance(name, str) and name in EMPTY_PIXEL for name in names):
        raise InvalidValueError(f"outputs are one or more of {', '.join(EMPTY_PIXEL)}, not {outputs!r}")
    return tuple([name for name in EMPTY_PIXEL if name in names])


def check_size(size: tuple[int, int]) -> tuple[int, int]:
    """A frame's width and height as plain integers, or an error if no frame can have them."""
    is_pair = len(size) == 2 if isinstance(size, tuple | list) else np.shape(size) == (2,)
    if not is_pair or not all(isinstance(side, int | np.integer) and side > 0 for side in size):
        raise InvalidValueError(f"a size is a positive width and height in pixels, not {size!r}")
    limits.FRAME_SIDE.check(max(size), "frame")
    return int(size[0]), int(size[1])


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """The arrays that a render drew, with row 0 on top. They stay as they are after later renders.

    Everything else is worked out from them on first use. Reading an array that the render's `outputs` left
    out raises `InvalidValueError`.
    """

    color: Bytes
    """(H, W, 4) uint8: sRGB and alpha."""
    depth: Floats32
    """(H, W) float32: metres along the view axis, and inf where nothing is."""
    ids: Ints32
    """(H, W) int32: the entity that each pixel shows, and -1 where nothing is."""
    view: sensors.Projection | None = None  # None where several cameras share the frame

    _outputs: ClassVar[Outputs] = OUTPUTS

    if TYPE_CHECKING:
        part_ids: ClassVar[Ints32]
        """(H, W) int32: which of its model's `parts` each pixel shows, and -1 where nothing is."""
        flow: ClassVar[Floats32]
        """(H, W, 2) float32: pixels to the right and down since the last flow, and NaN where nothing is."""
    else:  # a type checker would take every name for an attribute

        def __getattr__(self, name):
            if name in EMPTY_PIXEL:
                raise InvalidValueError(f"this frame has no {name}; add {name!r} to the render's outputs")
            return object.__getattribute__(self, name)

    @property
    def outputs(self) -> Outputs:
        """The names of the arrays that were drawn."""
        return self._outputs

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, in pixels."""
        height, width = getattr(self, self.outputs[0]).shape[:2]
        return width, height

    @property
    def intrinsics(self) -> Floats:
        """The 3x3 matrix K, as in OpenCV: pixel centres are at whole numbers.

        In an orthographic view its focal lengths are pixels per metre, and nothing is divided by depth.
        """
        return sensors.intrinsics(self._projection, self.size)

    @property
    def world_from_camera(self) -> Floats:
        """The camera's 4x4 pose, with OpenCV's axes: x to the right, y down and z ahead."""
        return sensors.world_from_camera(self._projection)

    @cached_property
    def points(self) -> Floats:
        """(H, W, 3): where each pixel's surface is in the world, in metres, and NaN where nothing is.

        `frame.points[frame.ids >= 0]` is the point cloud.
        """
        pose = self.world_from_camera
        return sensors.camera_points(self._projection, self.depth) @ pose[:3, :3].T + pose[:3, 3]

    @cached_property
    def normals(self) -> Floats32:
        """(H, W, 3): unit normals in the world, and NaN where nothing is.

        Among the `outputs`, they are those that shading uses. Otherwise they are the faces', from
        neighbouring depths, so a face under three pixels across has only a rough one.
        """
        normals = sensors.camera_normals(self._projection, self.depth, self.ids)
        return (normals @ self.world_from_camera[:3, :3].T).astype(np.float32)

    @cached_property
    def boxes(self) -> dict[int, tuple[int, int, int, int]]:
        """For each visible entity (left, top, right, bottom): it lies within `[top:bottom, left:right]`."""
        return sensors.pixel_boxes(self.ids)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the colours as PNG, JPEG or WebP, according to the suffix."""
        from cubelet_core.assets.images import save_image

        save_image(Path(path), self.color)

    def _repr_png_(self) -> bytes:
        """How a notebook shows it."""
        from cubelet_core.assets.images import encode_image

        return encode_image(self.color, "png")

    def __repr__(self) -> str:
        return "<Frame {}x{}>".format(*self.size)

    @property
    def _projection(self) -> sensors.Projection:
        if self.view is None:
            raise InvalidValueError(
                "several cameras share this frame, or two eyes; use render(camera=...) or render_eyes()"
            )
        return self.view


def frame_of(planes: Mapping[Output, Array], view: sensors.Projection | None = None) -> Frame:
    """A frame that has only these planes."""
    frame = object.__new__(Frame)
    vars(frame).update(planes.items(), view=view, _outputs=tuple(planes))
    return frame

"""What to make of each file."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from components.camera import CameraMode, Stereo, StereoLayout
from cubelet_core import limits
from cubelet_core.assets.animated_images import MAX_FPS, check_fps
from cubelet_core.assets.color_names import parse_color
from cubelet_core.assets.mp4 import check_mp4_fps
from cubelet_core.assets.upright import UpAxis, check_up
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import check_size
from cubelet_core.physics.backends import EngineName
from cubelet_core.raster.renderer import RendererName
from ecs.component import check
from systems.hud import OVERLAYS

Format = Literal["png", "jpg", "jpeg", "webp", "gif", "mp4"]
ArrayName = Literal["depth", "ids", "normals", "shading_normals", "part_ids", "flow"]
LabelFormat = Literal["coco", "bop"]

_OPAQUE = {"jpg": "a JPEG", "jpeg": "a JPEG", "mp4": "an MP4"}
_TURN_SECONDS = 4
_MAX_SECONDS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Shot:
    """How files are pictured: by default, once, through their own camera.

    `size`, `physics`, `assets`, `camera` and `renderer` are as for `App.load`.
    """

    size: tuple[int, int] = (320, 240)
    physics: EngineName | None = None
    assets: str | os.PathLike[str] | None = None
    camera: CameraMode | None = None
    renderer: RendererName = "cpu"
    time: float = 0
    """Seconds to simulate before the first picture."""
    views: int = 1
    """How many cameras stand around the subject, evenly spaced."""
    duration: float = 0
    """Seconds of simulation to record."""
    turntable: bool = False
    """Whether the camera goes once round: within the `duration`, or else in 4 s of a world at rest."""
    fps: float = 30
    format: Format = "png"
    """A video is one file as "gif", "webp" or "mp4", and otherwise a numbered file for each frame."""
    arrays: tuple[ArrayName, ...] = ()
    """What else to keep of each frame, as .npy files. "normals" are the faces', from neighbouring depths."""
    antialias: bool = False
    background: str | None = None
    """A CSS colour or "transparent", in place of the camera's background or sky."""
    overlays: tuple[str, ...] = ()
    clip: str | int | None = None
    """A clip to play on the models that have it, from its start: a name or an index."""
    use: tuple[Literal["cameras", "lights"], ...] = ()
    """Which of the models' own objects to use."""
    up: UpAxis | None = None
    """The axis that is up in the files of models, such as "z"."""
    labels: tuple[LabelFormat, ...] = ()
    """The formats in which to write each picture's objects. "bop" also sets the folder's layout."""
    objects: tuple[str, ...] = ()
    """Patterns such as "Crate*" for the names of the entities to label, each with its descendants.

    By default each drawn entity is an object.
    """
    ui: bool = False
    """Whether the scene's interface is drawn over the colours."""
    stereo: StereoLayout | None = None
    """How two eyes are laid out, in place of the main camera's own `Stereo`. The next two are as in that."""
    eye_distance: float | None = None
    convergence: float | None = None

    def __post_init__(self) -> None:
        check_size(self.size)
        check_up(self.up)
        _check_among("format", [self.format], get_args(Format))
        _check_among("renderer", [self.renderer], get_args(RendererName))
        _check_among("arrays", self.arrays, get_args(ArrayName))
        _check_among("use", self.use, ("cameras", "lights"))
        _check_among("overlays", self.overlays, OVERLAYS)
        _check_among("physics", [self.physics] if self.physics else [], get_args(EngineName))
        _check_among("camera", [self.camera] if self.camera else [], get_args(CameraMode))
        for name, seconds in (("time", self.time), ("duration", self.duration)):
            if not 0 <= seconds <= _MAX_SECONDS:
                raise InvalidValueError(f"{name} must be from 0 to {_MAX_SECONDS:,} seconds, not {seconds!r}")
        if not 0 < self.fps < math.inf:
            raise InvalidValueError(f"fps must be more than 0, not {self.fps!r}")
        if not isinstance(self.views, int) or self.views < 1:
            raise InvalidValueError(f"views must be a whole number, 1 or more, not {self.views!r}")
        limits.PICTURES.check(min(self.views, 1e300) * max(self._seconds * self.fps, 1), "each file")
        if self.format == "mp4":
            if not self.is_film:
                raise InvalidValueError("an MP4 is a video; give a duration or a turntable")
            check_mp4_fps(self.fps)
            limits.MP4_VIEWS.check(self.views, "as .mp4")
        elif self.is_animated:
            check_fps(self.format, self.fps)
            pixels = self.views * self.frames * math.prod(self.size)
            limits.ANIMATION_PIXELS.check(pixels, f"as .{self.format} (numbered .png files need no memory)")
        is_transparent = self.background is not None and parse_color(self.background)[3] < 1
        if is_transparent and self.format in _OPAQUE:
            raise InvalidValueError(f"{_OPAQUE[self.format]} cannot be transparent; use PNG, WebP or GIF")
        self._check_labels(is_transparent)
        self._check_stereo()

    def _check_stereo(self) -> None:
        if self.stereo is None:
            if (self.eye_distance, self.convergence) != (None, None):
                raise InvalidValueError("an eye distance and a convergence go with stereo")
            return
        check(Stereo(self.stereo, self.eye_distance, self.convergence))
        if self.labels:
            raise InvalidValueError("labels are for one eye, so they do not go with stereo")
        if self.stereo == "side_by_side" and "normals" in self.arrays:
            raise InvalidValueError("normals from depths need one view; side by side, use shading_normals")

    def _check_labels(self, is_transparent: bool) -> None:
        _check_among("labels", self.labels, get_args(LabelFormat))
        if not isinstance(self.objects, tuple | list) or not all(
            isinstance(one, str) for one in self.objects
        ):
            raise InvalidValueError(
                f"objects is a tuple of patterns, such as ('Crate*',), not {self.objects!r}"
            )
        if self.objects and not self.labels:
            raise InvalidValueError("objects chooses what gets labels, so give labels too")
        if self.labels and self.is_animated:
            raise InvalidValueError(
                f"labels need a file for each frame, such as .png, not one .{self.format}"
            )
        if "bop" in self.labels and (is_transparent or self.format == "webp"):
            raise InvalidValueError("BOP's pictures are PNG or JPEG, without transparency")

    @property
    def is_film(self) -> bool:
        return self._seconds > 0

    @property
    def is_animated(self) -> bool:
        """Whether all frames of a view go into one file."""
        return self.format in ("gif", "mp4") or (self.is_film and self.format in MAX_FPS)

    @property
    def frames(self) -> int:
        """Of each view."""
        return max(round(self._seconds * self.fps), 1)

    @property
    def _seconds(self) -> float:
        return self.duration or _TURN_SECONDS * self.turntable

    def endings(self, view: int, frame: int) -> dict[str, str]:
        """What follows the stem in the names of a frame's files, for "color" and for each array."""
        if "bop" in self.labels:
            image = f"{frame * self.views + view:06}"
            arrays = {name: f"/arrays/{image}.{name}.npy" for name in self.arrays}
            return {"color": f"/rgb/{image}.{self.format}"} | arrays
        of_view = f"_view{view:0{len(str(self.views - 1))}}" if self.views > 1 else ""
        of_frame = f"{of_view}_{frame:0{max(len(str(self.frames - 1)), 4)}}" if self.is_film else of_view
        color = f"{of_view if self.is_animated else of_frame}.{self.format}"
        return {"color": color} | {name: f"{of_frame}.{name}.npy" for name in self.arrays}


def _check_among(field: str, values: Sequence[str], known: Sequence[str]) -> None:
    if isinstance(values, str):
        raise InvalidValueError(f"{field} is a tuple of names, such as ({values!r},)")
    for value in values:
        if value not in known:
            raise InvalidValueError(f"{field} can be {', '.join(known)}, not {value!r}")

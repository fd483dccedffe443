"""Turntables and videos of an App of your own."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cubelet.app import App
from cubelet.batch.turntable_camera import TurntableCamera
from cubelet_core.arrays import Bytes
from cubelet_core.assets.animated_images import save_animated_image
from cubelet_core.assets.mp4 import writing_mp4
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import Frame


def turntable(app: App, count: int = 120) -> Iterator[Frame]:
    """`count` frames from evenly spaced sides of what the main camera looks at. You may step in between."""
    with TurntableCamera(app) as camera:
        for index in range(count):
            yield camera.render(360 * index / count)


def save_film(path: str | os.PathLike[str], frames: Iterable[Frame | ArrayLike], fps: float = 30) -> None:
    """Write `frames` atomically as a .gif or .webp that loops, or as an .mp4 with the extra of that name.

    Each is a `Frame`, or a uint8 array of RGB (H, W, 3) or RGBA (H, W, 4). One (N, H, W, 3 or 4) array
    serves too.
    """
    if isinstance(frames, Frame):
        raise InvalidValueError(f"{os.fspath(path)}: a video takes a list of frames; one frame has `save`")
    pixels = (_rgba(frame, f"{os.fspath(path)}: frame {index}") for index, frame in enumerate(frames))
    if Path(path).suffix.lower() == ".mp4":
        with writing_mp4(Path(path), fps) as add:
            for each in pixels:
                add(each)
    else:
        save_animated_image(Path(path), pixels, fps)


@contextmanager
def writing_video(path: Path, fps: float, threads: int | None) -> Iterator[Callable[[Bytes], None]]:
    """Gives a function that takes the next frame. The file is written if the block ends without an error."""
    if path.suffix.lower() == ".mp4":
        with writing_mp4(path, fps, threads) as add:
            yield add
    else:
        frames: list[Bytes] = []
        yield frames.append
        save_animated_image(path, frames, fps)


def _rgba(frame: Frame | ArrayLike, place: str) -> Bytes:
    if isinstance(frame, Frame):
        return frame.color
    given = np.asarray(getattr(frame, "color", frame))
    if given.ndim != 3 or given.shape[2] not in (3, 4) or not given.size:
        raise InvalidValueError(
            f"{place} has the shape {given.shape}; give a list or a stack of (H, W, 3) or (H, W, 4)"
        )
    if given.dtype != np.uint8:
        raise InvalidValueError(f"{place} is {given.dtype}; scale it to 0..255 and convert it to uint8")
    # This is a copy, because the caller may draw the next frame into the same array.
    pixels = np.full((*given.shape[:2], 4), 255, np.uint8)
    pixels[..., : given.shape[2]] = given
    return pixels

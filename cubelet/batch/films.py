"""Turntables and films of an App of your own."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from cubelet.app import App
from cubelet.batch.circling import CirclingCamera
from cubelet_core.assets.animations import save_animation
from cubelet_core.frame import Frame


def turntable(app: App, count: int = 120) -> Iterator[Frame]:
    """`count` frames from evenly spaced sides of what the main camera looks at. You may step in between."""
    with CirclingCamera(app) as camera:
        for index in range(count):
            yield camera.render(360 * index / count)


def save_film(path: str | os.PathLike[str], frames: Iterable[Frame], fps: float = 30) -> None:
    """Write `frames` atomically as a .gif or .webp that loops."""
    save_animation(Path(path), (frame.color for frame in frames), fps)

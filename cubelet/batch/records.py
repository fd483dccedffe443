"""What is told of each rendered file. The manifest has a record on each line."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from cubelet.app import App
from cubelet_core.files import Stamp, stamp_of
from cubelet_core.frame import Frame

Version = tuple[int, int] | None
"""A file's modification time in nanoseconds and its size in bytes. None if there is no such file."""


class Picture(Struct):
    """One frame. Its camera is None where several viewports share it."""

    files: dict[str, str]
    """By "color" and by each array's name; relative to the output folder."""
    view: int
    frame: int
    time: float
    """Simulated seconds."""
    projection: str | None
    intrinsics: list[list[float]] | None
    world_from_camera: list[list[float]] | None
    boxes: dict[int, tuple[int, int, int, int]]

    @classmethod
    def of(cls, frame: Frame, files: dict[str, str], view: int, number: int, app: App) -> "Picture":
        if frame.view is None:
            return cls(files, view, number, app.time, None, None, None, frame.boxes)
        projection = "perspective" if frame.view.perspective else "orthographic"
        intrinsics, pose = frame.intrinsics.tolist(), frame.world_from_camera.tolist()
        return cls(files, view, number, app.time, projection, intrinsics, pose, frame.boxes)


class RenderRecord(Struct):
    """What became of one file."""

    source: str
    name: str
    """What its outputs' names begin with."""
    errors: list[str] = []
    """Why it failed; empty if it did not."""
    warnings: list[str] = []
    pictures: list[Picture] = []
    names: dict[int, str] = {}
    """The name of each entity that shows in a picture, by its id."""
    is_whole: bool = False
    """False if it failed, or names a model or a texture that was not there."""
    shot: dict[str, Any] = {}
    inputs: dict[str, Version] = {}
    """Every file that was read."""
    outputs: dict[str, Version] = {}
    skipped: bool = False
    """Whether an earlier run made it. This is not kept in the manifest."""

    def is_intact(self, folder: Path) -> bool:
        """Whether it has outputs, and they are as they were written."""
        return _unchanged(self.outputs, folder)

    def is_current(self) -> bool:
        """Whether rendering again would read the same files."""
        return self.is_whole and _unchanged(self.inputs, Path())


def version_from(stamp: Stamp) -> Version:
    """Without the inode, which a copy of the folder or another machine would not share."""
    return stamp and (stamp[0], stamp[1])


def _unchanged(versions: dict[str, Version], folder: Path) -> bool:
    return bool(versions) and all(
        version_from(stamp_of(folder / name)) == version for name, version in versions.items()
    )

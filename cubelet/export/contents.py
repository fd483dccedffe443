"""Finds what a site must hold for a scene, a model or a game."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cubelet import opening
from cubelet.export.packs import Files
from cubelet_core.assets.page.unpacking import default_fonts

ROOT = "/game"


class Contents(NamedTuple):
    """Paths are those of the page's file system, where the user's files lie below `ROOT`."""

    files: Files
    folder: str  # the working directory
    title: str
    scene: str | None  # the scene or model to open, or None for a game
    command: list[str]  # a game's: what follows `python`. A scene's: further options of `cubelet run`
    has_physics: bool
    is_steered: bool  # whether there may be something to play with sticks and buttons


def gather(source: Path, assets: Path | None = None, include: Sequence[str] = ()) -> Contents:
    scene = opening.locate(source)
    every = (
        path for path in scene.parent.rglob("*") if path.is_file() and path.suffix not in (".py", ".pyc")
    )
    files = {f"{ROOT}/{path.relative_to(scene.parent).as_posix()}": path.read_bytes() for path in every}
    files |= default_fonts()
    return Contents(files, ROOT, scene.stem, f"{ROOT}/{scene.name}", [], has_physics=True, is_steered=True)

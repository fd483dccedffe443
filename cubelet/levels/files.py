"""Finds and reads a file for a world that has its own folder already."""

import os
from functools import cache
from pathlib import Path

from cubelet import opening
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.errors import InvalidValueError
from cubelet_core.files import find_file
from ecs.world import World
from scenes.catalog import Catalog
from scenes.document import ASSET_ROOT_KEY, SUFFIXES, Document, read_document
from scenes.paths import relative_path, with_paths
from scenes.read import SceneExtras, asset_root_of, reporting


def locate(world: World, path: str | os.PathLike[str]) -> Path:
    """As `App.load` would find it, or else as an asset, or else beside the present scene.

    That comes last, since the present scene may be a save, beside others that are named for their levels.
    """
    if not isinstance(path, str | os.PathLike):
        raise InvalidValueError(f"a file is given by its path, not as {path!r:.80}")
    written = os.fspath(path)
    if written and "\0" not in written and not os.path.isfile(written):  # noqa: PTH113 - it never raises
        scene = world.ensure_resource(SceneExtras).path
        found = world.resource(AssetLibrary).find(written)
        if not found and scene and not Path(written).is_absolute():
            found = find_file(scene.parent, written)
        if found:
            return found
    return opening.locate(path)


def is_scene(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_for(world: World, path: Path) -> Document:
    """A scene's data, with paths by which the world finds the files that the scene itself would.

    The world's folder stays the same, so the paths in kept entities and in a game's code keep their meaning.
    """
    with reporting(path, world) as report:
        document = read_document(path, report)
        root = report.optional(asset_root_of(document), str, f"$.{ASSET_ROOT_KEY}")
    ours = world.resource(AssetLibrary)
    theirs = ours.for_scene(path.parent, root)
    if not root and (theirs.folder, theirs.root) == (ours.folder, ours.root):
        return document

    @cache
    def moved(written: str) -> str:
        file = theirs.find(written)
        return written if file is None or file == ours.find(written) else relative_path(file, ours.folder)

    return with_paths(document, world.resource(Catalog), moved)

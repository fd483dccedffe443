"""Writes a world as a scene file, and one scene file as another."""

from functools import cache
from pathlib import Path

from cubelet_core.assets.library import AssetLibrary
from ecs.warnings import Warnings
from ecs.world import World
from scenes.catalog import Catalog
from scenes.document import ASSET_ROOT_KEY, Document, write_document
from scenes.edited_voxels import embed_edited_voxels
from scenes.encode import Encoder
from scenes.paths import relative_path, with_paths
from scenes.read import read_scene
from scenes.report import Report


def write_scene(world: World, path: Path) -> None:
    """Write every entity with its catalogued components and its present motion, as one file."""
    report = Report(path)
    document = Encoder(world, report).document()
    report.raise_errors()
    embed_edited_voxels(world, document)
    _write(world, _for_folder(world, document, path.parent, portable=True), report)


def convert_scene(source: Path, target: Path, world: World) -> None:
    """Check `source` by reading it into `world`, then write the same document, with prefabs unexpanded."""
    document = read_scene(source, world)
    portable = document.pop(ASSET_ROOT_KEY, None) is not None
    _write(world, _for_folder(world, document, target.parent, portable=portable), Report(target))


def _for_folder(world: World, document: Document, folder: Path, *, portable: bool) -> Document:
    """The document with file paths that mean the same in `folder`.

    A `portable` one that lies outside the game's folder names files from the asset root, and says where that
    is. So it opens as it is while the game stays put, and with `assets=` after the game has moved.
    """
    old, plain = world.ensure_resource(AssetLibrary), AssetLibrary(folder)
    root = old.root or old.folder
    rooted = portable and not plain.folder.is_relative_to(root)
    new = AssetLibrary(folder, root) if rooted else plain
    files: dict[str, Path] = {}  # by their new spelling

    @cache
    def moved(written: str) -> str:
        if (file := old.find(written)) is None:
            return written
        spellings = [written]
        if rooted and file.is_relative_to(root):
            inside = file.relative_to(root).as_posix()
            spellings = [inside, f"/{inside}"]  # the second is never looked for beside the scene
        spelling = next(
            (each for each in spellings if new.find(each) == file), relative_path(file, new.folder)
        )
        files[spelling] = file
        return spelling

    relocated = with_paths(document, world.ensure_resource(Catalog), moved)
    if rooted and any(plain.find(spelling) != file for spelling, file in files.items()):
        return {ASSET_ROOT_KEY: relative_path(root, new.folder)} | relocated
    return relocated


def _write(world: World, document: Document, report: Report) -> None:
    write_document(report.path, document, report)
    for warning in report.warnings():
        world.ensure_resource(Warnings).add(warning)

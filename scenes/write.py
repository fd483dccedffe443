"""Writes a world as a scene file, and one scene file as another."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from components.material import Material
from cubelet_core.assets.library import AssetLibrary
from ecs.warnings import Warnings
from ecs.world import World
from scenes.catalog import Catalog
from scenes.document import ASSET_ROOT_KEY, Document, write_document
from scenes.edited_voxels import embed_edited_voxels
from scenes.encode import Encoder
from scenes.fields import fields_of, folded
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
        spelling = next((each for each in spellings if new.find(each) == file), _relative(file, new.folder))
        files[spelling] = file
        return spelling

    keys = _path_keys(Material, *world.ensure_resource(Catalog).kinds.values())
    relocated: Document = _with_paths(document, "", keys, moved)
    if rooted and any(plain.find(spelling) != file for spelling, file in files.items()):
        return {ASSET_ROOT_KEY: _relative(root, new.folder)} | relocated
    return relocated


def _write(world: World, document: Document, report: Report) -> None:
    write_document(report.path, document, report)
    for warning in report.warnings():
        world.ensure_resource(Warnings).add(warning)


def _path_keys(*kinds: type) -> set[str]:
    """The keys that hold file paths, in these classes and the ones nested in them."""
    every = list(kinds)
    for kind in every:
        every += {field.nested for field in fields_of(kind).values() if field.nested} - {*every}
    return {folded(key) for kind in every for key, field in fields_of(kind).items() if "path" in field.marks}


def _with_paths(value: Any, key: str, keys: set[str], moved: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {inner: _with_paths(part, inner, keys, moved) for inner, part in value.items()}
    if isinstance(value, list):
        return [_with_paths(part, key, keys, moved) for part in value]
    return moved(value) if isinstance(value, str) and folded(key) in keys else value


def _relative(path: Path, folder: Path) -> str:
    """No relative path leads to another drive."""
    return Path(os.path.relpath(path, folder) if path.anchor == folder.anchor else path).as_posix()

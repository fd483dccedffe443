"""Writes a world as a scene file, and one scene file as another."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from components.material import Material
from cubelet_core.assets.library import AssetLibrary
from ecs.warnings import Warnings
from ecs.world import World
from scenes.catalog import Catalog
from scenes.document import Document, write_document
from scenes.edited_voxels import save_edited_voxels
from scenes.encode import Encoder
from scenes.fields import fields_of, folded
from scenes.read import read_scene
from scenes.report import Report
from systems.physics import Physics


def write_scene(world: World, path: Path, physics: Physics | None = None) -> None:
    """Write every entity with its catalogued components. With `physics`, bodies keep their present motion."""
    report = Report(path)
    document = _for_folder(world, Encoder(world, report, physics).document(), path.parent)
    report.raise_errors()  # before any file is touched
    save_edited_voxels(world, document, path)
    _write(world, document, report)


def convert_scene(source: Path, target: Path, world: World) -> None:
    """Check `source` by reading it into `world`, then write the same document, with prefabs unexpanded."""
    _write(world, _for_folder(world, read_scene(source, world), target.parent), Report(target))


def _for_folder(world: World, document: Document, folder: Path) -> Document:
    old, new = world.ensure_resource(AssetLibrary), AssetLibrary(folder)
    if old.folder != new.folder:
        keys = _path_keys(Material, *world.ensure_resource(Catalog).kinds.values())
        document = _relocated(document, keys, old, new)
    return document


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


def _relocated(document: Document, keys: set[str], old: AssetLibrary, new: AssetLibrary) -> Any:
    """File paths that would mean something else beside the new file are made relative to it."""

    @cache
    def moved(written: str) -> str:
        file = old.find(written)
        if file is None or new.find(written) == file:
            return written
        return Path(
            os.path.relpath(file, new.folder) if file.anchor == new.folder.anchor else file
        ).as_posix()

    def walk(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {inner: walk(part, inner) for inner, part in value.items()}
        if isinstance(value, list):
            return [walk(part, key) for part in value]
        return moved(value) if isinstance(value, str) and folded(key) in keys else value

    return walk(document, "")

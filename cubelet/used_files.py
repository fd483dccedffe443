"""Finds the files that a scene or a model uses, without decoding any of them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from components.meshes import LOD, MeshRenderer
from components.source_info import PathLocations
from cubelet import opening
from cubelet_core.assets import mesh_files
from cubelet_core.assets.gltf.container import unpack
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.side_files import find_side_file
from cubelet_core.errors import CubeletError
from cubelet_core.files import find_file, read_file
from cubelet_core.voxel.formats import SUFFIXES as VOXEL_SUFFIXES
from ecs.warnings import diverted
from ecs.world import World
from scenes import samples
from scenes.catalog import Catalog
from scenes.document import SUFFIXES as SCENE_SUFFIXES
from scenes.document import Document, read_document
from scenes.paths import with_paths
from scenes.read import Reader, asset_root_of
from scenes.report import Report
from systems.geometry.lod import lod_levels, original_path

MEDIA_SUFFIXES = (
    *(*opening.MODEL_SUFFIXES, *VOXEL_SUFFIXES, ".shape.json"),
    *(".png", ".jpg", ".jpeg", ".webp", ".ktx2", ".tga", ".bmp", ".gif", ".hdr"),
    *(".wav", ".ogg", ".mp3", ".flac", ".ttf", ".otf"),
)


@dataclass
class UsedScene:
    document: Document
    library: AssetLibrary  # the one that it has by itself
    found: dict[str, Path] = field(default_factory=dict)  # by the path as it is written
    missing: set[str] = field(default_factory=set)


class UsedFiles:
    """Collects `files`: what is added, and all that it names. A faulty file counts as far as it reads.

    `library` is that of the world which would play them. A model may name only files under its folder or the
    asset root, as when it is loaded, unless `confined` is false.
    """

    def __init__(self, library: AssetLibrary, *, confined: bool = True) -> None:
        self.library = library
        self.files: set[Path] = set()  # absolute
        self.scenes: dict[Path, UsedScene] = {}
        self.side_files: dict[Path, set[Path]] = {}  # of each model
        self.roots: dict[Path, Path | None] = {}  # the asset root that each model is read with
        self._catalog, self._confined = Catalog(), confined

    def add_file(self, file: Path, library: AssetLibrary | None = None) -> None:
        """`library` is for a file that another world than the usual one would open."""
        main = library or self.library
        waiting = [(file.absolute(), main)]
        while waiting:
            file, namer = waiting.pop()
            if file in self.files:
                continue
            self.files.add(file)
            with suppress(CubeletError):
                if opening.is_model(file):
                    self._add_model(file, [each.root for each in (main, namer) if each.root])
                elif _may_be_scene(file):
                    waiting += self._read_scene(file, main)

    def _add_model(self, file: Path, roots: list[Path]) -> None:
        root = next((root for root in roots if file.is_relative_to(root)), roots[0] if roots else None)
        self.roots[file], self.side_files[file] = root, set()
        named_files = mesh_files.named_files if mesh_files.is_mesh_file(file) else _named_by_gltf
        for named in named_files(file.resolve(), root if self._confined else Path(file.anchor)):
            self.side_files[file].add(named)
            self.files.add(named)

    def _read_scene(self, file: Path, main: AssetLibrary) -> list[tuple[Path, AssetLibrary]]:
        document = read_document(file, Report(file))
        if "entities" not in {key.lower() for key in document}:
            return []
        root = asset_root_of(document)
        own = main.for_scene(file.parent, root if isinstance(root, str) else "")
        scene = self.scenes[file] = UsedScene(document, own)
        for written, is_needed in self._paths_in_document(document, file).items():
            if found := _find(written, own) or _find(written, main):
                scene.found[written] = found
            elif is_needed:
                scene.missing.add(written)
        for text in self._own_strings(document):
            if found := _find_asset(text, own) or _find_asset(text, main):
                scene.found[text] = found
        return [(found, own) for found in scene.found.values()]

    def _paths_in_document(self, document: Document, file: Path) -> dict[str, bool]:
        """Each with whether it is written there, and not only guessed as a level of detail."""
        written: set[str] = set()

        def note(path: str) -> str:
            written.add(path)
            return path

        with_paths(document, self._catalog, note)
        # Only the reader knows older spellings, and what a prefab's instance comes to.
        world, guessed = World(), set[str]()
        world.set_resource(self._catalog)
        prefabs = document.get("prefabs")
        prefabs = prefabs if isinstance(prefabs, list) else []
        names = [name for each in prefabs if isinstance(each, dict) and type(name := each.get("id")) is str]
        for name in (None, *names):
            with diverted(lambda warning: None), suppress(CubeletError, OSError):  # Loading reports them.
                reader = Reader(world, Report(file))
                decoded = reader.scene(document) if name is None else reader.prefab(prefabs, name)
                for parts in decoded.components.values():
                    guessed.update(_levels_of_detail(parts.get(MeshRenderer), parts.get(LOD)))
        written.update(world.ensure_resource(PathLocations))
        return {path: path in written for path in sorted(written | guessed) if path}

    def _own_strings(self, tree: Any, is_own: bool = False) -> Iterator[str]:
        """The text within components that the catalog lacks, any of which may be a path."""
        if isinstance(tree, str) and is_own:
            yield tree
        elif isinstance(tree, list):
            for part in tree:
                yield from self._own_strings(part, is_own)
        elif isinstance(tree, dict):
            for key, part in tree.items():
                if key == "components" and isinstance(part, dict) and not is_own:
                    unknown = [given for name, given in part.items() if not self._catalog.find(name)]
                    yield from self._own_strings(unknown, True)
                else:
                    yield from self._own_strings(part, is_own)


def files_of(source: Path, assets: Path | None = None, *, confined: bool = True) -> UsedFiles:
    """Those of a scene or a model, itself included, as `App.load` opens it."""
    used = UsedFiles(AssetLibrary(source.parent, assets), confined=confined)
    used.add_file(used.library.folder / source.name)
    return used


def is_asset(file: Path) -> bool:
    """Whether it is plainly a model, a picture, a sound, a font or a scene."""
    if _may_be_scene(file):
        with suppress(CubeletError):
            return "entities" in {key.lower() for key in read_document(file, Report(file))}
    return file.name.lower().endswith(MEDIA_SUFFIXES)


def _may_be_scene(file: Path) -> bool:
    return file.suffix.lower() in SCENE_SUFFIXES and not file.name.lower().endswith(MEDIA_SUFFIXES)


def _levels_of_detail(renderer: MeshRenderer | None, lod: LOD | None) -> list[str]:
    """They are found by a naming convention, so a scene need not mention them."""
    if renderer is None or lod is None:
        return []
    return [original_path(renderer, lod), *(level.path for level in lod_levels(renderer, lod))]


def _find(written: str, library: AssetLibrary) -> Path | None:
    """A button may also name a sample."""
    with suppress(CubeletError):
        return library.find(written) or samples.sample_scenes().get(written)
    return None


def _find_asset(text: str, library: AssetLibrary) -> Path | None:
    """Text that may mean anything counts only for an asset in the scene's folder or the asset root."""
    if not text.lower().endswith((*MEDIA_SUFFIXES, *SCENE_SUFFIXES)) or not (file := _find(text, library)):
        return None
    is_inside = any(folder and file.is_relative_to(folder) for folder in (library.folder, library.root))
    return file if is_inside and is_asset(file) else None


def _named_by_gltf(model: Path, asset_root: Path | None) -> Iterator[Path]:
    """Each where the model looks for it, which may be a link."""
    tree, _ = unpack(read_file(model), str(model))
    folder, roots = model.parent, [model.parent, *filter(None, [asset_root])]
    for items in (tree.get("images"), tree.get("buffers")):
        for item in items if isinstance(items, list) else ():
            uri = item.get("uri") if isinstance(item, dict) else None
            if not isinstance(uri, str) or uri[:5].lower() == "data:":
                continue
            for name in (unquote(uri), uri):
                with suppress(CubeletError, ValueError):
                    if find_side_file(folder, name, roots):
                        found = find_file(folder, os.path.relpath(folder / name.replace("\\", "/"), folder))
                        yield Path(os.path.normpath(str(found)))
                        break

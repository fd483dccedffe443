"""Finds the files that sources use, without rendering them, so that no output replaces one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from components.meshes import LOD, MeshRenderer
from components.source_info import PathLocations
from cubelet import opening
from cubelet.batch.shot import Shot
from cubelet_core.assets.gltf.container import unpack
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.mesh_files import is_mesh_file, named_files
from cubelet_core.errors import AssetError, CubeletError
from cubelet_core.files import find_file, read_file, stamp_of
from ecs.warnings import diverted
from ecs.world import World
from scenes.document import SUFFIXES as SCENE_SUFFIXES
from scenes.read import read_scene
from systems.geometry.lod import lod_levels, original_path


def conflicts(outputs: Iterable[Path], sources: Iterable[str], shot: Shot) -> dict[Path, str]:
    """An error message for each of the `outputs` that is a file which one of the `sources` uses."""
    existing = {output: stamp for output in outputs if (stamp := stamp_of(output))}
    if not existing:
        return {}
    # Stamps hold the inode, so they also match through links and where names ignore letter case.
    used_by = {stamp_of(file): source for source in sources for file in _dependencies(Path(source), shot)}
    return {
        output: f"{output}: not replaced, because {used_by[stamp]} uses it; write somewhere else"
        for output, stamp in existing.items()
        if stamp in used_by
    }


def check_outputs(outputs: Iterable[Path], source: str, shot: Shot) -> None:
    """Raise if writing the `outputs` would replace a file that the `source` uses."""
    if found := conflicts(outputs, [str(opening.locate(source))], shot):
        raise AssetError(found[min(found)])


def _dependencies(source: Path, shot: Shot) -> set[Path]:
    """The source and every file that it names, drawn or not. A faulty source counts as far as it reads."""
    files = {source}
    if source.suffix.lower() in SCENE_SUFFIXES:
        with suppress(CubeletError):
            files.update(_named_by_scene(source, shot))
    for model in list(filter(opening.is_model, files)):
        with suppress(CubeletError):
            files.update((named_files if is_mesh_file(model) else _named_by_gltf)(model.resolve()))
    return files


def _named_by_scene(scene: Path, shot: Shot) -> Iterator[Path]:
    world = World()
    library = AssetLibrary(scene.parent, None if shot.assets is None else Path(shot.assets))
    world.set_resource(library)
    with diverted(lambda warning: None), suppress(CubeletError):  # Rendering reports them.
        read_scene(scene, world)
    paths = set(world.ensure_resource(PathLocations))
    # Levels of detail are found by a naming convention, so the scene need not mention them.
    for _, renderer, lod in world.query(MeshRenderer, LOD):
        paths.update([original_path(renderer, lod), *(level.path for level in lod_levels(renderer, lod))])
    for path in paths:
        with suppress(CubeletError):
            if file := library.find(path):
                yield file


def _named_by_gltf(model: Path) -> Iterator[Path]:
    tree, _ = unpack(read_file(model), str(model))
    for items in (tree.get("images"), tree.get("buffers")):
        for item in items if isinstance(items, list) else ():
            uri = item.get("uri") if isinstance(item, dict) else None
            if not isinstance(uri, str) or uri[:5].lower() == "data:":
                continue
            for name in {uri, unquote(uri)}:
                with suppress(CubeletError, ValueError):
                    relative = os.path.relpath(model.parent / name.replace("\\", "/"), model.parent)
                    if file := find_file(model.parent, relative):
                        yield file

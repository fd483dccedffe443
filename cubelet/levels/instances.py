"""Adds a prefab, a scene or a model to a running world."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from components.meshes import MeshRenderer
from components.source_info import SourceInfo
from components.transform import Transform
from components.voxels import CubeObject
from cubelet import opening
from cubelet.levels import files
from cubelet.levels.materials import add_materials
from cubelet_core import limits
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.errors import AssetError, EntityError, MissingAssetError
from cubelet_core.files import Stamp, stamp_of
from cubelet_core.geometry.rotations import quat_multiply, rotate
from cubelet_core.text import did_you_mean
from ecs.validation import validate
from ecs.world import World
from scenes.document import Document
from scenes.read import Decoded, Reader, SceneExtras, reporting
from systems.voxels.building import VoxelFile


class Placement(NamedTuple):
    """Each is as a Transform takes it, or None if it was not given."""

    position: ArrayLike | None
    rotation: ArrayLike | None
    scale: ArrayLike | None


class _Documents(dict[Path, tuple[Stamp, Document]]):
    """A resource: the scenes that were instantiated, so that a file is parsed once for each of its states."""


def instantiate(
    world: World,
    source: str | os.PathLike[str],
    placement: Placement,
    parent: int | None,
    name: str | None,
    components: Iterable[object],
) -> int:
    """See `App.instantiate`. All that can fail comes before the first change to the world."""
    given = {field: value for field, value in placement._asdict().items() if value is not None}
    pose, above = Transform(**given), 0 if parent is None else 1 + len(world.ancestors(parent))
    scene = world.ensure_resource(SceneExtras)
    prefabs = scene.document.get("prefabs") or []
    if isinstance(source, str) and any(prefab["id"] == source for prefab in prefabs):
        path = scene.path or Path()
        with reporting(path, world) as report:
            decoded = Reader(world, report, partial(_in_scene, world)).prefab(prefabs, source)
        root = next(iter(decoded.components))
        _place_prefab(decoded.components[root][Transform], pose, given)
    else:
        path = _locate(world, source, prefabs)
        decoded, root = _decoded_file(world, path)
        _place_scene(decoded.components[root].setdefault(Transform, Transform()), pose)
    decoded.components[root] |= validate(list(components), decoded.components[root])
    limits.HIERARCHY_DEPTH.check(above + _levels(decoded), str(path))
    _read_models(world, decoded)

    for parts in decoded.components.values():
        if SourceInfo in parts:
            parts[SourceInfo].id = None  # it would be the id of some other entity in a save
    if parent is not None:
        decoded.parents[root] = int(parent)
    if name is not None:
        decoded.names[root] = name
    add_materials(world, path, decoded)
    decoded.spawn(world)
    world.run_hooks()
    return root


def _locate(world: World, source: str | os.PathLike[str], prefabs: list[Any]) -> Path:
    try:
        return files.locate(world, source).absolute()
    except MissingAssetError:
        if Path(source).suffix or not isinstance(source, str):
            raise
        ids = [prefab["id"] for prefab in prefabs]
        hint = did_you_mean(source, ids) or (f"; the prefabs are {', '.join(ids[:20])}" if ids else "")
        raise MissingAssetError(f"there is no prefab or file {source!r}{hint}") from None


def _decoded_file(world: World, path: Path) -> tuple[Decoded, int]:
    """With its root. The id for a new one is reserved first, so that it is the oldest."""
    [root] = world.reserve(1)
    if opening.is_model(path) or opening.is_voxel_model(path):
        decoded = Decoded(SceneExtras())
        parts = validate([opening.showing(path, world)])
    elif files.is_scene(path):
        documents, stamp = world.ensure_resource(_Documents), stamp_of(path)
        if path not in documents or documents[path][0] != stamp:
            documents[path] = stamp, files.read_for(world, path)
        with reporting(path, world) as report:
            decoded = Reader(world, report, partial(_named, world)).scene(documents[path][1])
        roots = [entity for entity in decoded.components if entity not in decoded.parents]
        if len(roots) == 1:
            return decoded, roots[0]
        limits.ENTITIES.check(len(world.table) + len(decoded.components) + 1, "world")
        decoded.parents |= dict.fromkeys(roots, root)
        parts = {}
    else:
        raise AssetError(f"{path}: this is neither a scene nor a model")
    decoded.components, decoded.names[root] = {root: parts} | decoded.components, path.stem
    return decoded, root


def _place_prefab(own: Transform, pose: Transform, given: Iterable[str]) -> None:
    """As the Transform of an instance in a scene does."""
    for field in given:
        setattr(own, field, own.scale * pose.scale if field == "scale" else getattr(pose, field))


def _place_scene(own: Transform, pose: Transform) -> None:
    """The scene's origin goes to the pose."""
    own.position = pose.position + rotate(pose.rotation, own.position * pose.scale)
    own.rotation, own.scale = quat_multiply(pose.rotation, own.rotation), own.scale * pose.scale


def _levels(decoded: Decoded) -> int:
    levels, above = 1, set(decoded.parents.values())
    while above:
        levels, above = levels + 1, {decoded.parents[entity] for entity in above if entity in decoded.parents}
    return levels


def _read_models(world: World, decoded: Decoded) -> None:
    """An unreadable one is refused now. A missing one gets a warning and a red box, as in any scene."""
    library = world.resource(AssetLibrary)
    for parts in decoded.components.values():
        with suppress(MissingAssetError):
            if (voxels := parts.get(CubeObject)) and voxels.model_path and voxels.box is None:
                library.load(voxels.model_path, VoxelFile.read)
            elif (renderer := parts.get(MeshRenderer)) and renderer.model_path:
                library.model(renderer.model_path, renderer.up)


def _named(world: World, reference: str | float) -> int | None:
    with suppress(EntityError):
        return world.find(reference) if isinstance(reference, str) else None
    return None


def _in_scene(world: World, reference: str | float) -> int | None:
    """A prefab is part of the present scene, and may go by its ids too."""
    if (entity := _named(world, reference)) is not None:
        return entity
    origins = world.query(SourceInfo)
    return next(
        (entity for entity, origin in origins if origin.id is not None and str(origin.id) == str(reference)),
        None,
    )

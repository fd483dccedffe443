"""Chooses each LOD entity's level of detail by its distance from the camera, for all at once."""

import re

import numpy as np

from components.geometry import Detail
from components.meshes import LOD, MeshRenderer
from components.transform import Transform
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.errors import MissingAssetError
from ecs.schedule import Schedule
from ecs.warnings import Warnings
from ecs.world import World
from systems.camera import Viewpoint

_LEVELS = ("Original", "HighFidelity", "LowFidelity")
_VARIANT = re.compile(r"(^|/)lod/([^/]+)\.(?:high|low)_fidelity(\.\w+)$", re.IGNORECASE)
_ORIGINAL = re.compile(r"(^|/)(?:glb/)?([^/]+)(\.\w+)$", re.IGNORECASE)


def original_path(lod: LOD, renderer: MeshRenderer) -> str:
    """The full-detail file, also where the MeshRenderer names one of its lighter variants."""
    return lod.original_path or _VARIANT.sub(r"\1glb/\2\3", renderer.model_path.replace("\\", "/"))


def variant_paths(lod: LOD, renderer: MeshRenderer) -> tuple[str, str]:
    """The files of the second and third levels."""
    original = original_path(lod, renderer).replace("\\", "/")
    return (
        lod.high_fidelity_path or _ORIGINAL.sub(r"\1lod/\2.high_fidelity\3", original),
        lod.low_fidelity_path or _ORIGINAL.sub(r"\1lod/\2.low_fidelity\3", original),
    )


class ChooseDetail:
    def __init__(self, world: World) -> None:
        self._changed = world.watch(LOD, MeshRenderer, Transform)
        self._entities: list[int] = []
        self._rows = np.zeros(0, np.int64)
        self._thresholds = np.zeros((0, 2))
        self._levels = np.zeros(0, np.int64)

    def __call__(self, world: World, dt: float) -> None:
        changed = self._changed.take() if self._changed else {}
        if changed and (
            not changed.keys().isdisjoint(self._entities) or any(world.has(e, LOD) for e in changed)
        ):
            self._list(world)
        if not self._entities:
            return
        positions = world.columns(Transform).world_from_local[self._rows, :3, 3]
        distances = np.linalg.norm(positions - world.resource(Viewpoint).view.position, axis=1)
        levels = (distances[:, None] >= self._thresholds).sum(axis=1)
        for index in (levels != self._levels).nonzero()[0]:
            self._levels[index] = levels[index]
            _show(world, self._entities[index], levels[index])

    def _list(self, world: World) -> None:
        found = list(world.query(LOD, MeshRenderer, Transform))
        for entity, _ in world.query(Detail, without=(LOD,)):
            world.remove(entity, Detail)
        self._entities = [entity for entity, *_ in found]
        self._rows = np.array([transform.row for *_, transform in found], np.int64)
        self._thresholds = np.array([_thresholds(lod) for _, lod, *_ in found]).reshape(-1, 2)
        self._levels = np.full(len(found), -1)


def _thresholds(lod: LOD) -> tuple[float, ...]:
    if lod.override_quality is None:
        return lod.distance_thresholds
    return tuple(0 if _LEVELS.index(lod.override_quality) >= level else np.inf for level in (1, 2))


def _show(world: World, entity: int, level: int) -> None:
    """Show the level or, if its file is missing, the next better one."""
    paths = variant_paths(world.get(entity, LOD), world.get(entity, MeshRenderer))
    for path in reversed(paths[:level]):
        try:
            detail = Detail(world.resource(AssetLibrary).model(path))
        except MissingAssetError as error:
            world.ensure_resource(Warnings).add(f"level of detail {error}")
            continue
        if detail != world.try_get(entity, Detail):
            world.add(entity, detail)
        return
    if world.has(entity, Detail):
        world.remove(entity, Detail)


def install(world: World, schedule: Schedule) -> None:
    schedule.add(ChooseDetail(world), "camera")

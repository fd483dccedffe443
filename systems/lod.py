"""Chooses each LOD entity's level of detail by its distance from the camera, for all at once."""

import re
from typing import get_args

import numpy as np

from components.geometry import Detail
from components.meshes import LOD, MeshRenderer, Quality
from components.transform import Transform
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.model import Model
from cubelet_core.errors import CubeletError, MissingAssetError, SceneError
from ecs.columns import Column, ColumnComponent
from ecs.schedule import Schedule
from ecs.world import World
from systems.camera import Viewpoint
from systems.places import Notices, place_of

_VARIANT = re.compile(r"(^|/)lod/([^/]+)\.(?:high|low)_fidelity(\.\w+)$", re.IGNORECASE)
_ORIGINAL = re.compile(r"(^|/)(?:glb/)?([^/]+)(\.\w+)$", re.IGNORECASE)


def original_path(lod: LOD, renderer: MeshRenderer) -> str:
    """The full-detail file, also where the MeshRenderer names one of its lighter variants."""
    return lod.original_path or _VARIANT.sub(r"\1glb/\2\3", renderer.model_path.replace("\\", "/"))


def lighter_model(world: World, entity: int, level: int) -> Model | None:
    """The model of level 1 or 2, or None, with a warning, if its file is missing."""
    lod, notices = world.get(entity, LOD), world.ensure_resource(Notices)
    named, word = (lod.high_fidelity_path, "high") if level == 1 else (lod.low_fidelity_path, "low")
    original = original_path(lod, world.get(entity, MeshRenderer)).replace("\\", "/")
    path = named or _ORIGINAL.sub(rf"\1lod/\2.{word}_fidelity\3", original)
    if not path:
        return None
    try:
        model = world.resource(AssetLibrary).model(path)
    except MissingAssetError as error:  # no fault where the name is only a guess
        notices.warn(world, entity, f"level of detail {error}", fault=bool(named))
        return None
    except CubeletError as error:
        raise SceneError(f"{place_of(world, entity)}: {error}") from None
    notices.pass_on(world, model)
    return model


class _Choice(ColumnComponent):
    """What choosing needs to know of an entity, in columns."""

    __slots__ = ()

    thresholds = Column((0, 0), derived=True)
    level = Column(-1, np.int64, derived=True)
    transform_row = Column(0, np.int64, derived=True)


class ChooseDetail:
    def __init__(self, world: World) -> None:
        self._changed = world.watch(LOD, MeshRenderer, Transform)
        self._choices, self._transforms = world.columns(_Choice), world.columns(Transform)

    def __call__(self, world: World, dt: float) -> None:
        for entity in self._changed.take() if self._changed else ():
            _enrol(world, entity)
        choices = self._choices
        if not len(choices):
            return
        positions = self._transforms.world_from_local[choices.transform_row, :3, 3]
        with np.errstate(over="ignore", invalid="ignore"):
            distances = np.linalg.norm(positions - world.resource(Viewpoint).view.position, axis=1)
        levels = (distances[:, None] >= choices.thresholds).sum(axis=1)
        for row in np.flatnonzero((levels != choices.level) & (choices.entities >= 0)):
            choices.level[row] = levels[row]
            _show(world, int(choices.entities[row]), levels[row])


def _enrol(world: World, entity: int) -> None:
    lod, transform = world.try_get(entity, LOD), world.try_get(entity, Transform)
    if lod and transform and world.has(entity, MeshRenderer):
        world.add(entity, choice := _Choice())
        choice.transform_row, choice.thresholds = transform.row, lod.distance_thresholds
        if lod.override_quality:
            pinned = get_args(Quality).index(lod.override_quality)
            choice.thresholds = [0 if pinned >= level else np.inf for level in (1, 2)]
    elif world.has(entity, _Choice):
        world.remove(entity, _Choice)
        _show(world, entity, 0)


def _show(world: World, entity: int, level: int) -> None:
    """Show the level or, if its file is missing, the next better one."""
    models = (lighter_model(world, entity, better) for better in range(level, 0, -1))
    if model := next(filter(None, models), None):
        world.add(entity, Detail(model))
    elif world.has(entity, Detail):
        world.remove(entity, Detail)


def install(world: World, schedule: Schedule) -> None:
    schedule.add(ChooseDetail(world), "camera")

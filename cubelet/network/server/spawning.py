"""Gives each player an entity."""

import math
import os
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from components.camera import Camera
from components.geometry import Bounds
from components.navigation import NavigationAgent
from components.source_info import SourceInfo
from components.transform import Transform
from cubelet.app import App
from cubelet.levels import files
from cubelet.network.extent import extent_of
from cubelet.network.players import RUNNING, Player, controller_of
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError, MissingAssetError
from cubelet_core.geometry.rotations import decompose
from cubelet_core.text import did_you_mean
from ecs.component import Component, Derived
from ecs.schedule import Schedule
from ecs.snapshot import copy_of
from ecs.validation import validate
from ecs.world import World
from scenes.fields import fields_of
from scenes.read import SceneExtras
from systems.camera import Cameras

Source = str | os.PathLike[str] | Callable[[Player], int | None] | None

_CONVENTIONAL_ID = "player"
_RINGS = 6  # of places round the spawn point, with room for 126 players
_DROP = 3.0  # extents that the ground of such a place may lie lower than the spawn point's


class _Member(NamedTuple):
    name: str
    parent: int | None
    components: list[Any]


class Spawner:
    def __init__(self, app: App, source: Source) -> None:
        if not (source is None or callable(source) or isinstance(source, str | os.PathLike)):
            raise InvalidValueError(f"player is a prefab's id, a file or a function, not {source!r:.80}")
        self._app, self._source = app, source
        self._family: dict[int, _Member] = {}  # the scene's own player, root first
        self._pose: tuple[Floats, Floats, Floats] | None = None  # where that stood
        if isinstance(source, str | os.PathLike) and source not in (ids := self._prefab_ids()):
            try:
                files.locate(app.world, source)
            except MissingAssetError:
                hint = did_you_mean(str(source), ids) or (
                    f"; the prefabs are {', '.join(ids[:20])}" * bool(ids)
                )
                raise MissingAssetError(f"there is no prefab or file {str(source)!r}{hint}") from None

    def take_scene(self, kept: Collection[int] = ()) -> None:
        """Take the scene's own player out, so that every player is alike. `kept` are players' entities."""
        world = self._app.world
        if callable(self._source):
            return
        world.resource(Schedule).settle()
        if (original := _own_player(world, kept)) is not None:
            self._pose = decompose(world.get(original, Transform).matrix)
            self._family = {
                entity: _Member(world.name(entity), world.parent(entity), _copies(world.components(entity)))
                for entity in (original, *world.descendants(original))
            }
            world.despawn(original)
        elif not kept:
            self._family, self._pose = {}, None

    def spawn(self, player: Player, others: Collection[int]) -> int | None:
        """None makes a spectator. `others` are the entities that it must not stand in."""
        source = self._source
        if callable(source):
            return source(player)
        source = source or next((id for id in self._prefab_ids() if id.lower() == _CONVENTIONAL_ID), None)
        if source:
            entity = self._app.instantiate(source, *(self._pose or ())[:2])
        elif self._family:
            entity = self._copy()
        else:
            return None
        if others:
            _make_room(self._app, entity, others)
        return entity

    def _prefab_ids(self) -> list[str]:
        prefabs = self._app.world.ensure_resource(SceneExtras).document.get("prefabs") or []
        return [prefab["id"] for prefab in prefabs]

    def _copy(self) -> int:
        world, family = self._app.world, self._family
        ids = dict(zip(family, world.reserve(len(family)), strict=True))
        parts = {ids[old]: validate(_copies(member.components)) for old, member in family.items()}
        for component in (each for by_kind in parts.values() for each in by_kind.values()):
            for field in fields_of(type(component)).values() if isinstance(component, Component) else ():
                if "entity" in field.marks and not field.sequence:
                    target = getattr(component, field.name)
                    setattr(component, field.name, ids.get(target, target))
        root = next(iter(parts))
        parts[root][Transform] = Transform(*self._pose or ())
        names = {ids[old]: member.name for old, member in family.items() if member.name}
        parents = {ids[old]: ids[member.parent] for old, member in family.items() if member.parent in ids}
        world.spawn_reserved(parts, names, parents)
        world.run_hooks()
        return root


def _own_player(world: World, kept: Collection[int]) -> int | None:
    """The main camera's target if that obeys input, and else the oldest entity that does."""
    found = [
        entity
        for kind in RUNNING
        for entity, *_ in world.query(kind, Transform, without=(NavigationAgent,))
        if controller_of(world, entity) and {entity, *world.ancestors(entity)}.isdisjoint(kept)
    ]
    main = world.resource(Cameras).main
    target = None if main is None else world.get(main, Camera).follow_target
    return min(found, key=lambda entity: (entity != target, entity), default=None)


def _copies(components: list[Any]) -> list[Any]:
    return [copy_of(each) for each in components if not isinstance(each, Derived | SourceInfo)]


def _make_room(app: App, entity: int, others: Collection[int]) -> None:
    """Move it to the nearest free place that it could walk to, or else stack it on the others."""
    world = app.world
    world.resource(Schedule).settle()
    transform, extent = world.get(entity, Transform), extent_of(world, entity)
    start = transform.world_position
    taken = np.array([each.world_position for other in others if (each := world.try_get(other, Transform))])
    bounds = world.try_get(entity, Bounds)
    # Rays start from its middle, since its origin may be at its feet.
    lift = np.array([0, (bounds.aabb.center[1] - start[1]) if bounds else 0, 0])

    def is_free(offset: Floats) -> bool:
        return not len(taken) or np.linalg.norm(taken - start - offset, axis=1).min() > 1.5 * extent

    def is_blocked(origin: Floats, way: Floats, reach: float) -> bool:
        hit = app.physics.raycast(origin + lift, way, reach, ignore=entity)
        return hit is not None and app.physics.body_of(hit.entity) not in others

    if is_free(np.zeros(3)):
        return
    down = np.array([0.0, -1.0, 0.0])
    needs_ground = is_blocked(start, down, _DROP * extent)
    for offset in _places(2 * extent):
        if (
            is_free(offset)
            and not is_blocked(start, offset, float(np.linalg.norm(offset)) + extent / 2)
            and (not needs_ground or is_blocked(start + offset, down, 2 * _DROP * extent))
        ):
            break
    else:
        offset = -down * 2 * extent * len(taken)
    transform.position += offset


def _places(spacing: float) -> Iterator[Floats]:
    for ring in range(1, _RINGS + 1):
        for place in range(6 * ring):
            angle = math.tau * place / (6 * ring)
            yield np.array([math.cos(angle), 0, math.sin(angle)]) * ring * spacing

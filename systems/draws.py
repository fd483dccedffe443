"""Patches the draw list for the entities whose geometry or material changed."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from components.geometry import Detail, Geometry, Pivot
from components.material import Material, Materials
from components.meshes import GeometryAsset, Instanced, MeshRenderer
from components.transform import Transform
from components.voxels import CubeObject
from cubelet_core.assets.model import Model, Part
from cubelet_core.errors import LimitError
from cubelet_core.raster.draw_list import CASTS_SHADOW, RECEIVES_SHADOW, DrawList
from cubelet_core.text import did_you_mean
from ecs.schedule import Schedule
from ecs.world import World
from systems.places import Notices, place_of
from systems.surfaces import Surfaces

_DRAWN_BY = (MeshRenderer, GeometryAsset, Instanced)


class _Dress(NamedTuple):
    """Which materials a model is drawn in."""

    model: Model
    material_id: str | None  # None keeps the model's own
    part_ids: tuple[str, ...]


class ListDraws:
    def __init__(self, world: World) -> None:
        self._changed = world.watch(Geometry, Pivot, Detail, Transform, *_DRAWN_BY)
        self._draws = world.ensure_resource(DrawList)
        self._materials = world.ensure_resource(Materials)
        self._notices = world.ensure_resource(Notices)
        self._surfaces = Surfaces(world)
        self._users: defaultdict[str, set[int]] = defaultdict(set)
        self._ids_used: dict[int, tuple[str, ...]] = {}

    def __call__(self, world: World, dt: float) -> None:
        for material_id in self._materials.take_changed():
            for entity in self._users.get(material_id, ()):
                self._changed.mark(entity)
        if not self._changed:
            return
        dressed: dict[_Dress, list[Part]] = {}
        refused = []
        for entity in self._changed.take():
            for material_id in self._ids_used.pop(entity, ()):
                self._users[material_id].discard(entity)
            try:
                self._list(world, entity, dressed)
            except LimitError:
                refused.append(entity)
        for index, entity in enumerate(refused):  # those that went later may have made room
            try:
                self._list(world, entity, dressed)
            except LimitError as error:
                for waiting in refused[index:]:  # so that no picture silently lacks them
                    self._changed.mark(waiting)
                raise LimitError(f"{place_of(world, entity)}: {error}") from None

    def _list(self, world: World, entity: int, dressed: dict[_Dress, list[Part]]) -> None:
        geometry, pivot = world.try_get(entity, Geometry), world.try_get(entity, Pivot)
        transform = world.try_get(entity, Transform)
        renderer, asset = world.try_get(entity, MeshRenderer), world.try_get(entity, GeometryAsset)
        instanced = world.try_get(entity, Instanced)
        switches = [component for component in (renderer, asset, instanced) if component]
        shown = all(switch.enabled for switch in switches) and not world.has(entity, CubeObject)
        if not (geometry and pivot and transform and shown):
            self._draws.drop(entity)
            return

        material_id = (
            (asset and asset.material_id)
            or (instanced and instanced.base_material_id)
            or (renderer and renderer.material_id)
        ) or "default"
        dress = _Dress(
            (world.try_get(entity, Detail) or geometry).model,
            None if geometry.own_materials else material_id,
            renderer.materials if renderer else (),
        )
        self._note_uses(world, entity, tuple(filter(None, (dress.material_id, *dress.part_ids))))
        if renderer and renderer.material:
            parts = self._parts(dress, renderer.material)
        elif dress in dressed:
            parts = dressed[dress]
        else:
            parts = dressed[dress] = self._parts(dress, None)

        flags = CASTS_SHADOW * all(switch.cast_shadows for switch in switches)
        flags |= RECEIVES_SHADOW * all(switch.receive_shadows for switch in switches)
        self._draws.put(entity, parts, transform.row, entity, pivot.offset, flags)

    def _parts(self, dress: _Dress, inline: Material | None) -> list[Part]:
        parts = []
        for index, part in enumerate(dress.model.parts):
            material_id = (index < len(dress.part_ids) and dress.part_ids[index]) or dress.material_id
            if material_id is None:
                surface = self._surfaces.overridden(part.surface, inline)
            else:
                surface = self._surfaces.from_materials(self._materials.get(material_id), inline)
                if part.tints is not None:  # an instance's colour replaces the material's
                    surface = replace(surface, color=(1, 1, 1, surface.color[3]))
            parts.append(replace(part, surface=surface))
        return parts

    def _note_uses(self, world: World, entity: int, material_ids: tuple[str, ...]) -> None:
        self._ids_used[entity] = material_ids
        for used in material_ids:
            self._users[used].add(entity)
            if used not in self._materials and used != "default":
                cause = f"material {used!r} is not defined, so it is plain grey"
                self._notices.warn(world, entity, cause, hint=partial(did_you_mean, used, self._materials))


def install(world: World, schedule: Schedule) -> None:
    schedule.add(ListDraws(world), "draws")

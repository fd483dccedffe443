"""Patches the draw list for the entities whose `Geometry`, or whose material, changed."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from components.geometry import Appearance, Geometry, Pivot, Posed
from components.material import Materials
from components.transform import Transform
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.model import Model, Part, Surface
from cubelet_core.errors import LimitError
from cubelet_core.raster.draw_list import DrawList, PosedPart, shadow_flags
from cubelet_core.raster.settings import RenderSettings
from cubelet_core.text import did_you_mean
from ecs.schedule import Rebuildable
from ecs.world import World
from systems.camera import CameraView
from systems.diagnostics import Notices, place_of
from systems.render.lod import LodModels
from systems.render.surfaces import Surfaces
from systems.render.voxels import StreamedVoxels
from systems.voxels import VoxelModel


class ListDraws(Rebuildable):
    def __init__(self, world: World) -> None:
        self._world = world
        self._changed = world.track(Geometry, Pivot, Posed, Transform, among=(Geometry,))
        self._materials, self._notices = world.ensure_resource(Materials), world.ensure_resource(Notices)
        self._draws, self._surfaces = world.ensure_resource(DrawList), Surfaces(world)
        self._start_empty()

    def _start_empty(self) -> None:
        self._voxels, self._lod = StreamedVoxels(self._world, self._draws), LodModels(self._world)
        # Parts are tagged with a number for the material ids that they use.
        self._tags: dict[tuple[str, ...], int] = {}
        self._tags_by_material: defaultdict[str, list[int]] = defaultdict(list)

    def __call__(self, seen: CameraView, settings: RenderSettings) -> None:
        """Have the list hold all that this view may show. Usually it does already."""
        if material_ids := self._materials.changed_ids:
            tags = [tag for used in material_ids for tag in self._tags_by_material.get(used, ())]
            self._changed.mark_all(self._draws.entities_tagged(tags) if tags else ())
            material_ids.clear()
        if self._lod.waiting:
            self._lod.mark_needy(seen.view, self._changed)
        if self._changed:
            self._patch(seen)
        self._voxels.stream(seen, settings)

    @property
    def follows_view(self) -> bool:
        """Whether another view could change the list."""
        return bool(self._lod.waiting) or self._voxels.is_streaming

    def rebuild(self) -> None:
        self._draws.clear()
        self._start_empty()
        self._world.mark_holders(self._changed, Geometry)

    def _patch(self, seen: CameraView) -> None:
        """If it raises, the entities stay in the log, so that no later picture silently lacks them."""
        table, changed = self._world.table, self._changed.peek()
        self._draws.remove_entities(self._voxels.without(changed))
        self._lod.forget(changed)
        self._voxels.drop_others(changed)
        groups: defaultdict[Geometry, list[int]] = defaultdict(list)
        posed: defaultdict[tuple[Geometry, tuple[Appearance, ...]], list[int]] = defaultdict(list)
        for entity in changed:
            components = table.get(entity)
            if components and Pivot in components and Transform in components:
                if Posed in components:
                    posed[components[Geometry], components[Posed].appearances].append(entity)
                else:
                    groups[components[Geometry]].append(entity)
        for (geometry, _), entities in posed.items():
            with self._limits_at(entities[-1]):
                self._add_posed(geometry, entities)
        for geometry, entities in groups.items():
            if not geometry.appearance.visible:
                continue
            if isinstance(geometry.model, VoxelModel):
                for entity in entities:
                    self._voxels.update(entity, geometry.model)
            else:
                with self._limits_at(entities[-1]):
                    self._add(geometry, entities, seen)
        self._changed.clear()
        self._world.resource(AssetLibrary).release()

    @contextmanager
    def _limits_at(self, entity: int) -> Iterator[None]:
        try:
            yield
        except LimitError as error:
            raise LimitError(f"{place_of(self._world, entity)}: {error}") from None

    def _add(self, geometry: Geometry, entities: list[int], seen: CameraView) -> None:
        table, appearance = self._world.table, geometry.appearance
        rows = np.array([table[entity][Transform].row for entity in entities], np.int32)
        offset, tag = table[entities[0]][Pivot].offset, self._tag(entities[0], appearance)
        flags = shadow_flags(appearance.cast_shadows, appearance.receive_shadows)
        for model, distances in self._lod.models(geometry, entities, rows, seen.view):
            self._draws.add(self._parts(model, appearance), rows, entities, offset, flags, distances, tag)

    def _add_posed(self, geometry: Geometry, entities: list[int]) -> None:
        table, rig = self._world.table, geometry.model.rig
        assert rig is not None
        rows = np.array([table[entity][Transform].row for entity in entities], np.int32)
        starts, first = [table[entity][Posed].start for entity in entities], table[entities[0]]
        x, y, z = np.add(first[Pivot].offset, rig.origin).tolist()
        by_appearance: defaultdict[Appearance, list[Part]] = defaultdict(list)
        for part, offsets, look in zip(
            rig.parts, first[Posed].offsets, first[Posed].appearances, strict=True
        ):
            if look.visible:
                surface = self._surface(part.surface, part.index, look)
                by_appearance[look].append(PosedPart(part.mesh, surface, offsets=offsets, index=part.index))
        for look, parts in by_appearance.items():
            flags, tag = shadow_flags(look.cast_shadows, look.receive_shadows), self._tag(entities[0], look)
            self._draws.add(parts, rows, entities, (x, y, z), flags, tag=tag, poses=starts)

    def _parts(self, model: Model, appearance: Appearance) -> list[Part]:
        """The model's parts, with the materials that the appearance binds to them."""
        parts = []
        for index, part in enumerate(model.parts):
            surface = self._surface(part.surface, index, appearance, tinted=part.tints is not None)
            parts.append(Part(part.mesh, surface, part.model_from_mesh, part.tints))
        return parts

    def _surface(self, own: Surface, index: int, appearance: Appearance, *, tinted: bool = False) -> Surface:
        part_ids = appearance.part_material_ids
        material_id = (0 <= index < len(part_ids) and part_ids[index]) or appearance.material_id
        if material_id is None:
            return self._surfaces.overridden(own, appearance.overrides)
        surface = self._surfaces.from_material(self._materials.get(material_id), appearance.overrides)
        # An instance's colour replaces the material's.
        return replace(surface, color=(1, 1, 1, surface.color[3])) if tinted else surface

    def _tag(self, entity: int, appearance: Appearance) -> int:
        material_ids = tuple(filter(None, (appearance.material_id, *appearance.part_material_ids)))
        for used in material_ids:
            if used != "default" and used not in self._materials:
                cause = f"material {used!r} is not defined, so it is plain grey"
                hint = partial(did_you_mean, used, self._materials)
                self._notices.warn(self._world, entity, cause, hint=hint)
        if material_ids not in self._tags:
            self._tags[material_ids] = tag = len(self._tags) + 1
            for used in material_ids:
                self._tags_by_material[used].append(tag)
        return self._tags[material_ids]

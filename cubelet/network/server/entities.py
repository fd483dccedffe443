"""Finds what changed in the entities, but for their poses. One that did not change costs no Python."""

from collections.abc import Collection, Mapping
from typing import Any

from components.animation import Animator, ModelNode
from components.fields import SdfShape
from components.meshes import LOD, CustomMesh, MeshRenderer
from components.transform import Transform
from components.vehicle import Vehicle, Wheel
from components.voxels import CubeObject
from cubelet.network.fields import FieldWriter
from cubelet.network.kinds import HIDING
from cubelet.network.messages import FIRST_LOCAL_ENTITY, Changes, EntityChange, Fields
from cubelet.network.server.assets import SharedAssets
from cubelet.network.server.motion import STILL, MotionCapture
from cubelet.network.server.progress import Progress
from cubelet.network.server.voxels import VoxelCapture
from cubelet_core.errors import LimitError
from ecs.changes import WHOLE, Hierarchy
from ecs.component import Component
from ecs.world import World
from scenes.fields import fields_of
from systems.diagnostics import Notices
from systems.geometry.lod import lod_levels, original_path
from systems.transform import Motion
from systems.voxels.building import SOURCE_FIELDS

Marks = dict[type, Collection[str]]
"""The assigned fields of each of an entity's components."""

# A parked vehicle cannot sleep, and these never stop changing in their last digits.
_TREMBLING = {(Vehicle, "speed"), (Wheel, "rollSpeed"), (Wheel, "rollAngle")}


class EntityCapture:
    def __init__(self, world: World, kinds: Mapping[str, type], assets: SharedAssets) -> None:
        self._world, self._assets = world, assets
        self._names = {kind: name for name, kind in kinds.items()}
        self._writer, self._progress = FieldWriter(assets.public_name), Progress(world)
        self._logs = {kind: world.watch(kind) for kind in self._names}
        self._relinked, self._unsendable = world.watch(Hierarchy, *HIDING), world.watch(CustomMesh, SdfShape)
        # Assignments to these go unnoticed, so they are compared.
        self._polled: list[type] = [
            kind for kind in self._names if not issubclass(kind, Component | Transform)
        ]
        self._forget()

    def _forget(self) -> None:
        self.motion, self._voxels = MotionCapture(self._world), VoxelCapture()
        self._known: dict[int, set[type]] = {}  # the entities that clients have, with their components
        self._sent: dict[int, dict[type, Fields]] = {}  # the last value of each field that was ever assigned
        self._bare: set[int] = set()  # those of whose despawning no log may tell
        self._offsets: dict[int, tuple[float, ...]] = {}
        self._seen_tick = -1

    def restart(self) -> None:
        """Take the world as it is for what clients have, since each is about to get all of it."""
        self._forget()
        self._progress.restart()
        for log in (*self._logs.values(), self._relinked):
            log.take()
        for entity, parts in self._world.table.items():
            if not self._names.keys().isdisjoint(parts) and self._is_shown(entity):
                for each in (entity, *self._world.ancestors(entity)):
                    if each not in self._known:
                        self._learn(each)
        for entity, voxels in self._world.query(CubeObject):
            if entity in self._known:
                self._voxels.remember(entity, voxels)
        self._warn_of_unsendable()
        self.motion.changes()

    def close(self) -> None:
        self._progress.close()

    def whole(self, changes: Changes) -> None:
        """This must follow `changes` or `restart` at once."""
        changes.entities = [self._new(entity) for entity in sorted(self._known)]
        self._voxels.whole(changes)
        nodes = self._world.query(ModelNode)
        changes.offsets = {entity: n.offset for entity, n in nodes if n.offset and entity in self._known}

    def changes(self, changes: Changes) -> None:
        world, known = self._world, self._known
        self._progress.catch_up()
        marks = self._take_marks()
        relinked = self._relinked.take() if self._relinked else {}
        waiting = [*marks, *relinked, *(entity for entity in self._bare if not world.alive(entity))]
        for entity in relinked:
            if world.alive(entity) and self._is_shown(entity) != (entity in known):
                waiting += world.descendants(entity)
        suspects, done = {*waiting} - marks.keys() | relinked.keys(), set()
        for entity in waiting:
            if entity in done:
                continue
            done.add(entity)
            is_shown = world.alive(entity) and (
                (entity in known and entity not in suspects and not relinked) or self._is_shown(entity)
            )
            if is_shown and entity in known:
                self._update(entity, marks.get(entity, {}), entity in relinked, changes)
            elif is_shown:
                self._spawn(entity, changes)
            elif entity in known:
                self._despawn(entity, changes)
            if is_shown and (parent := world.parent(entity)) is not None and parent not in known:
                waiting.append(parent)
        self._voxels.finish(changes)
        self._find_offsets(changes)
        self._warn_of_unsendable()

    def _take_marks(self) -> dict[int, Marks]:
        marks: dict[int, Marks] = {}
        for kind in self._polled:
            names = [field.name for field in fields_of(kind).values()]
            for entity, _ in self._world.query(kind):
                marks.setdefault(entity, {})[kind] = names
        for kind, log in self._logs.items():
            if log:
                for entity, fields in log.take().items():
                    marks.setdefault(entity, {})[kind] = fields
        return marks

    def _is_shown(self, entity: int) -> bool:
        table = self._world.table
        return all(table[each].keys().isdisjoint(HIDING) for each in (entity, *self._world.ancestors(entity)))

    def _learn(self, entity: int) -> None:
        if entity >= FIRST_LOCAL_ENTITY:
            raise LimitError(f"a shared world can spawn {FIRST_LOCAL_ENTITY:,} entities in its life")
        parts = self._world.table[entity]
        self._known[entity] = kinds = {kind for kind in parts if kind in self._names}
        if kinds:
            self._bare.discard(entity)
        else:
            self._bare.add(entity)
        if transform := parts.get(Transform):
            if ModelNode in parts:  # each client's own animation moves it
                self.motion.stop(transform.row)
            else:
                self.motion.start(entity, transform.row)

    def _new(self, entity: int) -> EntityChange:
        world = self._world
        added = {
            self._names[kind]: self._whole(entity, part)
            for kind, part in world.table[entity].items()
            if kind in self._names
        }
        return EntityChange(entity, added=added, name=world.name(entity), parent=world.parent(entity))

    def _spawn(self, entity: int, changes: Changes) -> None:
        self._learn(entity)
        changes.entities.append(change := self._new(entity))
        for kind in self._known[entity]:
            change.added[self._names[kind]] |= self._begin(entity, self._world.table[entity][kind])

    def _despawn(self, entity: int, changes: Changes) -> None:
        changes.despawned.append(entity)
        if transform := self._world.try_get(entity, Transform):  # it was only hidden
            self.motion.stop(transform.row)
        for table in (self._known, self._sent, self._offsets):
            table.pop(entity, None)
        self._bare.discard(entity)
        self._voxels.forget(entity)
        self._progress.forget(entity)

    def _update(self, entity: int, marks: Marks, is_relinked: bool, changes: Changes) -> None:
        parts, had = self._world.table[entity], self._known[entity]
        change, is_reshaped = EntityChange(entity), False
        if LOD in parts and (MeshRenderer in marks or LOD in marks):
            marks = marks | {LOD: (WHOLE,) if WHOLE in marks.get(LOD, ()) else LOD.__struct_fields__}
        for kind, fields in marks.items():
            part, name = parts.get(kind), self._names[kind]
            if part is None or WHOLE in fields:
                is_reshaped = True
                self._sent.get(entity, {}).pop(kind, None)
                if kind is CubeObject:
                    self._voxels.forget(entity)
                if part is not None:
                    change.added[name] = self._whole(entity, part) | self._begin(entity, part)
                elif kind in had:
                    change.removed += (name,)
            elif values := self._changed(entity, part, fields, changes):
                change.changed[name] = values
        if is_reshaped:
            self._learn(entity)
        if is_relinked:
            change.parent = self._world.parent(entity) or 0
        if change.added or change.changed or change.removed or is_relinked:
            changes.entities.append(change)

    def _whole(self, entity: int, part: Any) -> Fields:
        if type(part) is Transform:
            return {}
        if type(part) is CubeObject:
            return self._writer.some(part, _cube_object_fields(part.__struct_fields__))
        return self._writer.whole(self._with_levels(entity, part) if type(part) is LOD else part)

    def _begin(self, entity: int, part: Any) -> Fields:
        """For a component that is new to the clients who are there already."""
        if type(part) is CubeObject:
            self._voxels.add(entity, part)
        elif type(part) is ModelNode:
            self._offsets.pop(entity, None)
            self._seen_tick = -1
        return self._progress.news(entity, part)

    def _changed(self, entity: int, part: Any, fields: Collection[str], changes: Changes) -> Fields:
        """Systems assign some fields in every step, mostly with the value that they have."""
        kind = type(part)
        if kind is CubeObject:
            self._voxels.edit(entity, part, changes)
            fields = _cube_object_fields(fields)
        elif kind is LOD:
            part = self._with_levels(entity, part)
        values = self._writer.some(part, self._progress.without_own(kind, fields))
        if kind is not Animator:  # its fields run on by themselves, so what was sent says nothing
            sent = self._sent.setdefault(entity, {}).setdefault(kind, {})
            values = {key: value for key, value in values.items() if _differs(key, value, sent, kind)}
            sent |= values
        return values | self._progress.news(entity, part, fields)

    def _with_levels(self, entity: int, lod: LOD) -> LOD:
        """Its files by name, since the convention that finds them does not hold for public names."""
        renderer = self._world.try_get(entity, MeshRenderer) or MeshRenderer()
        high, low = (
            level.path if level.is_named or self._assets.find(level.path) else ""
            for level in lod_levels(renderer, lod)
        )
        return LOD(original_path(renderer, lod), high, low, lod.distance_thresholds, lod.override_quality)

    def _find_offsets(self, changes: Changes) -> None:
        world, columns = self._world, self._world.columns(Transform)
        if len(rows := world.rows(Transform, ModelNode)):
            for entity in columns.entities[rows[columns.moved_at[rows] > self._seen_tick]].tolist():
                offset = world.get(entity, ModelNode).offset
                if offset and entity in self._known and offset != self._offsets.get(entity):
                    changes.offsets[entity] = self._offsets[entity] = offset
        self._seen_tick = world.resource(Motion).tick

    def _warn_of_unsendable(self) -> None:
        for entity in self._unsendable.take() if self._unsendable else ():
            for kind in (CustomMesh, SdfShape):
                if entity in self._known and self._world.has(entity, kind):
                    cause = f"clients do not get a {kind.__name__}; add it on each of them too"
                    self._world.ensure_resource(Notices).warn(self._world, entity, cause)


def _differs(key: str, value: Any, sent: Fields, kind: type) -> bool:
    if key not in sent:
        return True
    return bool(abs(value - sent[key]) > STILL if (kind, key) in _TREMBLING else value != sent[key])


def _cube_object_fields(names: Collection[str]) -> list[str]:
    """Clients get the voxels themselves, so they need nothing that those were built from."""
    return [name for name in names if name not in SOURCE_FIELDS]

"""Makes a client's entities and materials agree with the server's. Each value is checked as a scene's is."""

from collections.abc import Callable, Mapping

from components.animation import ModelNode
from components.material import Material, Materials
from components.voxels import CubeObject
from cubelet.network.fields import FieldReader, made
from cubelet.network.kinds import is_games
from cubelet.network.messages import Changes, EntityChange, Fields
from cubelet_core import limits
from cubelet_core.errors import NetworkError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.difference import difference
from cubelet_core.voxel.snapshot import decode_snapshot
from ecs.schedule import Schedule
from ecs.validation import validate
from ecs.world import World
from scenes.fields import fields_of


class Replica:
    """What concerns an entity or a component that the client's own code has removed is passed over."""

    def __init__(
        self,
        world: World,
        components: Mapping[str, type],
        events: Mapping[str, type],
        local_path: Callable[[str], str],
    ) -> None:
        self._world, self._kinds, self._events = world, components, events
        self._reader = FieldReader(local_path)
        self._entities: set[int] = set()
        self._materials: set[str] = set()
        self._boxes: dict[int, CubeBox] = {}  # as the server has them, whatever the client's code has edited

    def clear(self) -> None:
        """Call this before a snapshot of the whole world."""
        self._world.despawn_batch(self._entities)
        self._world.resource(Schedule).settle()
        for name in self._materials:
            self._world.resource(Materials).pop(name, None)
        self._entities, self._materials, self._boxes = set(), set(), {}

    def apply(self, changes: Changes) -> list[object]:
        """Returns the events. The add hooks of new entities wait for `World.run_hooks`."""
        world = self._world
        self._apply_materials(changes.materials)
        self._spawn([change for change in changes.entities if change.name is not None])
        present = [change for change in changes.entities if world.alive(change.entity)]
        for change in present:
            if change.name is None:
                self._update(change)
        relinked = [(change.entity, change.parent) for change in present if change.parent is not None]
        for entity, _ in relinked:  # first, so that no cycle comes about on the way
            if world.alive(entity):
                world.set_parent(entity, None)
        for entity, parent in relinked:
            if world.alive(entity) and world.alive(parent):
                world.set_parent(entity, parent)
        self._apply_voxels(changes)
        for entity, offset in changes.offsets.items():
            if node := world.try_get(entity, ModelNode):
                node.offset = offset
        world.despawn_batch(changes.despawned)
        for entity in changes.despawned:
            self._entities.discard(entity)
            self._boxes.pop(entity, None)
        known = ((self._events.get(name), fields) for name, fields in changes.events)
        return [self._reader.whole(kind, fields) for kind, fields in known if kind]

    def _apply_materials(self, given: Mapping[str, Fields | None]) -> None:
        materials = self._world.resource(Materials)
        for name, fields in given.items():
            if fields is None:
                materials.pop(name, None)
                self._materials.discard(name)
            else:
                materials[name] = self._reader.whole(Material, fields)
                self._materials.add(name)
                limits.ENTITIES.check(len(self._materials), "a server's materials")

    def _spawn(self, new: list[EntityChange]) -> None:
        if not new:
            return
        limits.ENTITIES.check(len(self._entities) + len(new), "a server's world")
        parts = {change.entity: validate(self._components(change.added)) for change in new}
        if len(parts) < len(new) or not self._entities.isdisjoint(parts):
            raise NetworkError("an entity was spawned twice")
        self._entities.update(parts)
        self._world.spawn_reserved(parts, {change.entity: change.name for change in new if change.name}, {})

    def _update(self, change: EntityChange) -> None:
        world, entity = self._world, change.entity
        for name in change.removed:
            if (kind := self._kind(name)) and world.has(entity, kind):
                world.remove(entity, kind)
        if change.added and world.alive(entity):
            world.add(entity, *self._components(change.added))
        for name, fields in change.changed.items():
            if (kind := self._kind(name)) and (part := world.try_get(entity, kind)) is not None:
                self._assign(entity, part, self._reader.some(kind, fields))

    def _assign(self, entity: int, part: object, values: dict[str, object]) -> None:
        try:
            for name, value in values.items():
                setattr(part, name, value)
        except AttributeError:  # it is frozen, though a list in it may change
            kind: type = type(part)
            present = {field.name: getattr(part, field.name) for field in fields_of(kind).values()}
            self._world.add(entity, made(kind, present | values))

    def _components(self, added: Mapping[str, Fields]) -> list[object]:
        known = ((self._kind(name), fields) for name, fields in added.items())
        return [self._reader.whole(kind, fields) for kind, fields in known if kind]

    def _kind(self, name: str) -> type | None:
        if name not in self._kinds and not is_games(name):
            raise NetworkError(f"no component called {name!a:.80} is replicated")
        return self._kinds.get(name)

    def _apply_voxels(self, changes: Changes) -> None:
        boxes: dict[int, CubeBox] = {}
        for data, owners in changes.boxes:
            boxes |= dict.fromkeys(owners, decode_snapshot(data))
        for entity, data in changes.edits.items():
            if entity not in self._boxes:
                raise NetworkError("voxels were edited that were never sent")
            boxes[entity] = difference(self._boxes[entity], decode_snapshot(data))
        for entity in boxes.keys() & self._entities:
            self._boxes[entity] = boxes[entity]
            if voxels := self._world.try_get(entity, CubeObject):
                voxels.box = boxes[entity]

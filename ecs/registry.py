"""Changes a world's entity table, and keeps the indexes, columns and change logs in step with it.

Nothing here checks its arguments or calls a hook. Each change marks the logs first, and gives a component
its row before the table has it and takes the row after. So whatever point Ctrl-C stops a change at, the
table is right, and `repair` can make the rest agree with it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from copy import deepcopy
from itertools import islice, repeat
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from cubelet_core.errors import InvalidValueError
from ecs.changes import ChangeLog, Hierarchy
from ecs.columns import DETACHED, ColumnComponent
from ecs.component import Component, Derived, unwatch, watch, watched_copies
from ecs.hierarchy import Forest
from ecs.store import ByKind, Store
from ecs.table import Columns

Kinds = tuple[type, ...]
ColumnValues = Mapping[str, ArrayLike]


class Subscription(NamedTuple):
    log: ChangeLog
    among: Kinds  # only entities that have one of these are marked; empty for all


class ComponentInfo:
    """Everything about one type of component. It observes the assignments to each component of the type."""

    def __init__(self, names: dict[int, str]) -> None:
        # esper's globals keep components alive, so a reference to the world would keep it for ever.
        self._names = names
        # The index takes 40 bytes an entity, so a type has one only once a query or esper has needed it.
        self.index: set[int] | None = None
        self._count = 0  # of the entities that have the type, while there is no index
        self.subscriptions: list[Subscription] = []  # to additions and removals
        self.field_logs: list[ChangeLog] = []

    @property
    def count(self) -> int:
        return self._count if self.index is None else len(self.index)

    def note_added(self, entities: Collection[int]) -> None:
        if self.index is None:
            self._count += len(entities)
        else:
            self.index.update(entities)

    def note_removed(self, entities: Collection[int]) -> None:
        if self.index is None:
            self._count -= len(entities)
        else:
            self.index.difference_update(entities)

    def reset(self, entities: Collection[int]) -> None:
        self._count = 0
        if self.index is not None:
            self.index.clear()
        self.note_added(entities)

    def changed(self, key: int, field: str) -> None:
        for log in self.field_logs:
            log.mark(key, field)

    def describe(self, key: int) -> str:
        return describe(key, self._names)


def describe(entity: int, names: dict[int, str]) -> str:
    return repr(names[entity]) if entity in names else f"entity {entity}"


class _Archetype(NamedTuple):
    """What spawning or despawning an entity with exactly some types involves."""

    infos: list[ComponentInfo]
    logs: list[ChangeLog]


class Registry:
    def __init__(self, world: Callable[[], Any]) -> None:
        self.store = Store()
        self.entities = self.store.entities
        self.names: dict[int, str] = {}
        self.forest = Forest()
        self.version = 0  # counts the changes
        self.is_changing = False  # if it is still set between changes, one was interrupted
        self._world = world
        self._infos: dict[type, ComponentInfo] = {}
        self._columns: dict[type, Columns] = {}
        self._archetypes: dict[Kinds, _Archetype] = {}
        self._logs: list[ChangeLog] = []
        self._indexes_all = False

    def info(self, kind: type) -> ComponentInfo:
        if kind not in self._infos:
            self._infos[kind] = ComponentInfo(self.names)
            if self._indexes_all:
                self.index(kind)
        return self._infos[kind]

    def columns(self, kind: type[ColumnComponent]) -> Columns:
        if kind not in self._columns:
            if not (isinstance(kind, type) and issubclass(kind, ColumnComponent)):
                raise InvalidValueError(f"only a ColumnComponent class has columns, not {kind!r:.80}")
            self._columns[kind] = Columns(kind, self._world)
        return self._columns[kind]

    def holders(self, kind: type) -> Collection[int]:
        if kind is Hierarchy:
            return self.forest.parents
        info = self.info(kind)
        if info.index is not None:
            return info.index
        return [entity for entity, present in self.entities.items() if kind in present] if info.count else ()

    def index(self, kind: type) -> set[int]:
        """As `holders`, and kept up to date from now on."""
        info = self.info(kind)
        if info.index is None:
            self.store.index[kind].update(self.holders(kind))
            info.index = self.store.index[kind]
        return info.index

    def index_all(self) -> None:
        """esper's own functions need every index."""
        if not self._indexes_all:
            for kind in self._infos.keys() - {Hierarchy}:
                self.index(kind)
            self._indexes_all = True

    def subscribe(self, kinds: Kinds, among: Kinds = (), *, fields: bool) -> ChangeLog:
        """An empty log. `among` does not limit the changes to its own types, or assignments to fields."""
        log = ChangeLog()
        self._logs.append(log)
        self._archetypes.clear()
        for kind in kinds:
            self.info(kind).subscriptions.append(Subscription(log, () if kind in among else among))
            if fields:
                self.info(kind).field_logs.append(log)
        return log

    # Whole entities

    def spawn(self, components: ByKind) -> int:
        """The dict becomes the entity's own."""
        infos, logs = self._archetype(tuple(components))
        self._begin()
        entity = next(self.store.ids)
        for log in logs:
            log.mark(entity)
        for info, component in zip(infos, components.values(), strict=True):
            self.attach(entity, info, component)
        self.entities[entity] = components
        for info in infos:
            info.note_added((entity,))
        self.is_changing = False
        return entity

    def reserve(self, count: int) -> list[int]:
        """Ids for `insert` or `insert_copies`."""
        return list(islice(self.store.ids, count))

    def insert(self, entities: Mapping[int, ByKind]) -> None:
        """Spawn entities under reserved ids, in order."""
        self._begin()
        for kinds, group in _by_archetype(entities, entities).items():
            infos, logs = self._archetype(kinds)
            for log in logs:
                log.mark_all(group)
            for kind, info in zip(kinds, infos, strict=True):
                for entity in group if issubclass(kind, Component | ColumnComponent) else ():
                    self.attach(entity, info, entities[entity][kind])
                info.note_added(group)
        self.entities.update(entities)
        self.is_changing = False

    def insert_copies(
        self, entities: list[int], templates: ByKind, values: Mapping[type, ColumnValues]
    ) -> None:
        """Spawn entities under reserved ids, each with its own copy of the `templates`."""
        infos, logs = self._archetype(tuple(templates))
        self._begin()
        for log in logs:
            log.mark_all(entities)
        rows: list[ByKind] = list(map(dict.copy, repeat(templates, len(entities))))
        for kind, template in templates.items():
            if isinstance(template, ColumnComponent):
                copies: list[Any] = self.columns(kind)._attach_many(entities, values[kind])
            elif isinstance(template, Component):
                copies = watched_copies(template, self.info(kind), entities)
            else:
                copies = [deepcopy(template) for _ in entities]
            for row, copy in zip(rows, copies, strict=True):
                row[kind] = copy
        self.entities.update(zip(entities, rows, strict=True))
        for info in infos:
            info.note_added(entities)
        self.is_changing = False

    def despawn(self, entities: Collection[int]) -> None:
        """Their children are left as roots."""
        self._begin()
        for kinds, group in _by_archetype(entities, self.entities).items():
            infos, logs = self._archetype(kinds)
            for log in logs:
                log.mark_all(group)
            for entity in group:
                for info, component in zip(infos, self.entities.pop(entity).values(), strict=True):
                    self.detach(entity, info, component, despawned=True)
            for info in infos:
                info.note_removed(group)
        self.forget(entities)
        self.is_changing = False

    def forget(self, despawned: Collection[int]) -> None:
        """Drop the names and links of entities that have left the table."""
        for entity in despawned if self.names or self.forest.parents else ():
            self.names.pop(entity, None)
            for child in self.forest.children(entity):
                self.link(child, None)
            if entity in self.forest.parents:
                self.link(entity, None)
        for log in filter(None, self._logs):
            log.drop_unseen(despawned)

    def link(self, entity: int, parent: int | None) -> None:
        was_changing, self.is_changing = self.is_changing, True
        self.mark(Hierarchy, (entity,))
        self.forest.link(entity, parent)
        self.is_changing = was_changing

    # Components of living entities

    def add(self, entity: int, components: ByKind) -> None:
        """Each replaces any of its type."""
        self._begin()
        present = self.entities[entity]
        for kind, component in components.items():
            info, old = self.info(kind), present.get(kind)
            self.mark(kind, (entity,))
            if isinstance(old, ColumnComponent) and type(old) is type(component):  # the entity keeps its row
                values = old._storage._copy_row(old.row)
                old._storage._fill(old.row, component, entity)
                present[kind] = component
                old.row, old._storage = DETACHED, values
            else:
                self.attach(entity, info, component)
                present[kind] = component
                self.detach(entity, info, old, despawned=False)
            if old is None:
                info.note_added((entity,))
        self.is_changing = False

    def add_shared(self, entities: Collection[int], component: Derived) -> None:
        """Give all the entities one immutable object."""
        kind, table = type(component), self.entities
        self._begin()
        self.mark(kind, entities)
        self.info(kind).note_added([entity for entity in entities if kind not in table[entity]])
        for entity in entities:
            table[entity][kind] = component
        self.is_changing = False

    def add_rows(self, entities: list[int], kind: type[ColumnComponent], values: ColumnValues) -> list[Any]:
        """Give entities that lack it a column component each, and return those."""
        table = self.entities
        self._begin()
        self.mark(kind, entities)
        handles = self.columns(kind)._attach_many(entities, values)
        for entity, handle in zip(entities, handles, strict=True):
            table[entity][kind] = handle
        self.info(kind).note_added(entities)
        self.is_changing = False
        return handles

    def remove(self, entity: int, kind: type) -> None:
        info = self.info(kind)
        self._begin()
        self.mark(kind, (entity,))
        self.detach(entity, info, self.entities[entity].pop(kind), despawned=False)
        info.note_removed((entity,))
        self.is_changing = False

    # The parts of those

    def mark(self, kind: type, entities: Collection[int]) -> None:
        """Note in the logs that entities gain or lose a component."""
        self.version += 1
        for log, among in self.info(kind).subscriptions:
            if not among:
                log.mark_all(entities)
            for other in among:
                if found := self._having(other, entities):
                    log.mark_all(found)

    def _having(self, kind: type, entities: Collection[int]) -> Collection[int]:
        if kind is Hierarchy:
            return [entity for entity in entities if entity in self.forest]
        if not (info := self.info(kind)).count:
            return ()
        if info.index is not None:
            return info.index.intersection(entities)
        return [entity for entity in entities if kind in self.entities.get(entity, ())]

    def attach(self, entity: int, info: ComponentInfo, component: object) -> None:
        if isinstance(component, Component):
            watch(component, info, entity)
        elif isinstance(component, ColumnComponent):
            self.columns(type(component))._attach(component, entity)

    def detach(self, entity: int, info: ComponentInfo, component: object, *, despawned: bool) -> None:
        if isinstance(component, Component):
            unwatch(component, info, entity)
        elif isinstance(component, ColumnComponent) and component.row >= 0:
            component._storage._detach(component, despawned=despawned)

    def repair(self) -> None:
        """Make the indexes, the columns and the hierarchy agree with the table."""
        holders: defaultdict[type, list[int]] = defaultdict(list)
        rows: defaultdict[type, dict[int, int]] = defaultdict(dict)
        for entity, present in self.entities.items():
            for kind, component in present.items():
                holders[kind].append(entity)
                if isinstance(component, ColumnComponent):
                    rows[type(component)][component.row] = entity
        for kind, info in self._infos.items():
            info.reset(holders[kind])
        for kind, columns in self._columns.items():
            columns._keep_only(rows[kind])
        self.forest.rebuild()
        self.forget((self.names.keys() | self.forest.linked()) - self.entities.keys())
        self.is_changing = False

    def _begin(self) -> None:
        self.is_changing = True
        self.version += 1
        if self.store.is_lent:
            self.store.clear_caches()

    def _archetype(self, kinds: Kinds) -> _Archetype:
        if kinds not in self._archetypes:
            infos = [self.info(kind) for kind in kinds]
            logs = {
                id(log): log
                for info in infos
                for log, among in info.subscriptions
                if not among or any(kind in kinds for kind in among)
            }
            self._archetypes[kinds] = _Archetype(infos, list(logs.values()))
        return self._archetypes[kinds]


def _by_archetype(entities: Iterable[int], table: Mapping[int, ByKind]) -> dict[Kinds, list[int]]:
    groups: defaultdict[Kinds, list[int]] = defaultdict(list)
    for entity in entities:
        groups[tuple(table[entity])].append(entity)
    return groups

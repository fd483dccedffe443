"""Entities, their components and their hierarchy, with the resources and events that go with them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar, overload
from weakref import ref

from cubelet_core import limits
from cubelet_core.arrays import Ints
from cubelet_core.errors import EntityError, InvalidValueError
from cubelet_core.text import did_you_mean
from ecs.changes import ChangeLog, Hierarchy
from ecs.columns import ColumnComponent, Columns, rows_of
from ecs.component import Component, check, unwatch, watch
from ecs.events import Events
from ecs.store import Store

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
Kinds = tuple[type, ...]


class _Kind:
    """What a world keeps about one type of component."""

    def __init__(self) -> None:
        self.held: dict[int, tuple[Any, _Holder | None]] = {}
        self.logs: list[ChangeLog] = []
        self.on_add: list[Callable[[int, Any], object]] = []
        self.on_remove: list[Callable[[int, Any], object]] = []
        self.version = 0  # counts additions and removals, for cached queries


class _Holder:
    """Passes the assignments of one entity's component on to the logs that watch its type."""

    __slots__ = ("entity", "logs", "world")

    def __init__(self, world: "World", entity: int, logs: list[ChangeLog]) -> None:
        self.world, self.entity, self.logs = ref(world), entity, logs

    def changed(self, field: str) -> None:
        for log in self.logs:
            log.mark(self.entity, field)

    def describe(self) -> str:
        world = self.world()
        return world.describe(self.entity) if world else f"entity {self.entity}"


class World:
    """A set of entities. Any number of worlds can live in one process; each serves one thread at a time.

    An entity is an integer that is never used again. A despawned entity is not `alive`, `has` nothing
    and may be despawned again; anything else done with it raises `EntityError`.
    """

    def __init__(self) -> None:
        self.events = Events()
        self._store = Store()
        self._entities = self._store.entities
        self._kinds: defaultdict[type, _Kind] = defaultdict(_Kind)
        self._columns: dict[type, Columns] = {}
        self._resources: dict[type, Any] = {}
        self._names: dict[int, str] = {}
        self._parents: dict[int, int] = {}
        self._children: dict[int, dict[int, None]] = {}
        self._dying: set[int] = set()
        self._cache: dict[tuple[object, ...], tuple[int, Any]] = {}
        self._version = 0

    # Entities

    def spawn(self, *components: object, name: str = "", parent: int | None = None) -> int:
        """A new entity. Add hooks run once it has all its components, its name and its parent."""
        if parent is not None:
            self._check_depth(parent, 1)
        limits.ENTITIES.check(len(self._entities) + 1, "world")
        complete = self._admit(components, {}, lambda: repr(name) if name else "new entity")
        entity = self._store.create(complete)
        if name:
            self._names[entity] = name
        if parent is not None:
            self._link(entity, parent)
        self._adopt(entity, complete)
        return entity

    def despawn(self, entity: int) -> None:
        """Remove an entity and its descendants, children first. Remove hooks still see it whole."""
        if entity not in self._entities or entity in self._dying:
            return
        self._dying.add(entity)
        try:
            for child in self.children(entity):
                self.despawn(child)
            for kind, component in list(self._entities[entity].items()):
                self._announce_removal(entity, kind, component)
        finally:
            self._dying.remove(entity)
        for kind in self._entities[entity]:
            self._release(entity, kind, despawned=True)
        self._store.delete(entity)
        self._forget(entity)

    def alive(self, entity: int) -> bool:
        return entity in self._entities

    def entities(self) -> list[int]:
        """All entities, oldest first."""
        return list(self._entities)

    def name(self, entity: int) -> str:
        self._components(entity)
        return self._names.get(entity, "")

    def find(self, name: str) -> int:
        """The oldest entity with this name."""
        for entity, other in self._names.items():
            if other == name:
                return entity
        raise EntityError(f"no entity is called {name!r}{did_you_mean(name, self._names.values())}")

    def describe(self, entity: int) -> str:
        """How messages name an entity."""
        return repr(self._names[entity]) if entity in self._names else f"entity {entity}"

    # Components

    def add(self, entity: int, *components: object) -> None:
        """Give an entity components. One of a type that it has already replaces the old one."""
        present = self._components(entity)
        new = tuple(component for component in components if present.get(type(component)) is not component)
        complete = self._admit(new, present, lambda: self.describe(entity))
        for component in complete:
            if type(component) in present:
                self.remove(entity, type(component))
        self._components(entity)  # a remove hook may have despawned it
        for component in complete:
            self._store.add(entity, component)
        self._adopt(entity, complete)

    def remove(self, entity: int, kind: type[A]) -> A:
        """Take a component from an entity, and return it."""
        component = self.get(entity, kind)
        self._announce_removal(entity, kind, component)
        if self.has(entity, kind):
            self._release(entity, kind, despawned=False)
            self._store.remove(entity, kind)
        return component

    def get(self, entity: int, kind: type[A]) -> A:
        try:
            component: A = self._entities[entity][kind]
        except KeyError:
            self._components(entity)
            raise EntityError(f"{self.describe(entity)} has no {kind.__name__}") from None
        return component

    def try_get(self, entity: int, kind: type[A]) -> A | None:
        """The component, or None if the entity lacks it or is gone."""
        components = self._entities.get(entity)
        return components.get(kind) if components else None

    def has(self, entity: int, kind: type) -> bool:
        return kind in self._entities.get(entity, ())

    def components(self, entity: int) -> list[Any]:
        return list(self._components(entity).values())

    @overload
    def query(self, a: type[A], /, *, without: Kinds = ()) -> Iterator[tuple[int, A]]: ...
    @overload
    def query(self, a: type[A], b: type[B], /, *, without: Kinds = ()) -> Iterator[tuple[int, A, B]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], /, *, without: Kinds = ()
    ) -> Iterator[tuple[int, A, B, C]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], d: type[D], /, *more: type, without: Kinds = ()
    ) -> Iterator[tuple[int, A, B, C, D]]: ...
    def query(self, *kinds: type, without: Kinds = ()) -> Iterator[tuple[Any, ...]]:
        """`(entity, *components)` for each entity with all `kinds` and none of `without`, oldest first.

        The world may change during the loop: an entity that stops matching before its turn is skipped,
        and one that starts matching waits for the next query.
        """
        version = self._version
        for match in self._matches(kinds, without):
            if self._version == version:
                yield match
                continue
            now = self._entities.get(match[0], {})
            if all(kind in now for kind in kinds) and now.keys().isdisjoint(without):
                yield (match[0], *(now[kind] for kind in kinds))

    def columns(self, kind: type[ColumnComponent]) -> Columns:
        """The columns of every component of this type: `world.columns(Transform).position[:, 1] += 1`."""
        if kind not in self._columns:
            self._columns[kind] = Columns(kind)
        return self._columns[kind]

    def rows(self, kind: type[ColumnComponent], *others: type, without: Kinds = ()) -> Ints:
        """The rows in `columns(kind)` of the entities that `query(kind, *others)` gives, in its order."""
        kinds = (kind, *others)
        return self._cached(
            "rows", kinds, without, lambda: rows_of([m[1] for m in self._matches(kinds, without)])
        )

    # Noticing changes

    def on_add(self, kind: type[A], hook: Callable[[int, A], object]) -> None:
        """Call `hook(entity, component)` just after a component of this type is added."""
        self._kinds[kind].on_add.append(hook)

    def on_remove(self, kind: type[A], hook: Callable[[int, A], object]) -> None:
        """Call `hook(entity, component)` just before one is removed, replaced or despawned."""
        self._kinds[kind].on_remove.append(hook)

    def watch(self, *kinds: type) -> ChangeLog:
        """A log of additions, removals and field assignments. It starts with the entities there now.

        Writes to a `ColumnComponent` are not in it; a `ColumnWatch` finds those.
        """
        log = ChangeLog()
        for kind in kinds:
            self._kinds[kind].logs.append(log)
            for entity in self._parents if kind is Hierarchy else self._kinds[kind].held:
                log.mark(entity)
        return log

    # Hierarchy

    def parent(self, entity: int) -> int | None:
        self._components(entity)
        return self._parents.get(entity)

    def children(self, entity: int) -> list[int]:
        self._components(entity)
        return list(self._children.get(entity, ()))

    def descendants(self, entity: int) -> list[int]:
        """Children, grandchildren and so on, each after its parent."""
        found = self.children(entity)
        for descendant in found:
            found.extend(self._children.get(descendant, ()))
        return found

    def ancestors(self, entity: int) -> list[int]:
        """The parent, its parent and so on."""
        self._components(entity)
        found = []
        while entity in self._parents:
            entity = self._parents[entity]
            found.append(entity)
        return found

    def set_parent(self, entity: int, parent: int | None) -> None:
        """Hang an entity under `parent`, or make it a root. Its components stay as they are."""
        self._components(entity)
        if parent is not None:
            if parent == entity or entity in self.ancestors(parent):
                raise InvalidValueError(f"{self.describe(entity)} would be its own ancestor")
            deepest = (self.descendants(entity) or [entity])[-1]
            self._check_depth(parent, 1 + len(self.ancestors(deepest)) - len(self.ancestors(entity)))
        self._link(entity, parent)

    # Resources

    def set_resource(self, resource: object) -> None:
        """Keep one object of its type for the whole world."""
        self._resources[type(resource)] = resource

    def resource(self, kind: type[A]) -> A:
        if kind not in self._resources:
            raise EntityError(f"the world has no {kind.__name__} resource")
        resource: A = self._resources[kind]
        return resource

    def ensure_resource(self, kind: type[A]) -> A:
        """The resource, made without arguments if the world has none yet."""
        if kind not in self._resources:
            self._resources[kind] = kind()
        return self.resource(kind)

    def lend_to_esper(self, function: Callable[[], object]) -> None:
        """Run code that calls esper directly, on this world. Hooks and logs catch up when it returns."""
        self._store.lend(function, self._reconcile)

    # The rest keeps hooks, logs, columns and caches in step with what esper holds.

    def _components(self, entity: int) -> dict[type, Any]:
        if entity not in self._entities:
            raise EntityError(f"entity {entity!r} does not exist; it may have been despawned")
        return self._entities[entity]

    def _admit(
        self, components: tuple[object, ...], present: dict[type, Any], owner: Callable[[], str]
    ) -> tuple[object, ...]:
        """Check components before anything changes, and add the companions that they require."""
        by_kind = {type(component): component for component in components}
        if len(by_kind) < len(components):
            raise InvalidValueError(f"{owner()}: an entity holds one component of each type")
        for component in components:
            if isinstance(component, type):
                raise InvalidValueError(f"{owner()}: give an instance, {component.__name__}(), not the class")
            if isinstance(component, ColumnComponent) and component.row != -1:
                raise InvalidValueError(
                    f"{owner()}: this {type(component).__name__} belongs to another entity"
                )
            if isinstance(component, Component):
                try:
                    check(component)
                except InvalidValueError as error:
                    raise InvalidValueError(f"{owner()}: {error}") from None
                missing = [kind for kind in component.requires if kind not in by_kind and kind not in present]
                by_kind.update((kind, kind()) for kind in missing)
        return tuple(by_kind.values())

    def _adopt(self, entity: int, components: tuple[object, ...]) -> None:
        for component in components:
            kind, holder = self._kinds[type(component)], None
            if isinstance(component, ColumnComponent):
                self.columns(type(component)).attach(component, entity)
            elif isinstance(component, Component):
                holder = _Holder(self, entity, kind.logs)
                watch(component, holder)
            kind.held[entity] = (component, holder)
            self._touch(entity, kind)
        for component in components:
            for hook in self._kinds[type(component)].on_add:
                if self.try_get(entity, type(component)) is component:
                    hook(entity, component)

    def _announce_removal(self, entity: int, kind: type, component: object) -> None:
        for hook in self._kinds[kind].on_remove:
            hook(entity, component)

    def _release(self, entity: int, component_type: type, *, despawned: bool) -> None:
        kind = self._kinds[component_type]
        component, holder = kind.held.pop(entity, (None, None))
        if isinstance(component, ColumnComponent):
            self._columns[type(component)].detach(component, despawned=despawned)
        elif holder and isinstance(component, Component):
            unwatch(component, holder)
        self._touch(entity, kind)

    def _touch(self, entity: int, kind: _Kind) -> None:
        self._version += 1
        kind.version += 1
        for log in kind.logs:
            log.mark(entity)

    def _link(self, entity: int, parent: int | None) -> None:
        if entity in self._parents:
            self._children.get(self._parents.pop(entity), {}).pop(entity, None)
        if parent is not None:
            self._parents[entity] = parent
            self._children.setdefault(parent, {})[entity] = None
        self._touch(entity, self._kinds[Hierarchy])

    def _forget(self, entity: int) -> None:
        if entity in self._parents:
            self._link(entity, None)
        for orphan in self._children.pop(entity, ()):
            self.despawn(orphan)
        self._names.pop(entity, None)

    def _check_depth(self, parent: int, levels_below: int) -> None:
        limits.HIERARCHY_DEPTH.check(1 + len(self.ancestors(parent)) + levels_below, self.describe(parent))

    def _matches(self, kinds: Kinds, without: Kinds) -> list[tuple[Any, ...]]:
        def search() -> list[tuple[Any, ...]]:
            found = self._store.match(kinds)
            return [
                (e, *parts)
                for e, parts in found
                if not without or self._entities[e].keys().isdisjoint(without)
            ]

        return self._cached("query", kinds, without, search)

    def _cached(self, purpose: str, kinds: Kinds, without: Kinds, compute: Callable[[], A]) -> A:
        key, version = (
            (purpose, kinds, without),
            sum(self._kinds[kind].version for kind in (*kinds, *without)),
        )
        if key not in self._cache or self._cache[key][0] != version:
            self._cache[key] = (version, compute())
        result: A = self._cache[key][1]
        return result

    def _reconcile(self) -> None:
        for component_type, kind in list(self._kinds.items()):
            for entity, (component, _) in list(kind.held.items()):
                if entity in kind.held and self.try_get(entity, component_type) is not component:
                    self._announce_removal(entity, component_type, component)
                    self._release(entity, component_type, despawned=entity not in self._entities)
        for entity in sorted({*self._names, *self._parents, *self._children} - self._entities.keys()):
            self._forget(entity)
        for entity, present in list(self._entities.items()):
            new = tuple(part for part in present.values() if entity not in self._kinds[type(part)].held)
            if new and entity in self._entities:
                complete = self._admit(new, present, partial(self.describe, entity))
                for companion in complete[len(new) :]:
                    self._store.add(entity, companion)
                self._adopt(entity, complete)

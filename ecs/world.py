"""Entities, their components and their hierarchy, with the resources and events that go with them."""

import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from numbers import Integral
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core import limits
from cubelet_core.arrays import Ints
from cubelet_core.collector import collector_paused
from cubelet_core.errors import EntityError, InvalidValueError
from cubelet_core.text import did_you_mean
from ecs import processors
from ecs.changes import ChangeLog
from ecs.columns import ColumnComponent
from ecs.component import Derived
from ecs.events import Events
from ecs.hierarchy import RelativeToParent
from ecs.hooks import Hooks
from ecs.queries import Query, check_kinds
from ecs.registry import ColumnValues, Kinds, Registry, describe
from ecs.store import ByKind
from ecs.table import Columns
from ecs.validation import column_values, validate

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")


class World:
    """A set of entities. Any number of worlds can live in one process; each serves one thread at a time.

    An entity is an integer that is not used again, unless a snapshot is restored. A despawned entity is not
    `alive`, `has` nothing and may be despawned again; anything else done with it raises `EntityError`.
    """

    def __init__(self) -> None:
        self.events = Events()
        self._registry = registry = Registry(weakref.ref(self))
        self._entities, self._names, self._forest = registry.entities, registry.names, registry.forest
        self._hooks = Hooks(self._entities)
        self._queries: dict[tuple[Kinds, Kinds], Query] = {}
        self._resources: dict[type, Any] = {}
        self._dying: set[int] = set()

    # Entities

    def spawn(self, *components: object, name: str = "", parent: int | None = None) -> int:
        """A new entity. Add hooks run once it has all its components, its name and its parent."""
        self._catch_up()
        if parent is not None:
            self._check_depth(parent, 1)
        limits.ENTITIES.check(len(self._entities) + 1, "world")
        try:
            complete = validate(components)
        except InvalidValueError as error:
            raise InvalidValueError(f"{repr(name) if name else 'new entity'}: {error}") from None
        entity = self._registry.spawn(complete)
        if name:
            self._names[entity] = name
        if parent is not None:
            self._registry.link(entity, int(parent))
        if self._hooks.on_add:
            self._hooks.run(self._hooks.owe((entity,), complete))
        return entity

    def spawn_batch(
        self, count: int, /, *components: object, parent: int | None = None, **columns: ArrayLike
    ) -> Ints:
        """`count` new entities, each with its own copy of the components. Returns their ids as an array.

        A keyword fills the column of that name, such as a Transform's `position`, with a row for each
        entity or one value for all. Add hooks run once all the entities are there.
        """
        self._catch_up()
        if not isinstance(count, Integral) or count < 0:
            raise InvalidValueError(f"spawn_batch takes a number of entities first, not {count!r:.80}")
        if parent is not None:
            self._check_depth(parent, 1)
        limits.ENTITIES.check(len(self._entities) + count, "world")
        try:
            templates = validate(
                [copy(each) if isinstance(each, ColumnComponent) else each for each in components]
            )
            values = column_values(count, templates, columns)
        except InvalidValueError as error:
            raise InvalidValueError(f"new entities: {error}") from None
        entities = self._registry.reserve(count)
        with collector_paused():
            self._registry.insert_copies(entities, templates, values)
        for entity in entities if parent is not None else ():
            self._registry.link(entity, int(parent))
        self._hooks.run(self._hooks.owe(entities, templates))
        return np.array(entities, np.int64)

    def despawn(self, entity: int) -> None:
        """Remove an entity and its descendants, children first. Remove hooks still see it whole."""
        self._catch_up()
        if entity not in self._entities or entity in self._dying:
            _check_id(entity)
            return
        entity = int(entity)
        try:
            self._dying.add(entity)
            for child in self._forest.children(entity):
                if self._forest.parents.get(child) == entity:  # a hook may have moved it to safety
                    self.despawn(child)
            self._hooks.before_removal(entity, self._entities[entity])
        finally:
            self._dying.discard(entity)
        orphans = self._forest.children(entity)  # those that hooks gave it
        self._registry.despawn((entity,))
        for orphan in orphans:
            self.despawn(orphan)

    def despawn_batch(self, entities: Iterable[int]) -> None:
        """`despawn` each of the entities, at a fraction of the cost. Nothing happens if one is no id."""
        self._catch_up()
        if isinstance(entities, Integral | str):
            raise EntityError(f"despawn_batch takes a list or an array of entities, not {entities!r:.80}")
        given = entities.ravel().tolist() if isinstance(entities, np.ndarray) else list(entities)
        for entity in given:
            if type(entity) is not int:
                _check_id(entity)
        if self._hooks.watches_removals:
            for entity in given:
                self.despawn(entity)
            return
        doomed = dict.fromkeys(int(entity) for entity in given if entity in self._entities)
        family = list(doomed) if self._forest else []
        for entity in family:
            children = [child for child in self._forest.children(entity) if child not in doomed]
            doomed.update(dict.fromkeys(children))
            family += children
        self._registry.despawn(doomed)

    def alive(self, entity: int) -> bool:
        """Whether it was spawned and has not been despawned."""
        return entity in self._entities

    def entities(self) -> list[int]:
        """All entities, oldest first."""
        return list(self._entities)

    def name(self, entity: int) -> str:
        """The name that it was spawned with, which may be empty."""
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
        return describe(entity, self._names)

    # Components

    def add(self, entity: int, *components: object) -> None:
        """Give an entity components. One of a type that it has already replaces the old one."""
        self._catch_up()
        present, entity = self._components(entity), int(entity)  # an id from an array is a NumPy integer
        new = [part for part in components if part is None or present.get(type(part)) is not part]
        try:
            checked = validate(new, present)
        except InvalidValueError as error:
            raise InvalidValueError(f"{self.describe(entity)}: {error}") from None
        complete = {kind: part for kind, part in checked.items() if not self._hooks.is_removing(entity, kind)}
        self._hooks.before_removal(entity, complete)
        self._components(entity)  # a remove hook may have despawned it
        self._registry.add(entity, complete)
        self._hooks.run(self._hooks.owe((entity,), complete))

    def remove(self, entity: int, kind: type[A]) -> A:
        """Take a component from an entity, and return it."""
        self._catch_up()
        component, entity = self.get(entity, kind), int(entity)
        self._hooks.before_removal(entity, (kind,))
        if self.has(entity, kind):
            self._registry.remove(entity, kind)
        return component

    def get(self, entity: int, kind: type[A]) -> A:
        """The entity's component of exactly this class. Raises `EntityError` if it has none."""
        try:
            component: A = self._entities[entity][kind]
        except (KeyError, TypeError):
            self._components(entity)
            check_kinds((kind,))
            raise EntityError(f"{self.describe(entity)} has no {kind.__name__}") from None
        return component

    def try_get(self, entity: int, kind: type[A]) -> A | None:
        """The component, or None if the entity lacks it or is gone."""
        components = self._entities.get(entity)
        return components.get(kind) if components else None

    def has(self, entity: int, kind: type) -> bool:
        """Whether the entity is alive and has a component of exactly this class."""
        return kind in self._entities.get(entity, ())

    def components(self, entity: int) -> list[Any]:
        """All of an entity's components."""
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
        return iter(self._query(kinds, without))

    def columns(self, kind: type[ColumnComponent]) -> Columns:
        """The columns of every component of this type: `world.columns(Transform).position[:, 1] += 1`."""
        return self._registry.columns(kind)

    def rows(self, kind: type[ColumnComponent], *others: type, without: Kinds = ()) -> Ints:
        """The rows in `columns(kind)` of the entities that `query(kind, *others)` gives, in its order."""
        self._registry.columns(kind)
        return self._query((kind, *others), without).rows()

    # Noticing changes

    def on_add(self, kind: type[A], hook: Callable[[int, A], object]) -> None:
        """Call `hook(entity, component)` just after a component of this type is added.

        Hooks may change the world. Whatever they do, a component meets each add hook once and then each
        remove hook once, while its entity has it.
        """
        self._hooks.on_add[kind].append(hook)

    def on_remove(self, kind: type[A], hook: Callable[[int, A], object]) -> None:
        """Call `hook(entity, component)` just before one is removed, replaced or despawned.

        The removal wins over a hook that gives the entity this type again. A hook that raises stops it.
        """
        self._hooks.on_remove[kind].append(hook)

    def watch(self, *kinds: type) -> ChangeLog:
        """A log of additions, removals and field assignments. It starts with the entities there now.

        Writes to a `ColumnComponent` are not in it.
        """
        return self.track(*kinds)

    # Hierarchy

    def parent(self, entity: int) -> int | None:
        """The entity that it hangs under, or None for a root."""
        self._components(entity)
        return self._forest.parents.get(entity)

    def children(self, entity: int) -> list[int]:
        """The entities that hang directly under it."""
        self._components(entity)
        return self._forest.children(entity)

    def descendants(self, entity: int) -> list[int]:
        """Children, grandchildren and so on, each after its parent."""
        self._components(entity)
        return self._forest.descendants(entity)

    def ancestors(self, entity: int) -> list[int]:
        """The parent, its parent and so on."""
        self._components(entity)
        return self._forest.ancestors(entity)

    def set_parent(self, entity: int, parent: int | None, keep_world_pose: bool = False) -> None:
        """Hang an entity under `parent`, or make it a root.

        Its Transform stays as it is, and now counts from the new parent. With `keep_world_pose`, the
        Transform is changed so that the entity stays where it is in the world.
        """
        self._catch_up()
        components = self._components(entity).values()
        if parent is not None:
            if parent == entity or entity in self.ancestors(parent):
                raise InvalidValueError(f"{self.describe(entity)} would be its own ancestor")
            self._check_depth(parent, self._forest.levels(entity))
        if parent == (former := self.parent(entity)):
            return
        relative = [each for each in components if keep_world_pose and isinstance(each, RelativeToParent)]
        put_backs = [component.hold_in_world() for component in relative]
        self._registry.link(int(entity), None if parent is None else int(parent))
        try:
            for put_back in put_backs:
                put_back()
        except InvalidValueError:
            self._registry.link(int(entity), former)
            raise

    # Resources

    def set_resource(self, resource: object) -> None:
        """Keep one object of its type for the whole world."""
        self._resources[type(resource)] = resource

    def remove_resource(self, kind: type) -> None:
        """Nothing happens if there is none."""
        self._resources.pop(kind, None)

    def resource(self, kind: type[A]) -> A:
        """The world's object of this class. Raises `EntityError` if it has none."""
        try:
            resource: A = self._resources[kind]
        except KeyError:
            raise EntityError(f"the world has no {kind.__name__} resource") from None
        return resource

    def ensure_resource(self, kind: type[A], *arguments: object) -> A:
        """The resource, made from `arguments` if the world has none yet."""
        if kind not in self._resources:
            self._resources[kind] = kind(*arguments)
        return self.resource(kind)

    # For snapshots

    def next_id(self) -> int:
        return self._registry.store.next_id()

    def rewind(self, names: dict[int, str], next_id: int) -> None:
        """Bring back, empty, those of these entities that are gone. No others may be left."""
        self._registry.store.rewind(names, next_id)
        self._names.clear()
        self._names.update((entity, name) for entity, name in names.items() if name)

    def __deepcopy__(self, memo: object) -> "World":
        """A component that refers to its world goes on referring to it in a snapshot."""
        return self

    # For the engine's systems

    @property
    def table(self) -> Mapping[int, ByKind]:
        """Each entity's components by type, to read in loops over many entities."""
        return self._entities

    def track(self, *kinds: type, among: Kinds = ()) -> ChangeLog:
        """As `watch`, but other `kinds` come and go unnoticed on entities that have none of `among`."""
        self._catch_up()
        log = self._registry.subscribe(kinds, among, fields=True)
        self.mark_holders(log, *(among or kinds))
        return log

    def mark_holders(self, log: ChangeLog, *kinds: type) -> None:
        """Put every entity that has one of `kinds` in a log."""
        for kind in kinds:
            log.mark_all(self._registry.holders(kind))

    def reserve(self, count: int) -> list[int]:
        """Ids for `spawn_reserved`, for entities whose components refer to one another."""
        limits.ENTITIES.check(len(self._entities) + count, "world")
        return self._registry.reserve(count)

    def spawn_reserved(
        self, entities: Mapping[int, ByKind], names: Mapping[int, str], parents: Mapping[int, int]
    ) -> None:
        """Spawn entities whose components and depths have been checked. `run_hooks` must follow."""
        self._catch_up()
        self._registry.insert(entities)
        self._names.update(names)
        for entity, parent in parents.items():
            self._registry.link(entity, parent)
        for entity, kinds in entities.items() if self._hooks.on_add else ():
            self._hooks.owe((entity,), kinds)

    def add_shared(self, entities: Collection[int], component: Derived) -> None:
        """Give all the entities one immutable result of a system. It has no hooks."""
        self._registry.add_shared(entities, component)

    def add_rows(self, entities: list[int], kind: type[ColumnComponent], values: ColumnValues) -> Ints:
        """Give each of the entities a column component, and return the rows. `run_hooks` must follow."""
        with collector_paused():
            handles = self._registry.add_rows(entities, kind, values)
        self._hooks.owe(entities, (kind,))
        return np.array([handle.row for handle in handles], np.int64)

    def run_hooks(self) -> None:
        """Run the add hooks that `add_rows`, `spawn_reserved` or an interruption has left to be run."""
        self._catch_up()
        self._hooks.run_owed()

    @contextmanager
    def hook_errors_held(self) -> Iterator[None]:
        """For a change that must not stop half way. The first error of a hook is raised at its end."""
        outer, errors = self._hooks.held_errors, list[Exception]()
        try:
            self._hooks.held_errors = errors
            yield
        finally:
            self._hooks.held_errors = outer
        if errors:
            raise errors[0]

    def lend_to_esper(self, function: Callable[[], object]) -> None:
        """Run code that calls esper directly, on this world. Hooks and logs catch up when it returns.

        What it deleted is then despawned; remove hooks find an entity gone only after `immediate=True`.
        """
        self._catch_up()
        self._registry.index_all()
        store = self._registry.store
        try:
            store.lend(function, self._registry.version)
        finally:
            try:
                self._catch_up()
            finally:
                self.despawn_batch(store.take_dead())

    # Helpers

    def _catch_up(self) -> None:
        """Before the world is changed or queried: take in esper's changes, and repair an interrupted one."""
        if self._entities.before or self._entities.deleted:
            processors.catch_up(self._registry, self._hooks, self.despawn)
        if self._registry.is_changing:
            self._registry.repair()

    def _query(self, kinds: Kinds, without: Kinds) -> Query:
        self._catch_up()
        try:
            return self._queries[kinds, without]
        except (KeyError, TypeError):
            query = Query(self._registry, kinds, without)
        return self._queries.setdefault((kinds, without), query)

    def _components(self, entity: int) -> ByKind:
        if entity not in self._entities:
            _check_id(entity)
            raise EntityError(f"entity {entity} does not exist; it may have been despawned")
        return self._entities[entity]

    def _check_depth(self, parent: int, levels_below: int) -> None:
        limits.HIERARCHY_DEPTH.check(1 + len(self.ancestors(parent)) + levels_below, self.describe(parent))


def _check_id(entity: object) -> None:
    if not isinstance(entity, Integral):
        hint = f"; find({entity!r:.80}) gives it" if isinstance(entity, str) else ""
        raise EntityError(f"an entity is a whole number, not {entity!r:.80}{hint}")

"""Entities, their components and their hierarchy, with the resources and events that go with them."""

from collections.abc import Callable, Iterator
from functools import partial
from numbers import Integral
from typing import Any, TypeVar, overload

from cubelet_core import limits
from cubelet_core.arrays import Ints
from cubelet_core.errors import EntityError, InvalidValueError
from cubelet_core.text import did_you_mean
from ecs.changes import ChangeLog, Hierarchy
from ecs.columns import ColumnComponent, Columns
from ecs.events import Events
from ecs.hierarchy import Forest
from ecs.ledger import ByKind, Ledger, admit, describe
from ecs.queries import Kinds, Queries, check_kinds
from ecs.store import Changes, Store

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
        self._store = Store()
        self._entities = self._store.entities
        self._names: dict[int, str] = {}
        self._ledger = Ledger(self._names)
        self._queries = Queries(self._store, self._ledger)
        self._forest = Forest()
        self._resources: dict[type, Any] = {}
        self._dying: set[int] = set()

    # Entities

    def spawn(self, *components: object, name: str = "", parent: int | None = None) -> int:
        """A new entity. Add hooks run once it has all its components, its name and its parent."""
        if parent is not None:
            self._check_depth(parent, 1)
        limits.ENTITIES.check(len(self._entities) + 1, "world")
        complete = admit(components, {}, lambda: repr(name) if name else "new entity")
        entity = self._store.create(complete.values())
        if name:
            self._names[entity] = name
        if parent is not None:
            self._link(entity, int(parent))
        self._ledger.adopt(entity, complete)
        return entity

    def despawn(self, entity: int) -> None:
        """Remove an entity and its descendants, children first. Remove hooks still see it whole."""
        if entity not in self._entities or entity in self._dying:
            _check_id(entity)
            return
        entity, present = int(entity), self._entities[entity]
        self._dying.add(entity)
        try:
            for child in self._forest.children(entity):
                if self._forest.parents.get(child) == entity:  # a hook may have moved it to safety
                    self.despawn(child)
            self._ledger.announce_removal(entity, present)
        finally:
            self._dying.remove(entity)
        for kind in present:
            self._ledger.release(entity, kind, despawned=True)
        self._store.delete(entity)
        self._forget(entity)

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
        present, entity = self._components(entity), int(entity)  # an id from an array is a NumPy integer
        new = [part for part in components if part is None or present.get(type(part)) is not part]
        admitted = admit(new, present, partial(self.describe, entity))
        accounts = self._ledger.accounts
        complete = {kind: part for kind, part in admitted.items() if entity not in accounts[kind].leaving}
        self._ledger.announce_removal(entity, complete)
        self._components(entity)  # a remove hook may have despawned it
        for kind, component in complete.items():
            if entity in accounts[kind].held:
                self._ledger.release(entity, kind, despawned=False)
            self._store.add(entity, component)
        self._ledger.adopt(entity, complete)

    def remove(self, entity: int, kind: type[A]) -> A:
        """Take a component from an entity, and return it."""
        component, entity = self.get(entity, kind), int(entity)
        self._ledger.announce_removal(entity, (kind,))
        if self.has(entity, kind):
            self._ledger.release(entity, kind, despawned=False)
            self._store.remove(entity, kind)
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
        return self._queries.iterate(kinds, without)

    def columns(self, kind: type[ColumnComponent]) -> Columns:
        """The columns of every component of this type: `world.columns(Transform).position[:, 1] += 1`."""
        return self._ledger.columns(kind)

    def rows(self, kind: type[ColumnComponent], *others: type, without: Kinds = ()) -> Ints:
        """The rows in `columns(kind)` of the entities that `query(kind, *others)` gives, in its order."""
        self._ledger.columns(kind)
        return self._queries.rows((kind, *others), without)

    # Noticing changes

    def on_add(self, kind: type[A], hook: Callable[[int, A], object]) -> None:
        """Call `hook(entity, component)` just after a component of this type is added.

        Hooks may change the world. Whatever they do, a component meets each add hook once and then each
        remove hook once, while its entity has it.
        """
        self._ledger.accounts[kind].on_add.append(hook)

    def on_remove(self, kind: type[A], hook: Callable[[int, A], object]) -> None:
        """Call `hook(entity, component)` just before one is removed, replaced or despawned.

        The removal wins over a hook that gives the entity this type again. A hook that raises stops it.
        """
        self._ledger.accounts[kind].on_remove.append(hook)

    def watch(self, *kinds: type) -> ChangeLog:
        """A log of additions, removals and field assignments. It starts with the entities there now.

        Writes to a `ColumnComponent` are not in it.
        """
        log = ChangeLog()
        self._ledger.logs.append(log)
        for kind in kinds:
            account = self._ledger.accounts[kind]
            account.logs.append(log)
            for entity in self._forest.parents if kind is Hierarchy else account.held:
                log.mark(entity)
        return log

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

    def set_parent(self, entity: int, parent: int | None) -> None:
        """Hang an entity under `parent`, or make it a root. Its components stay as they are."""
        self._components(entity)
        if parent is not None:
            if parent == entity or entity in self.ancestors(parent):
                raise InvalidValueError(f"{self.describe(entity)} would be its own ancestor")
            self._check_depth(parent, self._forest.levels(entity))
        if parent != self.parent(entity):
            self._link(int(entity), None if parent is None else int(parent))

    # Resources

    def set_resource(self, resource: object) -> None:
        """Keep one object of its type for the whole world."""
        self._resources[type(resource)] = resource

    def remove_resource(self, kind: type) -> None:
        """Nothing happens if there is none."""
        self._resources.pop(kind, None)

    def resource(self, kind: type[A]) -> A:
        """The world's object of this class. Raises `EntityError` if it has none."""
        if kind not in self._resources:
            raise EntityError(f"the world has no {kind.__name__} resource")
        resource: A = self._resources[kind]
        return resource

    def ensure_resource(self, kind: type[A], *arguments: object) -> A:
        """The resource, made from `arguments` if the world has none yet."""
        if kind not in self._resources:
            self._resources[kind] = kind(*arguments)
        return self.resource(kind)

    # For snapshots

    def next_id(self) -> int:
        return self._store.next_id()

    def rewind(self, names: dict[int, str], next_id: int) -> None:
        """Bring back, empty, those of these entities that are gone. No others may be left."""
        self._store.rewind(names, next_id)
        self._names.clear()
        self._names.update((entity, name) for entity, name in names.items() if name)

    def __deepcopy__(self, memo: object) -> "World":
        """A component that refers to its world goes on referring to it in a snapshot."""
        return self

    # esper's own functions

    def lend_to_esper(self, function: Callable[[], object]) -> None:
        """Run code that calls esper directly, on this world. Hooks and logs catch up when it returns.

        What it deleted is then despawned; remove hooks find an entity gone only after `immediate=True`.
        """
        self._store.lend(function, self._catch_up)

    def _catch_up(self, changes: Changes) -> None:
        try:
            if changes.any:
                self._queries.clear()
                self._ledger.release_missing(self._entities)
                known = self._names.keys() | self._forest.linked()
                gone = sorted(known if changes.restarted else known - self._entities.keys())
                for entity in gone if changes.restarted else ():
                    self._link(
                        entity, None
                    )  # the id may be a stranger's now, who must not go with the parent
                for entity in gone:
                    self._forget(entity)
                self._ledger.adopt_strays(self._store)
        finally:
            for entity in changes.doomed:
                self.despawn(entity)

    # Helpers

    def _components(self, entity: int) -> ByKind:
        if entity not in self._entities:
            _check_id(entity)
            raise EntityError(f"entity {entity} does not exist; it may have been despawned")
        return self._entities[entity]

    def _link(self, entity: int, parent: int | None) -> None:
        self._forest.link(entity, parent)
        self._ledger.touch(entity, Hierarchy)

    def _forget(self, entity: int) -> None:
        if entity in self._forest.parents:
            self._link(entity, None)
        self._names.pop(entity, None)
        for log in self._ledger.logs:
            log.note_despawn(entity)
        orphans = self._forest.children(entity)
        for orphan in orphans:
            self._link(orphan, None)
        for orphan in orphans:
            self.despawn(orphan)

    def _check_depth(self, parent: int, levels_below: int) -> None:
        limits.HIERARCHY_DEPTH.check(1 + len(self.ancestors(parent)) + levels_below, self.describe(parent))


def _check_id(entity: object) -> None:
    if not isinstance(entity, Integral):
        hint = f"; find({entity!r:.80}) gives it" if isinstance(entity, str) else ""
        raise EntityError(f"an entity is a whole number, not {entity!r:.80}{hint}")

"""A copy of a world's entities, and the way back to it."""

from copy import deepcopy
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import astuple

from cubelet_core.errors import InvalidValueError
from ecs.columns import ColumnComponent
from ecs.component import Component, Derived
from ecs.table import mark_written, untracked
from ecs.world import World

_IMMUTABLE = frozenset((bool, int, float, str, type(None)))


class Restored:
    """An event: the world has gone back to a snapshot. A system with a memory of its own should drop it."""


class _Entity(NamedTuple):
    name: str
    parent: int | None
    components: dict[type, Any]  # a copy of each; for a `ColumnComponent`, its index in the `_Rows`


class _Rows:
    """The values of all components of one `ColumnComponent` type."""

    def __init__(self, world: World, kind: type[ColumnComponent], entities: list[int]) -> None:
        columns, table = world.columns(kind), world.table
        rows = np.array([table[entity][kind].row for entity in entities], np.int64)
        self._kind, self._entities = kind, entities
        self._values = {
            name: untracked(columns, name)[rows]
            for name, column in kind.columns.items()
            if not column.derived
        }

    def component(self, index: int) -> ColumnComponent:
        return self._kind(**{name: values[index].tolist() for name, values in self._values.items()})

    def restore(self, world: World) -> None:
        """Write to those that their entities have."""
        kind, columns, table = self._kind, world.columns(self._kind), world.table
        found = [handle.row if (handle := table[entity].get(kind)) else -1 for entity in self._entities]
        rows = np.array(found, np.int64)
        kept = rows >= 0 if -1 in found else slice(None)
        mark_written(columns, rows := rows[kept])
        for name, values in self._values.items():
            untracked(columns, name)[rows] = values[kept]


class EntitySnapshot:
    """Every entity with its id, name, parent and components, except the `Derived` ones."""

    def __init__(self, world: World) -> None:
        self._next_id = world.next_id()
        self._entities: dict[int, _Entity] = {}
        holders: dict[type[ColumnComponent], list[int]] = {}
        for entity in world.entities():
            components: dict[type, Any] = {}
            for kind, part in world.table[entity].items():
                if isinstance(part, Derived):
                    continue
                if isinstance(part, ColumnComponent):
                    components[kind] = len(holders.setdefault(kind, []))
                    holders[kind].append(entity)
                else:
                    components[kind] = copy_of(part)
            self._entities[entity] = _Entity(world.name(entity), world.parent(entity), components)
        self._rows: dict[type, _Rows] = {kind: _Rows(world, kind, each) for kind, each in holders.items()}

    def restore(self, world: World) -> None:
        """Only what differs is touched, and a component that is still there is changed in place."""
        self._restore_hierarchy(world)
        for rows in self._rows.values():
            rows.restore(world)
        for entity, saved in self._entities.items():
            _remove_others(world, entity, saved)
            present, new = world.table[entity], []
            for kind, part in saved.components.items():
                if kind in self._rows:
                    if kind not in present:
                        new.append(self._rows[kind].component(part))
                elif not overwrite(present.get(kind), part):
                    new.append(deepcopy(part))
            if new:
                world.add(entity, *new)
                _remove_others(world, entity, saved)  # a required component may have been removed

    def _restore_hierarchy(self, world: World) -> None:
        wanted, table = self._entities, world.table
        for entity, saved in wanted.items():
            if entity in table and world.parent(entity) != saved.parent:
                world.set_parent(entity, None)  # so that it neither goes with a newcomer nor closes a cycle
        for entity in [entity for entity in table if entity not in wanted]:
            world.despawn(entity)
        world.rewind({entity: saved.name for entity, saved in wanted.items()}, self._next_id)
        for entity, saved in wanted.items():
            if saved.parent is not None and world.parent(entity) != saved.parent:
                world.set_parent(entity, saved.parent)


def _remove_others(world: World, entity: int, saved: _Entity) -> None:
    for kind in [kind for kind in world.table[entity] if kind not in saved.components]:
        if not issubclass(kind, Derived) and world.has(entity, kind):
            world.remove(entity, kind)


def copy_of(state: Any) -> Any:
    try:
        return deepcopy(state)
    except TypeError as error:
        raise InvalidValueError(f"a {type(state).__name__} cannot be in a snapshot: {error}") from None


def overwrite(target: Any, saved: Any) -> bool:
    """Give `target` a copy of what `saved` holds. False if it cannot be changed in place."""
    kind: type = type(target)
    if _is_changeable_component(kind):
        if not _same(present := astuple(target), wanted := astuple(saved)):
            for name, now, then in zip(target.__struct_fields__, present, wanted, strict=True):
                if not _same(now, then):
                    setattr(target, name, deepcopy(then))
    elif hasattr(target, "__dict__") and _is_plain(kind):
        memo: dict[int, Any] = {}  # so that two fields which share an object still do
        target.__dict__ = {
            name: value if type(value) in _IMMUTABLE else deepcopy(value, memo)
            for name, value in vars(saved).items()
        }
    else:
        return False
    return True


def _same(first: Any, second: Any) -> bool:
    try:
        return first is second or (first == second) is True
    except ValueError:  # there are arrays in them
        return False


@lru_cache(256)
def _is_changeable_component(kind: type) -> bool:
    """`__struct_config__` makes a new object each time that it is read."""
    return issubclass(kind, Component) and not kind.__struct_config__.frozen


@lru_cache(256)
def _is_plain(target: type) -> bool:
    """Whether an instance's `__dict__` is all that it holds, and may be assigned to."""
    *own, _ = target.__mro__
    special = [vars(kind).get("__slots__") or vars(kind).get("__setattr__") for kind in own]
    return not any(special) and all(kind.__module__ != "builtins" for kind in own)

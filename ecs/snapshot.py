"""A copy of a world's entities, and the way back to it."""

from copy import deepcopy
from typing import Any, NamedTuple

from msgspec.structs import astuple

from cubelet_core.errors import InvalidValueError
from ecs.columns import ColumnComponent
from ecs.component import Component, Derived
from ecs.world import World


class Restored:
    """An event: the world has gone back to a snapshot. A system with a memory of its own should drop it."""


class _Entity(NamedTuple):
    name: str
    parent: int | None
    components: dict[type, Any]


class EntitySnapshot:
    """Every entity with its id, name, parent and components, except the `Derived` ones."""

    def __init__(self, world: World) -> None:
        self._next_id = world.next_id()
        self._entities = {
            entity: _Entity(world.name(entity), world.parent(entity), _copies(world, entity))
            for entity in world.entities()
        }

    def restore(self, world: World) -> None:
        """Only what differs is touched, and a component that is still there is changed in place."""
        for entity in world.entities():
            if entity in self._entities and world.parent(entity) != self._entities[entity].parent:
                world.set_parent(entity, None)  # so that it neither goes with a newcomer nor closes a cycle
        for entity in world.entities():
            if entity not in self._entities:
                world.despawn(entity)
        world.rewind({entity: saved.name for entity, saved in self._entities.items()}, self._next_id)
        for entity, saved in self._entities.items():
            if world.parent(entity) != saved.parent:
                world.set_parent(entity, saved.parent)
        for entity, saved in self._entities.items():
            present = {type(component): component for component in world.components(entity)}
            _remove_others(world, entity, saved)
            new = [part for kind, part in saved.components.items() if not overwrite(present.get(kind), part)]
            if new:
                world.add(entity, *deepcopy(new))
                _remove_others(world, entity, saved)  # a required component may have been removed


def _remove_others(world: World, entity: int, saved: _Entity) -> None:
    for kind in map(type, world.components(entity)):
        if kind not in saved.components and not issubclass(kind, Derived) and world.has(entity, kind):
            world.remove(entity, kind)


def _copies(world: World, entity: int) -> dict[type, Any]:
    return {type(part): copy_of(part) for part in world.components(entity) if not isinstance(part, Derived)}


def copy_of(state: Any) -> Any:
    try:
        return deepcopy(state)
    except TypeError as error:
        raise InvalidValueError(f"a {type(state).__name__} cannot be in a snapshot: {error}") from None


def overwrite(target: Any, saved: Any) -> bool:
    """Give `target` a copy of what `saved` holds. False if it cannot be changed in place."""
    if isinstance(target, ColumnComponent):
        for column in target.columns.values():
            if not column.derived:
                column._copy(saved, target)
    elif isinstance(target, Component) and not target.__struct_config__.frozen:
        if not _same(present := astuple(target), wanted := astuple(saved)):
            for name, now, then in zip(target.__struct_fields__, present, wanted, strict=True):
                if not _same(now, then):
                    setattr(target, name, deepcopy(then))
    elif hasattr(target, "__dict__") and _is_plain(target):
        target.__dict__ = deepcopy(saved.__dict__)
    else:
        return False
    return True


def _same(first: Any, second: Any) -> bool:
    try:
        return first is second or (first == second) is True
    except ValueError:  # there are arrays in them
        return False


def _is_plain(target: object) -> bool:
    """Whether its `__dict__` is all that it holds, and may be assigned to."""
    *own, _ = type(target).__mro__
    special = [vars(kind).get("__slots__") or vars(kind).get("__setattr__") for kind in own]
    return not any(special) and all(kind.__module__ != "builtins" for kind in own)

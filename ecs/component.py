"""Components that check their values and notice assignments."""

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar, Protocol, get_args

import msgspec
import numpy as np

from cubelet_core.errors import InvalidValueError


class Watcher(Protocol):
    """Whoever holds a component and must hear of changes to it."""

    def changed(self, field: str) -> None: ...

    def describe(self) -> str: ...


class Derived:
    """A base for components that a system works out from others. Snapshots leave them out."""

    __slots__ = ()


class Component(msgspec.Struct, dict=True, rename="camel"):
    """A base for components whose annotated fields are checked, and whose changes systems can watch.

    A value is checked against its annotation when it is assigned, and when the component is added to
    a world. Lists, arrays and paths become what the annotation says, so declare sequences as tuples: then
    no change can go unnoticed. A field may hold other `Component`s, whose changes count as the field's.
    Any other class can be a component too, without these services.
    """

    requires: ClassVar[tuple[type, ...]] = ()
    """Components that the world adds, with their defaults, to an entity that lacks them."""

    def __setattr__(self, name: str, value: object) -> None:
        fields = _fields(type(self))
        if name not in fields:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}; it has {', '.join(fields)}")
        watchers = self.__dict__.get("watchers", {})
        value = _checked(self, name, value, next(iter(watchers), (None,))[0])
        old = getattr(self, name)
        super().__setattr__(name, value)
        for (watcher, outer_field), ways in list(watchers.items()):
            _count_ways(old, watcher, outer_field or name, -ways)
            _count_ways(value, watcher, outer_field or name, ways)
            watcher.changed(outer_field or name)


_HOLDERS = (Component, tuple)


def check(component: Component, watcher: Watcher | None = None) -> None:
    """Check and normalise every field, as an assignment would."""
    for name, field in _fields(type(component)).items():
        value = getattr(component, name)
        if value is not field.default:
            msgspec.structs.force_setattr(component, name, _checked(component, name, value, watcher))


def watch(component: Component, watcher: Watcher) -> None:
    """Report assignments to `watcher`, those in nested components too."""
    _count_ways(component, watcher, "", 1)


def unwatch(component: Component, watcher: Watcher) -> None:
    _count_ways(component, watcher, "", -1)


def _count_ways(value: object, watcher: Watcher, outer_field: str, more: int) -> None:
    """One component can be nested in several places, and is watched until it has left them all."""
    for component in _components_in(value):
        watchers = component.__dict__.setdefault("watchers", {})
        watchers[watcher, outer_field] = ways = watchers.get((watcher, outer_field), 0) + more
        if ways <= 0:
            del watchers[watcher, outer_field]
        for name, inner in zip(component.__struct_fields__, msgspec.structs.astuple(component), strict=True):
            if isinstance(inner, _HOLDERS):
                _count_ways(inner, watcher, outer_field or name, more)


def _components_in(value: object) -> Iterator[Component]:
    if isinstance(value, Component):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            if isinstance(item, _HOLDERS):
                yield from _components_in(item)


@cache
def _fields(kind: type[Component]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.name: field for field in msgspec.structs.fields(kind)}


def _checked(component: Component, name: str, value: object, watcher: Watcher | None) -> Any:
    try:
        checked = _converted(value, annotation := _fields(type(component))[name].type)
    except msgspec.ValidationError as error:
        owner = f"{watcher.describe()}: " if watcher else ""
        raise InvalidValueError(
            f"{owner}{type(component).__name__}.{name} cannot be {value!r:.80}: {_cause(error, annotation)}"
        ) from None
    for inner in _components_in(checked):
        check(inner, watcher)
    return checked


def _cause(error: msgspec.ValidationError, annotation: Any) -> str:
    """msgspec's message, which speaks of JSON, in Python's terms."""
    cause = re.sub(r"`str` matching regex '\^#.*", 'a colour such as "#ff8800"', str(error))
    options = get_args(annotation) or (annotation,)
    if nested := [kind for kind in options if isinstance(kind, type) and issubclass(kind, Component)]:
        cause = re.sub(r"^Expected `object.*?`", f"Expected {nested[0].__name__}(...)", cause)
    return cause.replace("`array", "`tuple").replace("null`", "None`")


def _converted(value: object, annotation: Any) -> Any:
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError:
        return msgspec.convert(_plain(value), annotation)


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value

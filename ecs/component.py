"""Components that check their values and notice assignments."""

from functools import cache
from typing import Any, ClassVar, Protocol

import msgspec
import numpy as np

from cubelet_core.errors import InvalidValueError


class Watcher(Protocol):
    """Whoever holds a component and must hear of changes to it."""

    def changed(self, field: str) -> None: ...

    def describe(self) -> str: ...


class Component(msgspec.Struct, dict=True, rename="camel"):
    """A base for components whose annotated fields are checked, and whose changes systems can watch.

    A value is checked against its annotation when it is assigned, and when the component is added to
    a world. Lists and arrays become what the annotation says, so declare sequences as tuples: then no
    change can go unnoticed. A field may hold another `Component`, whose changes count as the field's.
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
        for watcher, outer_field in list(watchers):
            if isinstance(old, Component):
                unwatch(old, watcher, outer_field or name)
            if isinstance(value, Component):
                watch(value, watcher, outer_field or name)
            watcher.changed(outer_field or name)


def check(component: Component, watcher: Watcher | None = None) -> None:
    """Check and normalise every field, as an assignment would."""
    for name, field in _fields(type(component)).items():
        value = getattr(component, name)
        if value is not field.default:
            msgspec.Struct.__setattr__(component, name, _checked(component, name, value, watcher))


def watch(component: Component, watcher: Watcher, outer_field: str = "") -> None:
    """Report assignments to `watcher`, those in nested components too."""
    component.__dict__.setdefault("watchers", {})[watcher, outer_field] = None
    for name, value in _nested(component):
        watch(value, watcher, outer_field or name)


def unwatch(component: Component, watcher: Watcher, outer_field: str = "") -> None:
    component.__dict__.get("watchers", {}).pop((watcher, outer_field), None)
    for name, value in _nested(component):
        unwatch(value, watcher, outer_field or name)


def _nested(component: Component) -> list[tuple[str, Component]]:
    pairs = zip(component.__struct_fields__, msgspec.structs.astuple(component), strict=True)
    return [(name, value) for name, value in pairs if isinstance(value, Component)]


@cache
def _fields(kind: type[Component]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.name: field for field in msgspec.structs.fields(kind)}


def _checked(component: Component, name: str, value: object, watcher: Watcher | None) -> Any:
    try:
        checked = msgspec.convert(_without_numpy(value), _fields(type(component))[name].type)
    except msgspec.ValidationError as error:
        owner = f"{watcher.describe()}: " if watcher else ""
        raise InvalidValueError(
            f"{owner}{type(component).__name__}.{name} cannot be {value!r:.80}: {error}"
        ) from None
    for item in checked if isinstance(checked, tuple) else (checked,):
        if isinstance(item, Component):
            check(item, watcher)
    return checked


def _without_numpy(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_without_numpy(item) for item in value]
    return value

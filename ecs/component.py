"""Components that check their values and notice assignments."""

import operator
import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import deepcopy
from dataclasses import is_dataclass
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol, get_args, get_origin

import msgspec
import numpy as np

from cubelet_core.errors import InvalidValueError


class Observer(Hashable, Protocol):
    """Whoever holds components, each under a key, and must hear of assignments to them."""

    def changed(self, key: Any, field: str) -> None: ...

    def describe(self, key: Any) -> str: ...


class Derived:
    """A base for components that a system works out from others. Snapshots leave them out."""

    __slots__ = ()


class _Watch(NamedTuple):
    observer: Observer
    key: Hashable
    outer_field: str  # that of the outermost component, for a nested one


class _Observed:
    """Nearly every component has one holder, which costs two slots. A table lists any others."""

    __slots__ = ("_key", "_observer", "_watches")


class Component(msgspec.Struct, _Observed, dict=True, rename="camel"):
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
        if self.__struct_config__.frozen:
            raise AttributeError(f"{type(self).__name__} is frozen, so {name!r} cannot be assigned")
        watches = list(getattr(self, "_watches", {}).items())
        if observer := getattr(self, "_observer", None):
            watches.insert(0, (_Watch(observer, _get_key(self), ""), 1))
        value = _checked(self, name, value, watches[0][0] if watches else None)
        for (observer, key, outer_field), _ in watches:
            observer.changed(key, outer_field or name)
        old = getattr(self, name)
        msgspec.structs.force_setattr(self, name, value)
        if name in _nesting_fields(type(self)):
            for watch, count in watches:
                nested = watch._replace(outer_field=watch.outer_field or name)
                _count_watches(old, nested, -count)
                _count_watches(value, nested, count)


# `Component.__setattr__` takes only fields, so the slots are reached through their descriptors.
_set_observer, _set_watches = (vars(_Observed)[name].__set__ for name in ("_observer", "_watches"))
_get_key, _set_key = vars(_Observed)["_key"].__get__, vars(_Observed)["_key"].__set__


def check(component: Component, observer: Observer | None = None, key: Hashable = None) -> None:
    """Check and normalise every field, as an assignment would. Messages name the `observer`'s `key`."""
    values = msgspec.structs.astuple(component)
    if all(map(operator.is_, values, _defaults(type(component)))):
        return
    for field, value in zip(_fields(type(component)).values(), values, strict=True):
        if value is not field.default and (type(value) is not field.type or isinstance(value, Component)):
            checked = _checked(component, field.name, value, _Watch(observer, key, "") if observer else None)
            msgspec.structs.force_setattr(component, field.name, checked)


def watch(component: Component, observer: Observer, key: Hashable) -> None:
    """Report assignments to `observer`, those in nested components too."""
    if getattr(component, "_observer", None) is None:
        _set_key(component, key)
        _set_observer(component, observer)
        _count_nested(component, observer, key, 1)
    else:
        _count_watches(component, _Watch(observer, key, ""), 1)


def unwatch(component: Component, observer: Observer, key: Hashable) -> None:
    if getattr(component, "_observer", None) is observer and _get_key(component) == key:
        _set_observer(component, None)
        _count_nested(component, observer, key, -1)
    else:
        _count_watches(component, _Watch(observer, key, ""), -1)


def is_shared(component: Component) -> bool:
    """Whether it has more than one holder."""
    return bool(getattr(component, "_watches", None))


def assign_unchecked(components: Iterable[Component], name: str, values: Iterable[object]) -> None:
    """Assign to a field of each, several times as fast. The values must fit, and hold no components."""
    for component, value in zip(components, values, strict=True):
        if observer := getattr(component, "_observer", None):
            observer.changed(_get_key(component), name)
        for observer, key, outer_field in getattr(component, "_watches", ()):
            observer.changed(key, outer_field or name)
        msgspec.structs.force_setattr(component, name, value)


def watched_copies(component: Component, observer: Observer, keys: list[int]) -> list[Any]:
    """A copy for each key, which `observer` watches under it."""
    plain = _is_immutable(msgspec.structs.astuple(component))
    copy = component.__copy__ if plain else lambda: _copied(component)  # type: ignore[attr-defined]
    copies = [copy() for _ in keys]
    for each, key in zip(copies, keys, strict=True):
        if plain:
            _set_key(each, key)
            _set_observer(each, observer)
        else:
            watch(each, observer, key)
    return copies


def _copied(value: Any) -> Any:
    """As `deepcopy`, which is twenty times as slow on nested components."""
    if not isinstance(value, Component):
        return deepcopy(value)
    copy = value.__copy__()  # type: ignore[attr-defined]
    for name, inner in zip(value.__struct_fields__, msgspec.structs.astuple(value), strict=True):
        if not _is_immutable(inner):
            msgspec.structs.force_setattr(copy, name, _copied(inner))
    return copy


def _is_immutable(value: object) -> bool:
    if type(value) is tuple:
        return all(map(_is_immutable, value))
    return value is None or isinstance(value, int | float | str | bytes)


def _count_nested(component: Component, observer: Observer, key: Hashable, more: int) -> None:
    for name in _nesting_fields(type(component)):
        if (inner := getattr(component, name)) is not None:
            _count_watches(inner, _Watch(observer, key, name), more)


def _count_watches(value: object, watch: _Watch, more: int) -> None:
    """One component can be nested in several places, and is watched until it has left them all."""
    for component in _components_in(value):
        if (watches := getattr(component, "_watches", None)) is None:
            _set_watches(component, watches := {})
        watches[watch] = count = watches.get(watch, 0) + more
        if count <= 0:
            del watches[watch]
        for name in _nesting_fields(type(component)):
            nested = watch if watch.outer_field else watch._replace(outer_field=name)
            _count_watches(getattr(component, name), nested, more)


def _components_in(value: object) -> Iterator[Component]:
    if isinstance(value, Component):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            if isinstance(item, Component | tuple):
                yield from _components_in(item)


@cache
def _fields(kind: type[Component]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.name: field for field in msgspec.structs.fields(kind)}


@cache
def _converters(kind: type[Component], key: str = "convert") -> dict[str, Callable[[Any], Any]]:
    """By field: the function in its `Meta(extra={key: ...})`.

    "convert" takes all that is not text, in place of the check. "respell" takes what the check has refused,
    and its result is checked again.
    """
    return {
        name: convert
        for name, field in _fields(kind).items()
        for option in (field.type, *get_args(field.type))
        for meta in getattr(option, "__metadata__", ())
        if (convert := (getattr(meta, "extra", None) or {}).get(key))
    }


@cache
def _defaults(kind: type[Component]) -> tuple[object, ...]:
    return tuple(field.default for field in _fields(kind).values())


@cache
def _nesting_fields(kind: type[Component]) -> tuple[str, ...]:
    """The fields whose annotation allows a component in them."""
    return tuple(name for name, field in _fields(kind).items() if not _is_plain(field.type))


def _is_plain(annotation: Any) -> bool:
    if get_origin(annotation) is Literal:
        return True
    if get_origin(annotation) is Annotated:
        return _is_plain(annotation.__origin__)
    if arguments := get_args(annotation):
        return all(map(_is_plain, arguments))
    return annotation in (bool, int, float, str, bytes, type(None), ...)


def _checked(component: Component, name: str, value: object, watch: _Watch | None) -> Any:
    annotation, convert = _fields(type(component))[name].type, _converters(type(component)).get(name)
    try:
        if convert and not isinstance(value, str | os.PathLike | None):
            return convert(value)
        try:
            checked = _converted(value, annotation)
        except msgspec.ValidationError:
            if not (respell := _converters(type(component), "respell").get(name)):
                raise
            checked = _converted(respell(value), annotation)
    except ValueError as error:  # msgspec's ValidationError is one
        owner = f"{watch.observer.describe(watch.key)}: " if watch else ""
        shown = " ".join(f"{value!r:.80}".splitlines())
        raise InvalidValueError(
            f"{owner}{type(component).__name__}.{name} cannot be {shown}: {_cause(error, annotation)}"
        ) from None
    if name in _nesting_fields(type(component)):
        for inner in _components_in(checked):
            check(inner, watch and watch.observer, watch and watch.key)
    return checked


def _cause(error: ValueError, annotation: Any) -> str:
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
        if is_dataclass(annotation) and annotation in type(value).__mro__:  # msgspec takes no subclass
            return value
        return msgspec.convert(_plain(value), annotation)


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value

"""What a component class says about its fields. Reading, writing and the JSON Schema all go by this."""

import dataclasses
import inspect
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from components.transform import Transform
from components.values import Finite, Rotation, Vec3
from cubelet_core.errors import InvalidValueError
from ecs.columns import ColumnComponent

REQUIRED = inspect.Parameter.empty

_Declared = tuple[str, Any, Any]  # a name, its annotation and its default


class Field(NamedTuple):
    name: str
    key: str  # in a scene
    annotation: Any
    default: Any  # or REQUIRED
    marks: dict[str, Any]  # those of components.values; "nullable"; "coded" for text with a pattern
    choices: tuple[str, ...]
    nested: type | None  # the class of a value that has fields of its own
    sequence: type | None  # list or tuple, if it holds any number of nested values, entities or paths


def folded(word: str) -> str:
    """Spellings that differ only in letter case, underscores or hyphens mean the same."""
    return word.casefold().replace("_", "").replace("-", "")


@cache
def fields_of(kind: type) -> dict[str, Field]:
    """The fields of a Component, ColumnComponent, dataclass or class with a plain constructor, by key."""
    try:
        described = [_describe(*declared) for declared in _declared(kind)]
    except (NameError, TypeError, ValueError) as error:
        raise InvalidValueError(f"{kind.__name__} cannot be a scene component: {error}") from None
    return {field.key: field for field in described if "runtime" not in field.marks}


def _declared(kind: type) -> list[_Declared]:
    if kind is Transform:
        return [("position", Vec3, (0, 0, 0)), ("rotation", Rotation, (0, 0, 0)), ("scale", Vec3, (1, 1, 1))]
    if issubclass(kind, ColumnComponent):
        arrays = {name: column.default for name, column in kind.columns.items() if not column.derived}
        return [(name, _array_type(a.shape, a.dtype), _tuples(a.tolist())) for name, a in arrays.items()]
    if issubclass(kind, msgspec.Struct):
        return [(f.name, f.type, _default(f, msgspec.NODEFAULT)) for f in msgspec.structs.fields(kind)]
    if dataclasses.is_dataclass(kind):
        hints = get_type_hints(kind, include_extras=True)
        fields = [field for field in dataclasses.fields(kind) if field.init]
        return [(f.name, hints[f.name], _default(f, dataclasses.MISSING)) for f in fields]
    return [
        (parameter.name, Any if parameter.annotation is REQUIRED else parameter.annotation, parameter.default)
        for parameter in inspect.signature(kind, eval_str=True).parameters.values()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    ]


def _default(field: Any, missing: object) -> Any:
    if field.default_factory is not missing:
        return field.default_factory()
    return REQUIRED if field.default is missing else field.default


def _array_type(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    if shape == (3,) and dtype.kind == "f":
        return Vec3
    if shape:
        return tuple[(_array_type(shape[1:], dtype),) * shape[0]]  # type: ignore[misc]
    if dtype.kind in "iu":  # NumPy would wrap a number that does not fit
        least, most = np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1)
        return Annotated[int, msgspec.Meta(ge=least, le=most)]
    return bool if dtype.kind == "b" else Finite


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _describe(name: str, annotation: Any, default: Any) -> Field:
    core, marks = _unwrapped(annotation)
    origin, arguments = get_origin(core), get_args(core)
    choices = arguments if origin is Literal and all(isinstance(word, str) for word in arguments) else ()
    sequence = None
    if (origin is list and arguments) or (origin is tuple and arguments[1:] == (...,)):
        item, item_marks = _unwrapped(arguments[0])
        references = {mark: True for mark in ("entity", "path") if mark in item_marks}
        if references or _has_fields(item):
            core, marks, sequence = item, marks | references, origin
    first, *others = name.split("_")
    key = marks.get("key") or first + "".join(map(str.capitalize, others))
    return Field(
        name, key, annotation, default, marks, choices, core if _has_fields(core) else None, sequence
    )


def _has_fields(kind: Any) -> bool:
    return isinstance(kind, type) and (issubclass(kind, msgspec.Struct) or dataclasses.is_dataclass(kind))


def _unwrapped(annotation: Any) -> tuple[Any, dict[str, Any]]:
    """The type inside `Annotated` and `| None`, and the marks on the way to it."""
    if get_origin(annotation) is Annotated:
        core, marks = _unwrapped(annotation.__origin__)
        for meta in annotation.__metadata__:
            marks |= getattr(meta, "extra", None) or {}
            marks |= {"coded": True} if getattr(meta, "pattern", None) else {}
        return core, marks
    if get_origin(annotation) in (Union, UnionType) and NoneType in get_args(annotation):
        first, *others = (option for option in get_args(annotation) if option is not NoneType)
        core, marks = (annotation, {}) if others else _unwrapped(first)
        return core, marks | {"nullable": True}
    return annotation, {"nullable": True} if annotation is Any else {}

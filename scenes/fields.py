"""What a component class says about its fields. Reading, writing and the JSON Schema all go by this."""

import dataclasses
import inspect
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import msgspec

from components.transform import Transform
from components.values import Finite, Rotation, Vec3
from cubelet_core.errors import InvalidValueError
from ecs.columns import ColumnComponent

REQUIRED = inspect.Parameter.empty


class Field(NamedTuple):
    name: str
    key: str  # in a scene
    annotation: Any
    default: Any  # or REQUIRED
    marks: dict[str, Any]  # from components.values: "keys", "keyed", "path", "entity"
    choices: tuple[str, ...]
    nested: type | None  # the class of a value that has fields of its own
    repeated: bool  # it holds a sequence of `nested`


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
    return {field.key: field for field in described}


def _declared(kind: type) -> list[tuple[str, Any, Any]]:
    if kind is Transform:
        return [("position", Vec3, (0, 0, 0)), ("rotation", Rotation, (0, 0, 0)), ("scale", Vec3, (1, 1, 1))]
    if issubclass(kind, ColumnComponent):
        columns = {name: column.default for name, column in kind.columns.items() if not column.derived}
        return [
            (name, _array_type(d.shape, d.dtype.kind), _tuples(d.tolist())) for name, d in columns.items()
        ]
    if issubclass(kind, msgspec.Struct):
        return [
            (field.name, field.type, _default(field, msgspec.NODEFAULT))
            for field in msgspec.structs.fields(kind)
        ]
    if dataclasses.is_dataclass(kind):
        hints = get_type_hints(kind, include_extras=True)
        return [
            (f.name, hints[f.name], _default(f, dataclasses.MISSING))
            for f in dataclasses.fields(kind)
            if f.init
        ]
    parameters = inspect.signature(kind, eval_str=True).parameters.values()
    return [
        (parameter.name, Any if parameter.annotation is REQUIRED else parameter.annotation, parameter.default)
        for parameter in parameters
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    ]


def _default(field: Any, missing: object) -> Any:
    if field.default_factory is not missing:
        return field.default_factory()
    return REQUIRED if field.default is missing else field.default


def _array_type(shape: tuple[int, ...], kind: str) -> Any:
    if not shape:
        return {"b": bool, "i": int, "u": int}.get(kind, Finite)
    return Vec3 if (shape, kind) == ((3,), "f") else tuple[(_array_type(shape[1:], kind),) * shape[0]]  # type: ignore[misc]


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _describe(name: str, annotation: Any, default: Any) -> Field:
    marks: dict[str, Any] = {}
    core = _unwrapped(annotation, marks)
    choices = get_args(core) if get_origin(core) is Literal and isinstance(get_args(core)[0], str) else ()
    repeated = get_origin(core) is list or (get_origin(core) is tuple and get_args(core)[1:] == (...,))
    if repeated:
        core = get_args(core)[0]
    has_fields = isinstance(core, type) and (
        issubclass(core, msgspec.Struct) or dataclasses.is_dataclass(core)
    )
    first, *others = name.split("_")
    key = first + "".join(map(str.capitalize, others))
    return Field(name, key, annotation, default, marks, choices, core if has_fields else None, repeated)


def _unwrapped(annotation: Any, marks: dict[str, Any]) -> Any:
    """The type inside `Annotated` and `| None`; the marks on the way go into `marks`."""
    if get_origin(annotation) is Annotated:
        for meta in annotation.__metadata__:
            marks.update(getattr(meta, "extra", None) or {})
        return _unwrapped(annotation.__origin__, marks)
    if get_origin(annotation) in (Union, UnionType):
        options = [option for option in get_args(annotation) if option is not NoneType]
        if len(options) == 1:
            return _unwrapped(options[0], marks)
    return annotation

"""Finds the field that a track names, reads it as numbers, and writes it for many entities at once."""

import math
from collections.abc import Collection, Iterator
from copy import copy
from functools import cache
from typing import Any, Literal, NamedTuple, get_type_hints

import msgspec.inspect
import numpy as np

from components.material import DEFAULT_MATERIAL, Material, Materials
from components.meshes import MeshRenderer
from components.transform import Transform
from components.tween import TweenTrack, TweenValue
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry import rotations
from cubelet_core.geometry.color import bytes_from_hex
from cubelet_core.text import did_you_mean
from ecs.columns import ColumnComponent
from ecs.component import Component, assign_unchecked
from ecs.table import mark_written, untracked
from ecs.world import World

Form = Literal["number", "tuple", "color", "euler", "quaternion"]
_AXES = {name: axis for names in ("xyzw", "rgba") for axis, name in enumerate(names)}


class Target(NamedTuple):
    """Tracks with equal targets are written together."""

    kind: type
    path: tuple[str, ...]  # of attributes, from the component
    axis: int | None  # of a vector, if the others are to stay
    form: Form
    width: int  # of a row of values


class Binding(NamedTuple):
    target: Target
    start: list[float]
    end: list[float]
    found: TweenValue  # what stands for `start` in a scene


def bind(world: World, entity: int, track: TweenTrack, found: TweenValue | None) -> Binding:
    """`found` is what the field held when the track began, if it has. Raises `InvalidValueError`."""
    first, _, rest = track.field.partition(".")
    names = rest.split(".")
    kinds = {kind.__name__: kind for kind in world.table[entity]}
    kind = kinds[_spelled(first, kinds, "the entity has no component")]
    if kind is Transform and names[0] == "euler":  # the same field, which is read as angles below
        names[0] = "rotation"
    path, axis, owner, value = _follow(world, world.table[entity][kind], names)
    if value is None and track.start is None:
        raise InvalidValueError("the field is None, so the tween needs a start")
    is_rotation = kind is Transform and path == ("rotation",)
    if is_rotation and (axis is not None or np.shape(track.to) != (4,)):
        value = owner.euler
    whole = value = _plain(track.start if value is None else value)
    if axis is not None:
        if not isinstance(whole, tuple) or axis >= len(whole):
            raise InvalidValueError(f"{path[-1]} has no part {names[-1]!r}")
        value = whole[axis]
    begin = next(each for each in (track.start, found, value) if each is not None)
    form, start, end = _numbers(value, begin, track.to, may_widen=not isinstance(owner, ColumnComponent))
    if axis is not None and form != "number":
        raise InvalidValueError("a part of a vector takes one number")
    if form == "color" and len(start) > 3:  # a scene gives a tween's colours without alpha
        begin = "#" + bytes(map(int, start[:3])).hex()
    if is_rotation:
        if axis is not None:
            start, end = ([*whole[:axis], *part, *whole[axis + 1 :]] for part in (start, end))
        form, axis = "euler" if len(end) == 3 else "quaternion", None
        if form == "quaternion" and not (any(start) and any(end)):
            raise InvalidValueError("a quaternion cannot be all zeros")
    target = Target(kind, path, axis, form, len(end))
    if not isinstance(owner, ColumnComponent):
        _try_out(target, owner, (start, end))
    return Binding(target, start, end, begin)


def interpolate(target: Target, start: Floats, end: Floats, shares: Floats) -> Floats:
    along = shares[:, None]
    if target.form != "quaternion":
        return np.where((along == 1) | (start == end), end, start + (end - start) * along)
    start, end = rotations.normalized(start), rotations.normalized(end)
    cosines = (start * end).sum(axis=1, keepdims=True)
    angles = np.maximum(np.arccos(np.minimum(np.abs(cosines), 1)), 1e-9)
    mixed = start * np.sin((1 - along) * angles) + np.where(cosines < 0, -end, end) * np.sin(along * angles)
    return rotations.normalized(mixed / np.sin(angles))


def write(world: World, target: Target, entities: list[int], values: Floats) -> None:
    """Entities that have lost the component, or the field's owner, are passed over."""
    table, kind, name = world.table, target.kind, target.path[-1]
    owners = [table[entity].get(kind) for entity in entities]
    for step in target.path[:-1]:
        owners = [getattr(owner, step, None) for owner in owners]
    if not all(has := [owner is not None for owner in owners]):
        owners, values = [owner for owner in owners if owner is not None], values[has]
    if not owners:
        return
    if issubclass(kind, ColumnComponent):
        _write_column(world, target, kind, np.array([owner.row for owner in owners]), values)  # type: ignore[union-attr]
        return
    plain = _field_values(target, owners, values)
    if isinstance(owners[0], Component) and target.axis is None:
        assign_unchecked(owners, name, plain)  # type: ignore[arg-type]
    else:
        for owner, value in zip(owners, plain, strict=True):
            setattr(owner, name, value)


def _write_column(
    world: World, target: Target, kind: type[ColumnComponent], rows: Any, values: Floats
) -> None:
    columns = world.columns(kind)
    column = untracked(columns, target.path[0])
    values = rotations.quat_from_euler(values) if target.form == "euler" else values
    values = values if column.dtype.kind == "f" else np.rint(values)
    if kind.columns[target.path[0]].tracked:
        mark_written(columns, rows)
    if target.axis is None:
        column[rows] = values.reshape(len(rows), *column.shape[1:])
    else:
        column[rows, target.axis] = values[:, 0]


def _field_values(target: Target, owners: list[Any], values: Floats, *, clamp: bool = True) -> list[Any]:
    """An easing may overshoot, so the values are brought within the field's range."""
    if target.form == "color":
        digits, length = np.rint(values).clip(0, 255).astype(np.uint8).tobytes().hex(), 2 * target.width
        return ["#" + digits[start : start + length] for start in range(0, len(digits), length)]
    low, high, is_whole = _limits(type(owners[0]), target.path[-1])  # type: ignore[arg-type]
    values = values.clip(low, high) if clamp else values
    values = np.floor(values + 1e-9).astype(np.int64) if is_whole else values
    if target.form == "tuple":
        return list(map(tuple, values.tolist()))
    numbers: list[Any] = values[:, 0].tolist()
    if (axis := target.axis) is None:
        return numbers
    vectors = (np.atleast_1d(getattr(owner, target.path[-1])).tolist() for owner in owners)
    return [(*old[:axis], new, *old[axis + 1 :]) for old, new in zip(vectors, numbers, strict=True)]


def _follow(world: World, component: Any, names: list[str]) -> tuple[tuple[str, ...], int | None, Any, Any]:
    """The attributes' names, the axis if the last name is one, the field's owner and its value."""
    path: list[str] = []
    owner, value = None, component
    for index, given in enumerate(names):
        if path and index == len(names) - 1 and given in _AXES and not _fields(value):
            return tuple(path), _AXES[given], owner, value
        name = _spelled(given, _fields(value), f"{path[-1] if path else type(value).__name__} has no field")
        owner, value = value, getattr(value, name)
        path.append(name)
        if value is None and isinstance(owner, MeshRenderer) and name == "material":
            value = owner.material = Material()
        elif value is None and isinstance(owner, Material):
            inherited = world.ensure_resource(Materials).get(getattr(component, "material_id", ""))
            value = getattr(inherited, name, None)
            value = getattr(DEFAULT_MATERIAL, name) if value is None else value
    return tuple(path), None, owner, value


def _fields(value: object) -> list[str]:
    if isinstance(value, ColumnComponent):
        return [name for name, column in value.columns.items() if not column.derived]
    if isinstance(value, msgspec.Struct):
        return list(value.__struct_fields__)
    return [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]


def _spelled(given: str, known: Collection[str], complaint: str) -> str:
    """A scene spells fields in camelCase."""
    if given in known:
        return given
    wanted = given.replace("_", "").casefold()
    for name in known:
        if name.replace("_", "").casefold() == wanted:
            return name
    hint = did_you_mean(given, known) or (f"; it has {', '.join(known)}" if known else "")
    raise InvalidValueError(f"{complaint} {given!r}{hint}")


def _plain(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return tuple(value) if isinstance(value, list) else value


def _numbers(present: Any, *ends: Any, may_widen: bool) -> tuple[Form, list[float], list[float]]:
    if all(isinstance(each, str) for each in (present, *ends)):
        try:
            _, _, _, *alpha = bytes_from_hex(present)  # an interface's colour keeps its own
            start, end = ([*map(float, (*bytes_from_hex(each)[:3], *alpha))] for each in ends)
        except ValueError:
            raise InvalidValueError(f"the field holds {present!r:.40}, which is no colour") from None
        return "color", start, end
    rows = [each if isinstance(each, tuple) else (each,) for each in (present, *ends)]
    width = max(map(len, rows)) if may_widen else len(rows[0])
    if not all(len(row) in (1, width) and all(type(part) in (int, float) for part in row) for row in rows):
        raise InvalidValueError(f"the field holds {present!r:.40}, and cannot go to {ends[1]!r}")
    if not all(map(math.isfinite, rows[1])):
        raise InvalidValueError(f"it cannot start from {ends[0]!r}")
    start, end = ([float(part) for part in row] * (width // len(row)) for row in rows[1:])
    return "tuple" if any(isinstance(each, tuple) for each in (present, *ends)) else "number", start, end


def _try_out(target: Target, owner: object, ends: tuple[list[float], list[float]]) -> None:
    """On a copy, so that the values between need no check."""
    try:
        trial = copy(owner)
        for value in _field_values(target, [owner, owner], np.array(ends), clamp=False):
            setattr(trial, target.path[-1], value)
            if isinstance(getattr(trial, target.path[-1]), str) != isinstance(value, str):  # it was respelled
                wanted = "numbers" if isinstance(value, str) else 'a colour such as "#ff8800"'
                raise InvalidValueError(f"a tween of this field takes {wanted}")
    except (AttributeError, TypeError) as error:
        raise InvalidValueError(str(error)) from None


@cache
def _limits(kind: type, name: str) -> tuple[float, float, bool]:
    """The least and the most that a field's annotation allows, and whether it wants whole numbers."""
    try:
        types = list(
            _number_types(msgspec.inspect.type_info(get_type_hints(kind, include_extras=True)[name]))
        )
    except (KeyError, NameError, TypeError):  # a class of the user's need not say
        types = []
    lows = [each.ge if each.gt is None else math.nextafter(each.gt, math.inf) for each in types]
    highs = [each.le if each.lt is None else math.nextafter(each.lt, -math.inf) for each in types]
    return (
        min((-math.inf if low is None else low for low in lows), default=-math.inf),
        max((math.inf if high is None else high for high in highs), default=math.inf),
        bool(types) and all(isinstance(each, msgspec.inspect.IntType) for each in types),
    )


def _number_types(info: Any) -> Iterator[msgspec.inspect.FloatType | msgspec.inspect.IntType]:
    if isinstance(info, msgspec.inspect.FloatType | msgspec.inspect.IntType):
        yield info
    for attribute in ("type", "item_type", "types", "item_types"):
        inner = getattr(info, attribute, ())
        for each in inner if isinstance(inner, tuple) else (inner,):
            yield from _number_types(each)

"""Checks what is to be added to a world, before anything changes."""

from collections.abc import Collection, Container, Mapping
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Array
from cubelet_core.errors import InvalidValueError
from cubelet_core.text import did_you_mean
from ecs.columns import DETACHED, Column, ColumnComponent
from ecs.component import Component, check
from ecs.store import ByKind

# Any object could serve as a component, but these are never meant to.
_MISTAKES: dict[type, str] = {
    str: "; give a name as name=...",
    list: "; give each as an argument of its own, or unpack them with *",
    tuple: "; give each as an argument of its own, or unpack them with *",
    dict: "; give an instance of a class",
    type(None): "; a call may have returned nothing",
}


def validate(components: Collection[object], present: Container[type] = ()) -> ByKind:
    """The components by type, followed by those that they require and that are not `present`."""
    by_kind = {type(component): component for component in components}
    unchecked = list(components)
    for component in unchecked:
        if isinstance(component, Component):
            check(component)
            for kind in component.requires:
                if kind not in by_kind and kind not in present:
                    by_kind[kind] = kind()
                    unchecked.append(by_kind[kind])
        elif isinstance(component, ColumnComponent):
            if component.row != DETACHED:
                raise InvalidValueError(f"this {type(component).__name__} belongs to another entity")
        elif isinstance(component, type):
            raise InvalidValueError(f"give an instance, {component.__name__}(), not the class")
        elif (kind := type(component)) in _MISTAKES:
            raise InvalidValueError(f"a {kind.__name__} is not a component{_MISTAKES[kind]}")
    if len(by_kind) < len(unchecked):
        raise InvalidValueError("an entity holds one component of each type")
    return by_kind


def column_values(
    count: int, templates: ByKind, given: Mapping[str, ArrayLike]
) -> dict[type, dict[str, ArrayLike]]:
    """What to fill each column component's new rows with: the `given` columns, and else the template's."""
    handles = {kind: each for kind, each in templates.items() if isinstance(each, ColumnComponent)}
    values: dict[type, dict[str, ArrayLike]] = {kind: each.values() for kind, each in handles.items()}
    for name, array in given.items():
        owners = [kind for kind in values if name in values[kind]]
        if not owners:
            known = [column for columns in values.values() for column in columns]
            raise InvalidValueError(
                f"none of its components has a column {name!r}{did_you_mean(name, known)}"
            )
        if len(owners) > 1:
            raise InvalidValueError(
                f"both {owners[0].__name__} and {owners[1].__name__} have a column {name!r}"
            )
        values[owners[0]][name] = _rows(count, handles[owners[0]].columns[name], array)
    return values


def _rows(count: int, column: Column, given: ArrayLike) -> Array:
    """A row for each entity, or else one value for all of them."""
    shape, found = column.default.shape, "rows of unequal length"
    with suppress(TypeError, ValueError):
        values = np.asarray(given)
        found = f"an array of {values.dtype} with the shape {values.shape}"
        if values.size == count == 0:
            return column.default
        if values.dtype.kind in "biuf":
            is_rows = values.ndim == len(shape) + 1
            values = column.coerce_rows(values) if is_rows else np.asarray(column.coerce(values))
            if values.shape in ([(count, *shape)] if is_rows else [shape, ()]):
                return values
    raise InvalidValueError(f"{column.name} takes {count:,} rows of {column.wanted()}, not {found}")

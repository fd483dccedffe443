"""Checks what callers give, and brings it into one form."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.errors import InvalidValueError
from cubelet_core.voxel.coords import Cell, as_cell, as_integer

T = TypeVar("T")

_MAX_DISTANCE = 1e12  # cells; squares of this still add up without overflow


def expected(value: object, kind: type[T], name: str) -> T:
    if not isinstance(value, kind):
        raise InvalidValueError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def as_point(value: ArrayLike, name: str) -> tuple[float, ...]:
    try:
        point = np.asarray(value, np.float64)
        if point.shape == (3,) and (np.abs(point) <= _MAX_DISTANCE).all():
            return tuple(point.tolist())
    except (TypeError, ValueError, OverflowError):
        pass
    raise InvalidValueError(f"{name} must be three numbers within ±{_MAX_DISTANCE:g}, not {value!r}")


def flipped_axes(axes: str | Iterable[int]) -> tuple[int, ...]:
    named = [_as_axis(axis) for axis in axes]
    return tuple(axis for axis in range(3) if named.count(axis) % 2)


def quarter_turns(turns: int, axis: str | int) -> tuple[Cell, tuple[int, ...]]:
    """Turns as the axes to transpose a grid by, and those to flip afterwards."""
    turns, about = as_integer(turns, "quarter turns") % 4, _as_axis(axis)
    first, second = (about + 1) % 3, (about + 2) % 3  # a turn takes the first to the second
    order = [0, 1, 2]
    if turns % 2:
        order[first], order[second] = second, first
    return as_cell(order), ((), (first,), (first, second), (second,))[turns]


def _as_axis(axis: str | int) -> int:
    names = ("x", "y", "z", "X", "Y", "Z", 0, 1, 2)
    if axis not in names:
        raise InvalidValueError(f'an axis is "x", "y" or "z", not {axis!r}')
    return names.index(axis) % 3


def as_radius(radius: float) -> float:
    if not (isinstance(radius, int | float | np.number) and 0 <= radius <= _MAX_DISTANCE):
        raise InvalidValueError(f"a radius must be from 0 to {_MAX_DISTANCE:g}, not {radius!r}")
    return float(radius)

"""Components whose numbers live in NumPy columns, a row per entity, so that systems need no loop."""

from typing import Any, ClassVar, Self, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from cubelet_core.arrays import Array
from cubelet_core.errors import EntityError, InvalidValueError

DETACHED = -1  # the row of a handle that is in no world, and keeps its own values
DESPAWNED = -2


class Column:
    """A field of a `ColumnComponent`, with the shape of its `default`. One number fills all of it.

    A `derived` column is a system's output: it is not part of a scene, and not a constructor argument.
    """

    tracked: ClassVar[bool] = False
    """Whether `take_written` tells the rows of it that may have been written to."""

    def __init__(self, default: ArrayLike, dtype: DTypeLike = np.float64, *, derived: bool = False) -> None:
        self.default: Array = np.array(default, dtype)
        self.derived = derived
        self.name = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def coerce(self, value: ArrayLike) -> ArrayLike:
        """What to store for an assigned value. Subclasses accept other spellings here."""
        return value

    def coerce_rows(self, values: Array) -> Array:
        """The same for an array with a row for each of many entities."""
        return values

    def wanted(self) -> str:
        """What can be assigned, for messages."""
        return f"{self.default.size} numbers" if self.default.shape else "a number"

    @overload
    def __get__(self, handle: None, owner: type) -> Self: ...
    @overload
    def __get__(self, handle: "ColumnComponent", owner: type) -> Array: ...
    def __get__(self, handle: "ColumnComponent | None", owner: type) -> Self | Array:
        if handle is None:
            return self
        array, row = self._cell(handle)
        value: Array = array[row]
        return value

    def __set__(self, handle: "ColumnComponent", value: ArrayLike) -> None:
        array, row = self._cell(handle)
        self._store(handle, value, array, row)

    def _store(self, handle: "ColumnComponent", value: ArrayLike, array: Array, row: int) -> None:
        try:
            numbers = np.asarray(self.coerce(value))
            # Left to itself, NumPy would store None as NaN, read "12" as a number and repeat (1,).
            if numbers.dtype.kind not in "biuf" or numbers.shape not in (self.default.shape, ()):
                raise ValueError
            array[row] = numbers
        except (TypeError, ValueError, OverflowError):
            raise InvalidValueError(
                f"{type(handle).__name__}.{self.name} takes {self.wanted()}, not {value!r:.80}"
            ) from None

    def _cell(self, handle: "ColumnComponent") -> tuple[Array, int]:
        row, storage = handle.row, handle._storage
        if row >= 0:
            return storage._lend(self.name, row) if self.tracked else storage._arrays[self.name], row
        if row == DESPAWNED:
            raise EntityError(f"this {type(handle).__name__} belonged to an entity that was despawned")
        if self.name not in storage:
            storage[self.name] = self.default[None].copy()
        return storage[self.name], 0


class _Slotted(type):
    """Handles get no `__dict__`, so that assigning to a misspelt column raises instead of being lost."""

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> "_Slotted":
        return super().__new__(cls, name, bases, {"__slots__": ()} | body)


class ColumnComponent(metaclass=_Slotted):
    """A base for components made of `Column` fields. An instance is a handle on its entity's row.

    A field reads as a view of the row, so `handle.position[1] += 1` works. The handle stays right for
    as long as its entity lives; a view is good until another entity gets this type of component.
    """

    __slots__ = ("_storage", "row")
    columns: ClassVar[dict[str, Column]] = {}

    def __init_subclass__(cls) -> None:
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Column)}
        cls.columns = cls.columns | own

    def __init__(self, **values: ArrayLike) -> None:
        # In a world, its `Columns`. Outside one, a one-row array for each field that has been used.
        self._storage: Any = {}
        self.row = DETACHED
        for name, value in values.items():
            if name not in self.columns:
                raise TypeError(f"{type(self).__name__} has no column {name!r}")
            setattr(self, name, value)

    def values(self) -> dict[str, Any]:
        """The fields that are not derived, as plain numbers and lists."""
        return {
            name: getattr(self, name).tolist() for name, column in self.columns.items() if not column.derived
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle has the values, and belongs to no entity."""
        return _rebuild, (type(self), self.values())

    def __repr__(self) -> str:
        if self.row == DESPAWNED:
            return f"{type(self).__name__}(<despawned>)"
        return f"{type(self).__name__}({', '.join(f'{k}={v}' for k, v in self.values().items())})"


def _rebuild(kind: type[ColumnComponent], values: dict[str, Any]) -> ColumnComponent:
    return kind(**values)

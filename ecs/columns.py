"""Components whose numbers live in NumPy columns, a row per entity, so that systems need no loop."""

from typing import Any, ClassVar, Self, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from cubelet_core.arrays import Array, Ints
from cubelet_core.errors import EntityError, InvalidValueError

DETACHED = -1  # a handle that is in no world keeps its own values
_GONE = -2


class Column:
    """A field of a `ColumnComponent`, with the shape of its `default`. One number fills all of it.

    A `derived` column is a system's output: it is not part of a scene, and not a constructor argument.
    """

    def __init__(self, default: ArrayLike, dtype: DTypeLike = np.float64, *, derived: bool = False) -> None:
        self.default: Array = np.array(default, dtype)
        self.derived = derived
        self.name = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def coerce(self, value: ArrayLike) -> ArrayLike:
        """What to store for an assigned value. Subclasses accept other spellings here."""
        return value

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
        if handle.row >= 0:
            return handle._arrays[self.name], handle.row
        if handle.row == _GONE:
            raise EntityError(f"this {type(handle).__name__} belonged to an entity that was despawned")
        if self.name not in handle._arrays:
            handle._arrays[self.name] = self.default[None].copy()
        return handle._arrays[self.name], 0


class _Slotted(type):
    """Handles get no `__dict__`, so that assigning to a misspelt column raises instead of being lost."""

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> "_Slotted":
        return super().__new__(cls, name, bases, {"__slots__": ()} | body)


class ColumnComponent(metaclass=_Slotted):
    """A base for components made of `Column` fields. An instance is a handle on its entity's row.

    A field reads as a view of the row, so `handle.position[1] += 1` works. The handle stays right for
    as long as its entity lives; a view is good until another entity gets this type of component.
    """

    __slots__ = ("_arrays", "row")
    columns: ClassVar[dict[str, Column]] = {}

    def __init_subclass__(cls) -> None:
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Column)}
        cls.columns = cls.columns | own

    def __init__(self, **values: ArrayLike) -> None:
        self._arrays: dict[str, Array] = {}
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
        fields = (
            "<despawned>" if self.row == _GONE else ", ".join(f"{k}={v}" for k, v in self.values().items())
        )
        return f"{type(self).__name__}({fields})"


def _rebuild(kind: type[ColumnComponent], values: dict[str, Any]) -> ColumnComponent:
    return kind(**values)


class Columns:
    """All rows of one `ColumnComponent` type in one world. Each column is an attribute.

    An entity keeps its row for life. A despawned entity leaves a hole, which is -1 in `entities`,
    is harmless to write to, and is given to a later entity. Fetch a column afresh after a spawn.
    """

    def __init__(self, kind: type[ColumnComponent]) -> None:
        self._columns = kind.columns | {"entities": Column(-1, np.int64)}
        self._arrays = {
            name: column.default[None].repeat(16, axis=0) for name, column in self._columns.items()
        }
        self._free: list[int] = []
        self._count = 0

    def __len__(self) -> int:
        """The number of rows, holes included."""
        return self._count

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_") or name not in self._arrays:
            raise AttributeError(f"no column is called {name!r}")
        view = self.__dict__[name] = self._arrays[name][: self._count]  # kept until a row is appended
        return view

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            getattr(self, name)[...] = value  # NumPy skips the copy onto itself that `+=` ends with

    def attach(self, handle: ColumnComponent, entity: int) -> None:
        """Give `handle` a row, filled with its values. The row freed last is used first."""
        row = self._free.pop() if self._free else self._append_row()
        for name, column in self._columns.items():
            own = None if column.derived else handle._arrays.get(name)
            self._arrays[name][row] = column.default if own is None else own[0]
        self._arrays["entities"][row] = entity
        handle._arrays, handle.row = self._arrays, row

    def detach(self, handle: ColumnComponent, *, despawned: bool) -> None:
        """Free the row. The handle keeps its last values, unless its entity was despawned."""
        row = handle.row
        self._free.append(row)
        self._arrays["entities"][row] = -1
        handle._arrays = {} if despawned else {name: self._arrays[name][[row]] for name in handle.columns}
        handle.row = _GONE if despawned else DETACHED

    def _append_row(self) -> int:
        if self._count == len(self._arrays["entities"]):
            for name, array in self._arrays.items():
                self._arrays[name] = np.concatenate([array, np.zeros_like(array)])
        for name in self._arrays:
            self.__dict__.pop(name, None)
        self._count += 1
        return self._count - 1


def rows_of(handles: list[ColumnComponent]) -> Ints:
    rows = np.array([handle.row for handle in handles], np.int64)
    rows.flags.writeable = False
    return rows

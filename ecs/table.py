"""The arrays behind one type of `ColumnComponent` in one world."""

import mmap
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Array, Ints
from ecs.columns import DESPAWNED, DETACHED, Column, ColumnComponent

_BLOCK = 256  # spare rows that are given their defaults at once
_OWN_PAGES, _HUGE_PAGES = 1 << 17, 1 << 22  # bytes; the second is where NumPy asks for them too
_FEW_ROWS = 64  # with more written rows than this and a sixteenth of all, a scan is quicker than a list


class Columns:
    """All rows of one `ColumnComponent` type in one world. Each column is an attribute.

    An entity keeps its row for life. A despawned entity leaves a hole, which is -1 in `entities`,
    is harmless to write to, and is given to a later entity. Fetch a column afresh after a spawn.
    """

    def __init__(self, kind: type[ColumnComponent], world: Callable[[], Any]) -> None:
        self._kind, self._world = kind, world
        self._columns = kind.columns | {"entities": Column(-1, np.int64)}
        self._arrays = {
            name: column.default[None].repeat(16, axis=0) for name, column in self._columns.items()
        }
        self._views: dict[str, Array] = {}  # of the rows in use
        self._free: list[int] = []
        self._count = 0
        self._defaults_end = 0  # the spare rows before this one hold the defaults
        # A write through a view cannot be seen, so a row counts as written for as long as a view of it may
        # exist. Views are made of a lease: a second array over the same memory, which each keeps alive.
        self._is_tracked = any(column.tracked for column in self._columns.values())
        self._leases: dict[str, Array] = {}
        self._live_leases: dict[str, weakref.ref[Array]] = {}
        self._written: set[int] = set()
        self._all_written = False

    def __len__(self) -> int:
        """The number of rows, holes included."""
        return self._count

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_") or name not in self._arrays:
            raise AttributeError(f"no column is called {name!r}")
        if self._columns[name].tracked:
            self._all_written = True
            return self._lease(name)[: self._count]
        view = self.__dict__[name] = untracked(self, name)  # kept until a row is appended
        return view

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            getattr(self, name)[...] = value  # NumPy skips the copy onto itself that `+=` ends with

    def _lend(self, name: str, row: int) -> Array:
        """A tracked column, of which the caller may write to one row."""
        self._written.add(row)
        return self._leases[name] if name in self._leases else self._lease(name)

    def _lease(self, name: str) -> Array:
        lease = self._live_leases[name]() if name in self._live_leases else None
        if lease is None:
            lease = np.asarray(self._arrays[name].data)
            self._live_leases[name] = weakref.ref(lease)
        self._leases[name] = lease
        return lease

    def _attach(self, handle: ColumnComponent, entity: int) -> None:
        """Give `handle` a row, filled with its values. The row freed last is used first."""
        if self._free:
            self._fill(self._free.pop(), handle, entity)
            return
        row = self._append(1)
        if row >= self._defaults_end:
            for name, column in self._columns.items():
                self._arrays[name][row : row + _BLOCK] = column.default
            self._defaults_end = min(row + _BLOCK, len(self._arrays["entities"]))
        self._fill(row, handle, entity, has_defaults=True)

    def _fill(self, row: int, handle: ColumnComponent, entity: int, *, has_defaults: bool = False) -> None:
        arrays, own = self._arrays, handle._storage
        if self._is_tracked and not self._all_written:
            self._written.add(row)
            self._all_written = len(self._written) > _FEW_ROWS + self._count // 16
        for name, column in () if has_defaults else self._columns.items():
            arrays[name][row] = column.default
        for name, values in own.items():
            if not self._columns[name].derived:
                arrays[name][row] = values[0]
        arrays["entities"][row] = entity
        handle._storage, handle.row = self, row

    def _attach_many(self, entities: list[int], values: Mapping[str, ArrayLike]) -> list[ColumnComponent]:
        """New handles, on rows that have these `values` and otherwise the defaults."""
        kept = max(len(self._free) - len(entities), 0)
        rows = self._free[kept:][::-1]
        del self._free[kept:]
        first = self._append(len(entities) - len(rows))
        where = slice(first, self._count) if not rows else np.r_[rows, first : self._count]
        rows += range(first, self._count)
        if self._is_tracked and len(rows) > _FEW_ROWS + self._count // 16:
            self._all_written = True
        elif self._is_tracked:
            self._written.update(rows)
        for name, column in self._columns.items():
            self._arrays[name][where] = entities if name == "entities" else values.get(name, column.default)
        handles = list(map(object.__new__, repeat(self._kind, len(rows))))
        for handle, row in zip(handles, rows, strict=True):
            handle._storage, handle.row = self, row
        return handles

    def _detach(self, handle: ColumnComponent, *, despawned: bool) -> None:
        """Free the row. The handle keeps its last values, unless its entity was despawned."""
        row = handle.row
        own = None if despawned else self._copy_row(row)
        handle.row, handle._storage = DESPAWNED if despawned else DETACHED, own
        self._arrays["entities"][row] = -1
        self._free.append(row)

    def _copy_row(self, row: int) -> dict[str, Array]:
        return {name: self._arrays[name][[row]] for name in self._kind.columns}

    def _keep_only(self, rows: Mapping[int, int]) -> None:
        """Free every row but these, which have their entities. It repairs an interrupted change."""
        entities = self._arrays["entities"][: self._count]
        entities[:] = -1
        entities[list(rows)] = list(rows.values())
        self._free, self._all_written, self._defaults_end = np.flatnonzero(entities < 0).tolist(), True, 0
        self._drop_views()

    def _append(self, count: int) -> int:
        first, capacity = self._count, len(self._arrays["entities"])
        if first + count > capacity:
            capacity = max(first + count, capacity * 2)
            grown = {name: _allocate(capacity, old) for name, old in self._arrays.items()}
            for name, old in self._arrays.items():
                grown[name][:first] = old[:first]
            self._leases, self._live_leases, self._defaults_end, self._arrays = {}, {}, 0, grown
        if self._views:
            self._drop_views()
        self._count += count
        return first

    def _drop_views(self) -> None:
        for name in self._views:
            self.__dict__.pop(name, None)
        self._views.clear()


def _allocate(rows: int, like: Array) -> Array:
    """A large column gets pages of its own. On the heap, the copies that it outgrew would stay resident."""
    size = rows * like.strides[0]
    if size < _OWN_PAGES or like.dtype.hasobject:
        return np.zeros((rows, *like.shape[1:]), like.dtype)
    pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    if size >= _HUGE_PAGES and hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):  # the kernel may be built without them
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray((rows, *like.shape[1:]), like.dtype, pages)


# These are functions, since any attribute of `Columns` would hide a user's column of that name.


def untracked(columns: Columns, name: str) -> Array:
    """A column for a system to read, or to write to and then `mark_written`, without marking every row."""
    if name not in columns._views:
        columns._views[name] = columns._arrays[name][: columns._count]
    return columns._views[name]


def mark_written(columns: Columns, rows: Ints | None) -> None:
    """None stands for all."""
    if rows is None or len(rows) > _FEW_ROWS + columns._count // 16:
        columns._all_written = True
    else:
        columns._written.update(rows.tolist())


def is_written(columns: Columns) -> bool:
    return columns._all_written or bool(columns._written)


def take_written(columns: Columns) -> Ints | None:
    """The rows whose tracked columns may have changed since the last call. None stands for all."""
    written = columns._written
    is_all = columns._all_written or len(written) > _FEW_ROWS + columns._count // 16
    rows = None if is_all else np.fromiter(written, np.int64, len(written))
    columns._leases.clear()
    for lease in columns._live_leases.values():
        if lease() is not None:
            return rows
    columns._live_leases.clear()
    written.clear()
    if is_all:
        columns._all_written = False
    return rows


def world_of(handle: ColumnComponent) -> tuple[Any, int] | None:
    """The world and the entity that a handle belongs to, if any."""
    if handle.row < 0 or (world := handle._storage._world()) is None:
        return None
    return world, int(handle._storage._arrays["entities"][handle.row])

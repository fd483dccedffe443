"""What there is to draw. It persists between frames, and is patched when something changes."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Array
from cubelet_core.assets.model import Part, Surface
from cubelet_core.geometry.mesh import Mesh

T = TypeVar("T")

CASTS_SHADOW, RECEIVES_SHADOW, TINTED = 1, 2, 4
ITEM = np.dtype(
    [
        ("local_from_mesh", np.float64, (3, 4)),
        ("tint", np.float32, 3),
        ("row", np.int32),  # of the world matrix, in the array given with each render
        ("entity", np.int32),
        ("mesh", np.int32),  # a slot of `DrawList.meshes`, or -1 in an unused item
        ("surface", np.int32),
        ("flags", np.int32),
    ]
)


class Slots(Generic[T]):
    """Numbers the distinct values that are in use. A number is reused once nothing uses its value."""

    def __init__(self) -> None:
        self.values: list[T | None] = []
        self._slots: dict[T | None, int] = {}
        self._users: list[int] = []
        self._free: list[int] = []

    def acquire(self, value: T) -> int:
        slot = self._slots.get(value)
        if slot is None:
            if not self._free:
                self._free.append(len(self.values))
                self.values.append(None)
                self._users.append(0)
            slot = self._slots[value] = self._free.pop()
            self.values[slot] = value
        self._users[slot] += 1
        return slot

    def release(self, slot: int) -> None:
        self._users[slot] -= 1
        if not self._users[slot]:
            del self._slots[self.values[slot]]
            self.values[slot] = None
            self._free.append(slot)


class DrawList:
    """An item for each mesh instance. Items name a row of world matrices, so moving costs nothing here."""

    def __init__(self) -> None:
        self.meshes: Slots[Mesh] = Slots()
        self.surfaces: Slots[Surface] = Slots()
        self.version = 0
        self._items = np.zeros(0, ITEM)
        self._free: list[int] = []
        self._owned: dict[Hashable, list[tuple[list[int], int, int]]] = {}  # item numbers, mesh, surface
        self._triangles: dict[Hashable, int] = {}
        self._all_triangles = 0

    @property
    def items(self) -> Array:
        return self._items

    def put(
        self,
        key: Hashable,
        parts: Iterable[Part],
        row: int,
        entity: int,
        offset: tuple[float, float, float] = (0, 0, 0),
        flags: int = CASTS_SHADOW | RECEIVES_SHADOW,
    ) -> None:
        """Draw `parts`, moved by `offset` and then by world matrix `row`, in place of what `key` drew."""
        shown = [part for part in parts if len(part.model_from_mesh)]
        triangles = self._measure(key, shown)
        owned = [self._add(part, row, entity, offset, flags) for part in shown]
        self.drop(key)  # afterwards, so that what both use keeps its slot
        self._owned[key], self._triangles[key] = owned, triangles
        self._all_triangles += triangles
        self.version += 1

    def drop(self, key: Hashable) -> None:
        self._all_triangles -= self._triangles.pop(key, 0)
        for numbers, mesh, surface in self._owned.pop(key, ()):
            self._items["mesh"][numbers] = -1
            self._free.extend(reversed(numbers))
            self.meshes.release(mesh)
            self.surfaces.release(surface)
            self.version += 1

    def _measure(self, key: Hashable, parts: list[Part]) -> int:
        """The triangles, lines and points of `parts`. Raises `LimitError` if they do not fit in."""
        items, triangles = len(self._items) - len(self._free), 0
        for numbers, _, _ in self._owned.get(key, ()):
            items -= len(numbers)
        for part in parts:
            items += len(part.model_from_mesh)
            triangles += len(part.model_from_mesh) * len(part.mesh.indices)
        limits.DRAWN_MESHES.check(items, "the world")
        limits.DRAWN_TRIANGLES.check(
            self._all_triangles - self._triangles.get(key, 0) + triangles, "the world"
        )
        return triangles

    def _add(
        self, part: Part, row: int, entity: int, offset: tuple[float, float, float], flags: int
    ) -> tuple[list[int], int, int]:
        faceless = part.mesh.indices.shape[1] < 3 and part.mesh.normals is None  # no side to catch light
        surface = self.surfaces.acquire(replace(part.surface, unlit=True) if faceless else part.surface)
        mesh = self.meshes.acquire(part.mesh)
        matrices = part.model_from_mesh[:, :3].copy()
        if any(offset):
            matrices[:, :, 3] += offset
        numbers = self._allocate(len(matrices))
        self._items[numbers if len(numbers) > 1 else numbers[0]] = (
            matrices[0],
            1,
            row,
            entity,
            mesh,
            surface,
            flags,
        )
        if len(numbers) > 1:
            self._items["local_from_mesh"][numbers] = matrices
        if part.tints is not None:
            self._items["tint"][numbers] = part.tints
            self._items["flags"][numbers] |= TINTED
        return numbers, mesh, surface

    def _allocate(self, count: int) -> list[int]:
        if len(self._free) < count:
            size = len(self._items)
            more = np.zeros(max(count, size // 2, 16), ITEM)
            more["mesh"] = -1
            self._items = np.concatenate([self._items, more])
            self._free[:0] = range(len(self._items) - 1, size - 1, -1)
        numbers = self._free[: -count - 1 : -1]
        del self._free[-count:]
        return numbers

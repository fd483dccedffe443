"""What there is to draw. It persists between frames, and is patched when something changes."""

import itertools
import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core import limits
from cubelet_core.arrays import Array, Floats, Floats32, Ints, Ints32
from cubelet_core.assets.model import Part, Surface
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.raster.layouts import CASTS_SHADOW, HAS_LOD, RECEIVES_SHADOW, TINTED
from cubelet_core.raster.records import ITEM, PART
from cubelet_core.raster.sprites import Sprites
from cubelet_core.raster.view import View

T = TypeVar("T")
Distances = tuple[float, float]

ANY_DISTANCE: Distances = (0.0, math.inf)
FLAT_ITEM = np.dtype([*PART.descr, ("row", np.int32), ("entity", np.int32), ("pose", np.int32)])
# The list's own notes on a part. Of an entity's levels of detail, only the last counts to the limits.
_USE = np.dtype([("users", np.int64), ("primitives", np.int64), ("counts", np.bool_), ("tag", np.int32)])
_NO_POSE = (-1, -1, -1, -1)
_serials = itertools.count(1)


@dataclass(frozen=True, eq=False)
class PosedPart(Part):
    """A part that follows its item's pose. `offsets` are the layout's four `pose_` fields."""

    offsets: tuple[int, int, int, int] = _NO_POSE
    index: int = 0  # among its model's parts


def shadow_flags(casts: bool, receives: bool) -> int:
    return CASTS_SHADOW * casts | RECEIVES_SHADOW * receives


def lod_distances(positions: Floats, view: View) -> Floats:
    """The metres by which levels of detail are chosen, computed as the kernels do."""
    with np.errstate(over="ignore", invalid="ignore"):
        x, y, z = (positions - view.position).T
        distances: Floats = np.sqrt(x * x + y * y + z * z)
    return distances


class Slots(Generic[T]):
    """Numbers the distinct values that are in use. A number is reused once nothing uses its value."""

    def __init__(self) -> None:
        self.values: list[T | None] = []
        self._slots: dict[T | None, int] = {}
        self._users: list[int] = []
        self._free: list[int] = []

    def acquire(self, value: T, count: int) -> int:
        slot = self._slots.get(value)
        if slot is None:
            if not self._free:
                self._free.append(len(self.values))
                self.values.append(None)
                self._users.append(0)
            slot = self._slots[value] = self._free.pop()
            self.values[slot] = value
        self._users[slot] += count
        return slot

    def release(self, slot: int) -> None:
        self._users[slot] -= 1
        if not self._users[slot]:
            del self._slots[self.values[slot]]
            self.values[slot] = None
            self._free.append(slot)


class _Pool:
    """Parallel arrays of records, whose unused rows are filled again."""

    def __init__(self, *dtypes: np.dtype[np.void]) -> None:
        self.arrays = [np.zeros(0, dtype) for dtype in dtypes]
        self.count = 0  # rows, the unused among them
        self.free: list[int] = []

    def allocate(self, count: int) -> Ints:
        kept = max(len(self.free) - count, 0)
        reused, first = self.free[kept:], self.count
        del self.free[kept:]
        self.count += count - len(reused)
        if self.count > len(self.arrays[0]):
            for index, old in enumerate(self.arrays):
                self.arrays[index] = np.zeros(max(self.count, len(old) * 3 // 2, 16), old.dtype)
                self.arrays[index][:first] = old[:first]
        new = np.arange(first, self.count)
        return np.concatenate([reused, new]) if reused else new


class DrawList:
    """An item for each mesh instance of each entity. Entities that were added together share their parts.

    Items name a row of world matrices, so moving costs nothing here.
    """

    def __init__(self) -> None:
        self.version = 0
        self.poses: Floats32 = np.zeros(0, np.float32)
        """The poses that items refer to. Whoever owns them writes them between frames."""
        self.sprites: Sprites | None = None
        """Whoever owns them replaces them between frames. That does not change `version`."""
        self.clear()

    def clear(self) -> None:
        self.meshes: Slots[Mesh] = Slots()
        self.surfaces: Slots[Surface] = Slots()
        self._items, self._parts = _Pool(ITEM), _Pool(PART, _USE)
        self._keyed: dict[Hashable, Ints] = {}
        self._item_count = self._primitive_count = 0
        self.version += 1

    @property
    def items(self) -> Array:
        return self._items.arrays[0][: self._items.count]

    @property
    def parts(self) -> Array:
        return self._parts.arrays[0][: self._parts.count]

    def order(self) -> Ints32:
        """The numbers of the items in use, by entity, so that history does not decide ties in depth."""
        items = self.items
        used = np.flatnonzero(items["part"] >= 0)
        keys = (
            items["entity"][used].astype(np.int64) << 32
            | self.parts["serial"][items["part"][used]] & 0xFFFFFFFF
        )
        return np.asarray(used[keys.argsort(kind="stable")], np.int32)

    def add(
        self,
        parts: Iterable[Part],
        rows: ArrayLike,
        entities: Sequence[int],
        offset: tuple[float, float, float] = (0, 0, 0),
        flags: int = CASTS_SHADOW | RECEIVES_SHADOW,
        distances: Distances = ANY_DISTANCE,
        tag: int = 0,
        poses: ArrayLike = -1,
    ) -> Ints:
        """Draw `parts` for each entity, moved by `offset` and then by the world matrix in its row.

        Returns the items' numbers. Raises `LimitError`, and changes nothing, if they do not fit in.
        """
        shown = {index: part for index, part in enumerate(parts) if len(part.model_from_mesh)}
        copies = sum(len(part.model_from_mesh) for part in shown.values())
        if distances[1] == math.inf:
            primitives = sum(len(part.model_from_mesh) * len(part.mesh.indices) for part in shown.values())
            limits.DRAWN_MESHES.check(self._item_count + len(entities) * copies, "the world")
            limits.DRAWN_TRIANGLES.check(self._primitive_count + len(entities) * primitives, "the world")
            self._item_count += len(entities) * copies
            self._primitive_count += len(entities) * primitives
        part_numbers, start = self._parts.allocate(copies), 0
        flags |= HAS_LOD * (distances != ANY_DISTANCE)
        for index, part in shown.items():
            end = start + len(part.model_from_mesh)
            self._set_part(part_numbers[start:end], part, index, offset, flags, distances, len(entities), tag)
            start = end
        self.parts["serial"][part_numbers] = list(itertools.islice(_serials, copies))
        numbers = self._items.allocate(len(entities) * copies)
        items, grid = self.items, numbers.reshape(len(entities), copies).T
        items["row"][grid], items["entity"][grid], items["part"][grid.T] = rows, entities, part_numbers
        items["pose"][grid] = poses
        self.version += 1
        return numbers

    def remove(self, numbers: Ints) -> None:
        if not len(numbers):
            return
        parts, uses, part_numbers = self.parts, self._parts.arrays[1], self.items["part"][numbers]
        self.items["part"][numbers] = -1
        self._items.free += numbers.tolist()
        counted = part_numbers[uses["counts"][part_numbers]]
        self._item_count -= len(counted)
        self._primitive_count -= int(uses["primitives"][counted].sum())
        np.subtract.at(uses["users"], part_numbers, 1)
        unused = sorted(set(part_numbers[uses["users"][part_numbers] == 0].tolist()))
        for mesh, surface in zip(
            parts["mesh"][unused].tolist(), parts["surface"][unused].tolist(), strict=True
        ):
            self.meshes.release(mesh)
            self.surfaces.release(surface)
        parts["mesh"][unused] = -1
        self._parts.free += unused
        self.version += 1

    def remove_entities(self, entities: list[int]) -> None:
        if entities and self._items.count:
            items = self.items
            owned = (
                items["entity"] == entities[0] if len(entities) == 1 else np.isin(items["entity"], entities)
            )
            self.remove(np.flatnonzero(owned & (items["part"] >= 0)))

    def entities_tagged(self, tags: list[int]) -> list[int]:
        """Those that were added with one of the `tags`."""
        items = self.items[self.items["part"] >= 0]
        tagged = np.isin(self._parts.arrays[1]["tag"], tags)[items["part"]]
        entities: list[int] = np.unique(items["entity"][tagged]).tolist()
        return entities

    def put(
        self,
        key: Hashable,
        parts: Iterable[Part],
        row: int,
        entity: int,
        offset: tuple[float, float, float] = (0, 0, 0),
        flags: int = CASTS_SHADOW | RECEIVES_SHADOW,
    ) -> None:
        """As `add` for one entity, in place of what `key` drew."""
        self.drop(key)
        self._keyed[key] = self.add(parts, row, [entity], offset, flags)

    def drop(self, key: Hashable) -> None:
        if key in self._keyed:
            self.remove(self._keyed.pop(key))

    def _set_part(
        self,
        numbers: Ints,
        part: Part,
        index: int,
        offset: tuple[float, float, float],
        flags: int,
        distances: Distances,
        users: int,
        tag: int,
    ) -> None:
        faceless = part.mesh.indices.shape[1] < 3 and part.mesh.normals is None  # no side to catch light
        surface = self.surfaces.acquire(
            replace(part.surface, unlit=True) if faceless else part.surface, len(numbers)
        )
        mesh = self.meshes.acquire(part.mesh, len(numbers))
        matrices = part.model_from_mesh[:, :3].copy()
        if any(offset):
            matrices[:, :, 3] += offset
        parts, uses = self._parts.arrays
        where = numbers if len(numbers) > 1 else numbers[0]
        flags |= TINTED * (part.tints is not None)
        index, offsets = (part.index, part.offsets) if isinstance(part, PosedPart) else (index, _NO_POSE)
        parts[where] = matrices[0], distances, 0, 1, mesh, surface, flags, index, 0, *offsets
        uses[where] = users, len(part.mesh.indices), distances[1] == math.inf, tag
        if len(numbers) > 1:
            parts["local_from_mesh"][numbers] = matrices
        if part.tints is not None:
            parts["tint"][numbers] = part.tints


def flat_items(draws: DrawList) -> Array:
    """Each item with its part's fields. An unused one has the mesh -1."""
    items, flat = draws.items, np.zeros(len(draws.items), FLAT_ITEM)
    used = np.flatnonzero(items["part"] >= 0)
    flat["mesh"] = -1
    for name in PART.names or ():
        flat[name][used] = draws.parts[name][items["part"][used]]
    flat["row"], flat["entity"] = items["row"], items["entity"]
    flat["pose"] = np.where(items["part"] >= 0, items["pose"], -1)
    return flat

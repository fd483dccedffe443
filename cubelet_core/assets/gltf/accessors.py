"""Accessors as arrays with a row per element."""

from typing import Any

import numpy as np

from cubelet_core.arrays import Array, Floats
from cubelet_core.assets.gltf import codes
from cubelet_core.assets.gltf.buffers import Buffers
from cubelet_core.assets.gltf.document import Document


class Accessors:
    def __init__(self, document: Document, buffers: Buffers) -> None:
        self._document = document
        self._buffers = buffers
        self._arrays: dict[int, Array] = {}

    def read(self, index: int, widths: tuple[int, ...], place: str) -> Array:
        """The (count, width) values that `place` refers to, shared between callers.

        Normalised integers become floats; the rest keep their type.
        """
        accessor = self._document.item("accessors", index, place)
        if codes.WIDTHS.get(accessor.type) not in widths:
            wanted = " or ".join(name for name, width in codes.WIDTHS.items() if width in widths)
            raise self._document.error(place, f"accessors[{index}] must be {wanted}, not {accessor.type}")
        if index not in self._arrays:
            self._arrays[index] = self._decode(accessor, f"accessors[{index}]")
        return self._arrays[index]

    def declared_box(self, index: int) -> Floats | None:
        """The (2, 3) min and max that an accessor, once read, says that its values have."""
        accessor = self._document.gltf.accessors[index]
        if len(accessor.min) != 3 or len(accessor.max) != 3:
            return None
        component = codes.COMPONENT_TYPES.get(accessor.componentType, np.dtype(float))
        scale = np.iinfo(component).max if accessor.normalized and component.kind != "f" else 1
        return np.array([accessor.min, accessor.max], np.float64) / scale

    def _decode(self, accessor: Any, place: str) -> Array:
        component, width = self._component(accessor, place), codes.WIDTHS[accessor.type]
        count = self._count(accessor, place)
        self._document.budget.spend(count * width * 4, place)
        if accessor.bufferView is None:
            rows = np.zeros((count, width), component)
        else:
            rows = self._rows(accessor, count, width, component, place)
        if sparse := accessor.sparse:
            place += ".sparse"
            if sparse.indices is None or sparse.values is None:
                raise self._document.error(place, "needs indices and values")
            changed = self._count(sparse, place)
            self._document.budget.spend(changed * width * 4, place)
            where = self._rows(sparse.indices, changed, 1, self._component(sparse.indices, place), place)[
                :, 0
            ]
            if where.dtype.kind != "u" or (where >= count).any():
                raise self._document.error(place, f"indices must be unsigned integers below {count}")
            rows[where] = self._rows(sparse.values, changed, width, component, place)
        return from_normalized(rows, component) if accessor.normalized else rows

    def _rows(self, owner: Any, count: int, width: int, component: np.dtype[Any], place: str) -> Array:
        """A packed copy of the rows at `owner`'s offset in its buffer view."""
        data = self._buffers.view(owner.bufferView, place)
        row_size = width * component.itemsize
        stride = self._document.gltf.bufferViews[owner.bufferView].byteStride or row_size
        if not row_size <= stride < 1 << 31:
            raise self._document.error(place, f"elements of {row_size} bytes cannot be {stride} bytes apart")
        if count == 0:
            return np.zeros((0, width), component)
        start, end = owner.byteOffset, owner.byteOffset + (count - 1) * stride + row_size
        if start < 0 or end > len(data):
            cause = f"bytes {start} to {end} are outside the {len(data)} of bufferViews[{owner.bufferView}]"
            raise self._document.error(place, cause)
        return np.ndarray((count, width), component, data, start, (stride, component.itemsize)).copy()

    def _component(self, owner: Any, place: str) -> np.dtype[Any]:
        if owner.componentType not in codes.COMPONENT_TYPES:
            raise self._document.error(place, f"componentType {owner.componentType} is unknown")
        return codes.COMPONENT_TYPES[owner.componentType]

    def _count(self, owner: Any, place: str) -> int:
        if owner.count is None or owner.count < 0:
            raise self._document.error(place, "count is missing or negative")
        return int(owner.count)


def from_normalized(values: Array, component: np.dtype[Any]) -> Array:
    """`values` as fractions of the largest `component`, from -1 or 0 to 1. A float type changes nothing."""
    if component.kind == "f":
        return values
    return np.asarray(np.maximum(values.astype(np.float32) / np.float32(np.iinfo(component).max), -1))

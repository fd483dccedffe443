"""A primitive's vertices and indices, as the file stores them."""

import itertools
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from cubelet_core.arrays import Array, Floats
from cubelet_core.assets.gltf import codes, draco
from cubelet_core.assets.gltf.accessors import Accessors, from_normalized
from cubelet_core.assets.gltf.buffers import Buffers
from cubelet_core.assets.gltf.document import Document
from cubelet_core.errors import AssetError
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.rotations import normalized

Columns = dict[str, Array]  # by attribute name, with a row per vertex

Widths = dict[str, tuple[int, ...]]  # by attribute name: the widths that it may have

_WIDTHS: Widths = {
    "POSITION": (3,),
    "NORMAL": (3,),
    "TEXCOORD_0": (2,),
    "TEXCOORD_1": (2,),
    "COLOR_0": (3, 4),
    "JOINTS_0": (4,),
    "WEIGHTS_0": (4,),
}
BYTES_PER_MESH = 16384  # stands for the time that making one takes
_MORPHED = ("POSITION", "NORMAL", "TEXCOORD_0", "TEXCOORD_1", "COLOR_0")


class PartOrigin(NamedTuple):
    """Where in its file one of a model's parts is."""

    nodes: list[int]
    primitive: int  # within those nodes' mesh
    material: int | None


@dataclass(frozen=True)
class Geometry:
    columns: Columns
    indices: Array  # (N, 3), (N, 2) or (N, 1)
    targets: list[Columns]  # what each morph target adds at full weight
    box: Floats  # (2, 3) min and max, as Three.js takes them for a mesh without a skin

    @property
    def vertex_count(self) -> int:
        return len(self.columns["POSITION"])

    @property
    def vertex_bytes(self) -> int:
        """What working on one vertex takes."""
        return 8 * sum(rows.shape[1] for each in (self.columns, *self.targets) for rows in each.values())

    def trimmed(self) -> "Geometry":
        """Without unused vertices. Many primitives can each use a little of one large accessor."""
        if self.indices.size >= self.vertex_count:
            return self
        used, renumbered = np.unique(self.indices, return_inverse=True)
        base, *targets = (
            {k: rows[used] for k, rows in each.items()} for each in (self.columns, *self.targets)
        )
        return replace(self, columns=base, indices=renumbered.reshape(self.indices.shape), targets=targets)

    def mesh(self) -> Mesh:
        normals, colors = self.columns.get("NORMAL"), self.columns.get("COLOR_0")
        if colors is not None and colors.shape[1] == 3:
            colors = np.column_stack([colors, np.ones(len(colors), np.float32)])
        return Mesh(
            self.columns["POSITION"],
            self.indices,
            None if normals is None else normalized(normals),
            self.columns.get("TEXCOORD_0"),
            self.columns.get("TEXCOORD_1"),
            colors,
            self.columns.get("TANGENT"),
        )


class Primitives:
    def __init__(self, document: Document, buffers: Buffers, accessors: Accessors) -> None:
        self._document = document
        self._buffers = buffers
        self._accessors = accessors
        self._draco: dict[int, draco.Unpacked] = {}
        self._measured: dict[int, tuple[Array, Floats]] = {}  # by id; holding the array keeps its id unique

    def read(self, primitive: Any, place: str) -> Geometry | None:
        """The geometry of a primitive, or None if it has no vertices."""
        if primitive.attributes.POSITION is None:
            self._document.warn(place, "has no POSITION, and is left out")
            return None
        columns, indices = self._columns(primitive, _WIDTHS, place)
        count = len(columns["POSITION"])
        columns |= self._further_influences(primitive, count, place)
        columns |= self._tangents(primitive, count, place)
        targets = [self._target(each, f"{place}.targets[{i}]") for i, each in enumerate(primitive.targets)]
        for each in (columns, *targets):
            for name, rows in each.items():
                if len(rows) != count:
                    raise self._document.error(place, f"{name} has {len(rows)} values for {count} vertices")
        if count == 0:
            return None
        if indices is None and primitive.indices is not None:
            indices = self._accessors.read(primitive.indices, (1,), f"{place}.indices")[:, 0]
        elements = self._elements(indices, count, primitive.mode, place)
        return Geometry(columns, elements, targets, self._box(primitive, columns, targets))

    def _columns(self, primitive: Any, wanted: Widths, place: str) -> tuple[Columns, Array | None]:
        """Those of the attributes that it has, and the indices if Draco gives them."""
        columns, indices = self._unpack_draco(primitive, wanted, place)
        for name, widths in wanted.items():
            index, where = getattr(primitive.attributes, name), f"{place}.attributes.{name}"
            if index is not None and name not in columns:
                columns[name] = self._accessors.read(index, widths, where)
        return columns, indices

    def _tangents(self, primitive: Any, count: int, place: str) -> Columns:
        """Only a normal map needs them. It can do without, so faults only warn."""
        attributes, materials = primitive.attributes, self._document.gltf.materials
        if attributes.TANGENT is None or attributes.NORMAL is None:
            return {}
        if primitive.material not in range(len(materials)) or not materials[primitive.material].normalTexture:
            return {}
        with suppress(AssetError):
            columns = self._columns(primitive, {"TANGENT": (4,)}, place)[0]
            if len(columns["TANGENT"]) == count:
                return columns
        self._document.warn_once(place, "TANGENT cannot be read, and is left out")
        return {}

    def _further_influences(self, primitive: Any, count: int, place: str) -> Columns:
        """The joints and weights after the first four. Three.js does without them, so faults only warn."""
        found: Columns = {}
        for number in itertools.count(1):
            wanted: Widths = {f"JOINTS_{number}": (4,), f"WEIGHTS_{number}": (4,)}
            if not hasattr(primitive.attributes, f"WEIGHTS_{number}"):
                break
            columns: Columns = {}
            with suppress(AssetError, AttributeError):
                columns = self._columns(primitive, wanted, place)[0]
            if [len(rows) for rows in columns.values()] != [count, count]:
                self._document.warn_once(place, f"{' and '.join(wanted)} cannot be read, and are left out")
                break
            found |= columns
        return found

    def _unpack_draco(self, primitive: Any, wanted: Widths, place: str) -> tuple[Columns, Array | None]:
        document = self._document
        packed = document.extension(primitive, draco.NAME, draco.PackedPrimitive, place)
        if packed is None:
            return {}, None
        if packed.buffer_view not in self._draco:
            data = bytes(self._buffers.view(packed.buffer_view, place))
            self._draco[packed.buffer_view] = draco.decode(document, packed.buffer_view, data, place)
        by_id, faces = self._draco[packed.buffer_view]
        columns = {}
        for name, widths in wanted.items():
            if name in packed.attributes and (index := getattr(primitive.attributes, name)) is not None:
                rows = by_id.get(packed.attributes[name])
                if (
                    rows is None
                    or rows.ndim != 2
                    or rows.shape[1] not in widths
                    or rows.dtype.kind not in "iuf"
                ):
                    raise document.error(place, f"the Draco data has no usable {name}")
                document.budget.spend(rows.nbytes, place)
                accessor = document.item("accessors", index, f"{place}.attributes.{name}")
                # DracoPy widens some integers and turns others into floats, so its type gives no scale.
                component = codes.COMPONENT_TYPES.get(accessor.componentType, rows.dtype)
                columns[name] = from_normalized(rows, component) if accessor.normalized else rows
        if faces is not None and primitive.mode == codes.TRIANGLE_STRIP:
            primitive.mode = codes.TRIANGLES  # Draco gives separate triangles, whatever went in
        return columns, None if faces is None else faces.ravel()

    def _target(self, target: Any, place: str) -> Columns:
        self._document.budget.spend(0, place)
        return {
            name: self._accessors.read(index, _WIDTHS[name], f"{place}.{name}")
            for name in _MORPHED
            if (index := getattr(target, name)) is not None
        }

    def _elements(self, indices: Array | None, count: int, mode: int, place: str) -> Array:
        if mode not in range(7):
            raise self._document.error(place, f"mode {mode} is unknown")
        self._document.budget.spend(12 * (count if indices is None else len(indices)), place)
        if indices is None:
            indices = np.arange(count, dtype=np.int32)
        if indices.dtype.kind == "f":
            raise self._document.error(place, "indices must be integers")
        for index in (indices.min(), indices.max()) if len(indices) else ():
            if not 0 <= int(index) < count:
                raise self._document.error(place, f"index {index} is outside its {count} vertices")
        return _separate(indices, mode)

    def _box(self, primitive: Any, columns: Columns, targets: list[Columns]) -> Floats:
        """Three.js believes the declared box, and widens it for morph targets whatever their weights."""
        declared = self._accessors.declared_box(primitive.attributes.POSITION)
        box = self._measure(columns["POSITION"])
        if declared is not None and np.isfinite(box).all():
            moving = [each.POSITION for each in primitive.targets if each.POSITION is not None]
            moves = [move for index in moving if (move := self._accessors.declared_box(index)) is not None]
            return declared + np.abs(moves).max(axis=(0, 1)) * [[-1], [1]] if moves else declared
        for move in (self._measure(each["POSITION"]) for each in targets if "POSITION" in each):
            for corner in (0, 1):  # of the box as it has grown so far, so the targets add up
                box = box_around(np.vstack([box, box[corner] + move[corner]]))
        return box

    def _measure(self, points: Array) -> Floats:
        if id(points) not in self._measured:
            self._measured[id(points)] = points, box_around(points)
        return self._measured[id(points)][1]


def box_around(points: Array) -> Floats:
    """The (2, 3) min and max of (N, 3) points."""
    columns = np.ascontiguousarray(points.T)  # NumPy reduces far faster along rows
    return np.array([columns.min(axis=1), columns.max(axis=1)], np.float64)


def _separate(indices: Array, mode: int) -> Array:
    """A row of indices for each triangle, line or point. What is too few for one is dropped."""
    match mode:
        case codes.LINE_STRIP:
            return np.column_stack([indices[:-1], indices[1:]])
        case codes.LINE_LOOP:
            return np.column_stack([indices, np.roll(indices, -1)])
        case codes.TRIANGLE_FAN:
            return np.column_stack([np.resize(indices[:1], len(indices[2:])), indices[1:-1], indices[2:]])
        case codes.TRIANGLE_STRIP:
            triangles = np.column_stack([indices[:-2], indices[1:-1], indices[2:]])
            triangles[1::2] = triangles[1::2, [0, 2, 1]]  # every other one would face backwards
            return triangles
    width = {codes.POINTS: 1, codes.LINES: 2, codes.TRIANGLES: 3}[mode]
    return indices[: len(indices) // width * width].reshape(-1, width)

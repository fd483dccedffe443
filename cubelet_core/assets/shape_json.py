"""The editor's `.shape.json` files: one mesh, as flat lists of numbers."""

from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Bools, Floats, Ints32
from cubelet_core.assets.model import Model, Part
from cubelet_core.errors import AssetError
from cubelet_core.files import read_file
from cubelet_core.geometry.mesh import Mesh, smooth_normals
from cubelet_core.geometry.rotations import compose, normalized

_Count = Annotated[int, msgspec.Meta(ge=0)]
_TYPES = ("float32", "float16", "int8", "int16", "int32", "uint8", "uint16", "uint32")


class _Accessor(msgspec.Struct, rename="camel"):
    item_size: int | None = None
    array: list[float] | None = None
    type: str = "float32"
    normalized: bool = False


class _Attributes(msgspec.Struct):
    position: _Accessor
    normal: _Accessor | None = None
    uv: _Accessor | None = None
    color: _Accessor | None = None


class _Range(msgspec.Struct):
    start: _Count = 0
    count: _Count | None = None  # Three.js's "all" is Infinity, which JSON writes as null


class _Shape(msgspec.Struct, rename="camel"):
    attributes: _Attributes
    index: _Accessor | None = None
    draw_range: _Range | None = None


def load_shape(
    path: Path, *, scale: float = 1, recompute_normals: bool = False, flip_normals: bool = False
) -> Model:
    """The shape at `path`, bounded by its vertices whatever bounds the file states.

    `flip_normals` keeps the winding. Triangles that name a missing vertex are left out, with a warning.
    """
    warnings: list[str] = []
    content = read_file(path)
    try:
        shape = msgspec.json.decode(content.decode("utf-8-sig"), type=_Shape)
        mesh = _mesh(shape, recompute_normals, flip_normals, warnings)
    except (msgspec.DecodeError, AssetError) as error:
        raise AssetError(f"{path}: {error}") from None
    except UnicodeDecodeError as error:
        raise AssetError(f"{path}: not UTF-8 text, at byte {error.start}") from None
    except RecursionError:
        raise AssetError(f"{path}: nested too deeply") from None
    part = Part(mesh, model_from_mesh=compose((0, 0, 0), scale=scale)[None])
    return Model.from_parts([part], (f"{path}: {warning}" for warning in warnings))


def _mesh(shape: _Shape, recompute_normals: bool, flip_normals: bool, warnings: list[str]) -> Mesh:
    positions = _rows(shape.attributes.position, "$.attributes.position", 3)

    def optional(name: str, *widths: int) -> Floats | None:
        accessor, place = getattr(shape.attributes, name), f"$.attributes.{name}"
        if accessor is None:
            return None
        if accessor.array is None:
            warnings.append(f"{place}: left out, as it has no `array`; a `uri` is not read")
            return None
        rows = _rows(accessor, place, *widths)
        if len(rows) != len(positions):
            raise AssetError(f"{place}: {len(rows)} items for {len(positions)} vertices")
        return rows

    normals: ArrayLike | None = optional("normal", 3)
    uvs, colors = optional("uv", 2), optional("color", 3, 4)
    triangles = _triangles(shape, len(positions), warnings)
    if recompute_normals or (flip_normals and normals is None):
        normals = smooth_normals(positions, triangles)
    if normals is not None:
        normals = normalized(normals) * (-1 if flip_normals else 1)
    if uvs is not None:
        uvs[:, 1] = 1 - uvs[:, 1]  # the file counts v from the image's bottom row
    if colors is not None:
        colors = np.pad(colors, ((0, 0), (0, 4 - colors.shape[1])), constant_values=1).clip(0, 1)
    return Mesh(positions, triangles, normals, uvs, colors=colors)


def _triangles(shape: _Shape, vertex_count: int, warnings: list[str]) -> Ints32:
    if shape.index is None:
        place, corners = "$.attributes.position", np.arange(vertex_count, dtype=np.float64)
    else:
        place, corners = "$.index", _numbers(shape.index, "$.index")
        _require(corners % 1 == 0, corners, place, "is not a whole number")
    if shape.draw_range:
        place, corners = "$.drawRange", corners[shape.draw_range.start :][: shape.draw_range.count]
    if spare := len(corners) % 3:
        warnings.append(f"{place}: {len(corners)} corners do not make whole triangles; {spare} left out")
    triangles = corners[: len(corners) - spare].reshape(-1, 3)
    usable = ((triangles >= 0) & (triangles < vertex_count)).all(axis=1)
    if not usable.all():
        warnings.append(
            f"$.index: {np.count_nonzero(~usable)} of {len(triangles)} triangles are left out, "
            f"as they name vertices outside the {vertex_count} that there are"
        )
    return triangles[usable].astype(np.int32)


def _rows(accessor: _Accessor, place: str, *widths: int) -> Floats:
    """An attribute with a row per vertex, whose `itemSize` is one of `widths` (the first if not given)."""
    width = widths[0] if accessor.item_size is None else accessor.item_size
    if width not in widths:
        raise AssetError(f"{place}.itemSize: must be {' or '.join(map(str, widths))}, not {width}")
    values, kind = _numbers(accessor, place), np.dtype(accessor.type.lower())
    if len(values) % width:
        raise AssetError(f"{place}.array: {len(values)} numbers do not make whole items of {width}")
    span = np.finfo(kind.name) if kind.kind == "f" else np.iinfo(kind.name)
    low, high = float(span.min), float(span.max)
    _require((values >= low) & (values <= high), values, place, f"does not fit {kind.name}")
    if accessor.normalized and kind.kind != "f":
        values = np.maximum(values / high, -1)
    return values.reshape(-1, width)


def _numbers(accessor: _Accessor, place: str) -> Floats:
    if accessor.array is None:
        raise AssetError(f"{place}: needs an `array`; a `uri` is not read")
    if accessor.type.lower() not in _TYPES:
        raise AssetError(f"{place}.type: {accessor.type!r:.80} is not one of {', '.join(_TYPES)}")
    return np.array(accessor.array, np.float64)


def _require(good: Bools, values: Floats, place: str, fault: str) -> None:
    if not good.all():
        first = good.argmin()
        raise AssetError(f"{place}.array[{first}]: {values[first]:g} {fault}")

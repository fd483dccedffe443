"""What every source of geometry turns into: a `Model` of `Part`s, each a mesh with its `Surface`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Bytes, Floats, Floats32, Ints32
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.mesh import Mesh, tight_bounds
from cubelet_core.geometry.rotations import transform_points

if TYPE_CHECKING:
    from cubelet_core.assets.rig import Clip, Rig

Wrap = Literal["repeat", "clamp", "mirror"]
# As in OpenGL: the filter within a mip level, and then the one between levels.
MinFilter = Literal[
    "nearest",
    "linear",
    "nearest_mipmap_nearest",
    "linear_mipmap_nearest",
    "nearest_mipmap_linear",
    "linear_mipmap_linear",
]
AlphaMode = Literal["opaque", "mask", "blend"]


@dataclass(frozen=True, eq=False)
class Image:
    """(H, W, 4) RGBA `pixels`, row 0 on top. Images compare by identity, so they can key caches."""

    pixels: Bytes

    def __deepcopy__(self, memo: object) -> "Image":
        return self


@dataclass(frozen=True)
class Texture:
    """An image and how it is laid on a mesh."""

    image: Image
    wrap_u: Wrap = "repeat"
    wrap_v: Wrap = "repeat"
    nearest: bool = False  # magnify as squares, for pixel art
    uv_set: int = 0  # 0 for the mesh's `uvs`, 1 for its `second_uvs`
    # (a, b, c, d, e, f): the image is read at (a·u + b·v + c, d·u + e·v + f).
    uv_transform: tuple[float, float, float, float, float, float] = (1, 0, 0, 0, 1, 0)
    min_filter: MinFilter = "linear_mipmap_linear"  # those that end in "mipmap_linear" are anisotropic too


@dataclass(frozen=True)
class Surface:
    """How a mesh meets light: glTF's metallic-roughness model. Colours are linear.

    Each texture multiplies its factor. Colour and emissive images are sRGB, the others linear.
    """

    color: tuple[float, float, float, float] = (1, 1, 1, 1)
    metalness: float = 0
    roughness: float = 1
    emissive: tuple[float, float, float] = (0, 0, 0)
    color_texture: Texture | None = None
    emissive_texture: Texture | None = None
    metalness_texture: Texture | None = None  # its blue channel
    roughness_texture: Texture | None = None  # its green channel
    occlusion_texture: Texture | None = None  # its red channel
    normal_texture: Texture | None = None
    normal_scale: float = 1
    occlusion_strength: float = 1
    alpha_mode: AlphaMode = "opaque"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    unlit: bool = False
    transmission: float = 0  # the share of diffuse light that passes through instead, as through thin glass
    transmission_texture: Texture | None = None  # its red channel

    @property
    def is_glass(self) -> bool:
        return self.transmission > 0 and not self.unlit


@dataclass(frozen=True, eq=False)
class Part:
    """A mesh, drawn once for each of the (K, 4, 4) matrices in `model_from_mesh`."""

    mesh: Mesh
    surface: Surface = Surface()
    model_from_mesh: Floats = field(default_factory=lambda: np.eye(4)[None])
    tints: Floats32 | None = None  # (K, 3) linear colours that multiply the surface's


class RigSource(Protocol):
    """Reads a model's rig when it is first asked for, so that a still model pays nothing for one."""

    @property
    def rig(self) -> "Rig": ...


@dataclass(frozen=True, eq=False)
class Model:
    """Immutable geometry that any number of entities share.

    `bounds` is the box that pivots go by, or None for an empty model. For glTF it is the box that
    Three.js measures, which can be larger than the vertices need. All else goes by `tight_bounds`.
    """

    parts: tuple[Part, ...]
    bounds: Aabb | None
    warnings: tuple[str, ...] = ()  # what was left out while reading; each names its file
    faults: frozenset[str] = frozenset()  # those of the warnings that `cubelet check` fails on
    _source: RigSource | None = field(default=None, repr=False)

    def __deepcopy__(self, memo: object) -> "Model":
        return self

    @classmethod
    def from_parts(cls, parts: Iterable[Part], warnings: Iterable[str] = ()) -> "Model":
        """A model bounded by the boxes of its parts' meshes."""
        kept = tuple(part for part in parts if len(part.model_from_mesh))
        with np.errstate(invalid="ignore", over="ignore"):
            boxes = [part.mesh.bounds.transformed(part.model_from_mesh) for part in kept if part.mesh.bounds]
        return cls(kept, reduce(Aabb.union, boxes) if boxes else None, tuple(warnings))

    @property
    def rig(self) -> "Rig | None":
        """None for a model that has no nodes, such as a primitive."""
        return self._source.rig if self._source else None

    @property
    def clips(self) -> "tuple[Clip, ...]":
        """Its animations, in the file's order."""
        return self.rig.clips if self.rig else ()

    @property
    def node_names(self) -> tuple[str, ...]:
        """The name of each of its nodes, in the file's order; "" where it has none."""
        return self.rig.names if self.rig else ()

    @cached_property
    def tight_bounds(self) -> Aabb | None:
        """The box around the vertices that are drawn, or None if there are none."""
        drawn = [part for part in self.parts if len(part.mesh.indices) and len(part.model_from_mesh)]
        with np.errstate(invalid="ignore", over="ignore"):
            boxes = [tight_bounds(part.mesh, part.model_from_mesh) for part in drawn]
        return Aabb.around([(box.min, box.max) for box in boxes]) if boxes else None

    @property
    def reported_bounds(self) -> Aabb | None:
        """The box that an entity's `Bounds` give."""
        return self.tight_bounds

    @cached_property
    def triangle_count(self) -> int:
        """The number of triangles drawn, counting each copy of a part."""
        return sum(part.mesh.triangle_count * len(part.model_from_mesh) for part in self.parts)

    def triangles(self) -> tuple[Floats, Ints32]:
        """All triangles in the model's space, as (V, 3) positions and (T, 3) counter-clockwise indices."""
        limits.TRIANGLES.check(self.triangle_count, "the model with its copies")
        positions, indices, count = [np.empty((0, 3))], [np.empty((0, 3), np.int32)], 0
        for part in self.parts:
            for matrix in part.model_from_mesh if part.mesh.triangle_count else ():
                winding = -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1
                positions.append(transform_points(matrix, part.mesh.positions))
                indices.append(part.mesh.indices[:, ::winding] + count)
                count += len(part.mesh.positions)
        return np.concatenate(positions), np.concatenate(indices)


class BareModel(Model):
    """A model whose file gives it no materials, so that its entity's material is free to apply."""

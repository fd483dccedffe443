"""The components that give an entity something to draw."""

from typing import Annotated, Literal

from msgspec import Meta, field

from components.material import Material
from components.transform import Transform
from components.values import FilePath, Finite, NonNegative, Positive, Rgb, Rotation, Vec3
from cubelet_core import limits
from cubelet_core.assets.model import Model
from cubelet_core.assets.upright import UpAxis
from cubelet_core.geometry.pivot import OriginMode
from ecs.component import Component


class MeshRenderer(Component):
    """Draws the model file at `model_path` or, without one, the primitive called `mesh_id`."""

    requires = (Transform,)

    mesh_id: str = ""
    """A primitive such as "cube" (the default), "sphere" or "plane"; or "custom" beside a model."""
    material_id: str = ""
    """A scene material. A model that has materials keeps its own instead."""
    model_path: FilePath = ""
    origin_mode: OriginMode | None = None
    """By default "bbox_center" for a model whose mesh id contains "custom", and otherwise "raw"."""
    material: Material | None = None
    """Overrides the other materials field by field."""
    materials: tuple[str, ...] = ()
    """A scene material for each of the model's parts; "" leaves a part as it is."""
    enabled: bool = True
    cast_shadows: bool = True
    receive_shadows: bool = True
    up: UpAxis | None = None
    """The axis that is up in the model's file, and is turned to +Y. By default "y", or what COLLADA says."""


class CustomMesh(Component):
    """Geometry made in Python, drawn with the entity's MeshRenderer. It is not saved with a scene."""

    requires = (MeshRenderer, Transform)

    model: Model


class GeometryOptions(Component):
    """How a `.shape.json` file is adjusted as it is read. By default it is left as it is."""

    scale: Positive = 1
    recenter: bool = False
    recompute_normals: bool = False
    flip_normals: bool = False


class GeometryAsset(Component):
    """Draws a `.shape.json` file. Its `material_id` wins over a MeshRenderer's."""

    requires = (Transform,)

    path: FilePath = ""
    material_id: str = ""
    options: GeometryOptions = field(default_factory=GeometryOptions)
    enabled: bool = True
    cast_shadows: bool = True
    receive_shadows: bool = True


Segments = Annotated[int, Meta(ge=2, le=limits.TERRAIN_SEGMENTS.most)]


class Terrain(Component):
    """Rolling ground with the editor's heights, centred on the entity, in its MeshRenderer's material."""

    requires = (Transform,)

    size: tuple[Positive, Positive] = (20, 20)
    """Metres along x and z."""
    segments: tuple[Segments, Segments] = (129, 129)
    """Vertices along x and z."""
    height_scale: Finite = 2
    noise_enabled: bool = True
    noise_seed: Annotated[int, Meta(ge=-(2**53), le=2**53)] = 1337
    noise_frequency: NonNegative = 4
    noise_octaves: Annotated[int, Meta(ge=1, le=8)] = 4
    noise_persistence: NonNegative = 0.5
    noise_lacunarity: NonNegative = 2


class Instance(Component):
    """One copy that an `Instanced` draws, relative to its entity. `position` is in metres."""

    position: Vec3 = (0, 0, 0)
    rotation: Rotation = (0, 0, 0)
    scale: Vec3 = (1, 1, 1)
    color: Rgb | None = None
    """Linear; replaces the material's colour."""


class Instanced(Component):
    """Draws one primitive many times, each placed relative to the entity."""

    requires = (Transform,)

    base_mesh_id: str = "cube"
    base_material_id: str = ""
    instances: tuple[Instance, ...] = ()
    enabled: bool = True
    cast_shadows: bool = True
    receive_shadows: bool = True


Quality = Literal["Original", "HighFidelity", "LowFidelity"]


class LOD(Component):
    """Swaps the model for lighter files as the camera recedes. All share the original's pivot."""

    requires = (MeshRenderer, Transform)

    original_path: FilePath = ""
    """By default the MeshRenderer's model."""
    high_fidelity_path: FilePath = ""
    """By default `lod/NAME.high_fidelity.glb`, beside the original's `glb/` folder or else the original."""
    low_fidelity_path: FilePath = ""
    distance_thresholds: tuple[NonNegative, NonNegative] = (50, 100)
    """Metres from the camera at which each of the two lighter files takes over."""
    override_quality: Quality | None = None

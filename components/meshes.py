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
    """Draws the model file at `model_path` or, without one, the primitive called `mesh_id`.

    An entity has one geometry: the first that it has of `CubeObject`, `Fabric`, `Terrain`, `GeometryAsset`,
    `Instanced` and `MeshRenderer`.
    """

    requires = (Transform,)

    mesh_id: str = ""
    """A primitive such as "cube" (the default), "sphere" or "plane"; "custom" beside a model; or "terrain"
    beside a `Terrain`.
    """
    material_id: str = ""
    """A scene material. A model that has materials keeps its own instead; one without, such as an STL file,
    takes this.
    """
    model_path: FilePath = ""
    """A glTF, OBJ, STL, PLY or COLLADA file."""
    origin_mode: OriginMode | None = None
    """The point of the model that sits at the entity's position: the file's own origin, the centre of its
    box, or the centre of that box's underside. By default "bbox_center" for a model whose mesh id contains
    "custom", as in the editor, and otherwise "raw".
    """
    material: Material | None = None
    """Overrides the other materials field by field, in all parts. Its `color` tints a model's own texture."""
    materials: tuple[str, ...] = ()
    """A scene material for each of the model's parts; "" leaves a part as it is."""
    enabled: bool = True
    cast_shadows: bool = True
    receive_shadows: bool = True
    up: UpAxis | None = None
    """The axis that is up in the model's file. The model is turned the shortest way that takes it to +Y, so
    with "z" the file's (x, y, z) becomes (x, z, -y). By default "y", or what COLLADA says.
    """


class CustomMesh(Component):
    """Geometry made in Python, drawn with the entity's MeshRenderer. It is not saved with a scene."""

    requires = (MeshRenderer, Transform)

    model: Model


class GeometryOptions(Component):
    """How a `.shape.json` file is adjusted as it is read. By default it is left as it is."""

    scale: Positive = 1
    """Uniform."""
    recenter: bool = False
    """Moves the centre of its box to the origin."""
    recompute_normals: bool = False
    """Smooth normals from the triangles."""
    flip_normals: bool = False
    """Negates the normals and keeps the winding."""


class GeometryAsset(Component):
    """Draws a `.shape.json` file, the editor's format for one mesh.

    It reads `attributes` (`position`, and optionally `normal`, `uv` and `color`), `index` and `drawRange`.
    Vertex colours multiply the material's colour. Triangles that name a missing vertex are left out, with a
    warning.
    """

    requires = (Transform,)

    path: FilePath = ""
    material_id: str = ""
    """It wins over a MeshRenderer's."""
    options: GeometryOptions = field(default_factory=GeometryOptions)
    enabled: bool = True
    cast_shadows: bool = True
    receive_shadows: bool = True


Segments = Annotated[int, Meta(ge=2, le=limits.TERRAIN_SEGMENTS.most)]


class Terrain(Component):
    """Rolling ground with the editor's heights, centred on the entity, in its MeshRenderer's material.

    Its lowest point is at y = 0. A `Collider` of type "heightfield" makes it solid.
    """

    requires = (Transform,)

    size: tuple[Positive, Positive] = (20, 20)
    """Metres along x and z."""
    segments: tuple[Segments, Segments] = (129, 129)
    """Vertices along x and z."""
    height_scale: Finite = 2
    """Metres by which the noise is multiplied."""
    noise_enabled: bool = True
    """False makes it flat."""
    noise_seed: Annotated[int, Meta(ge=-(2**53), le=2**53)] = 1337
    noise_frequency: NonNegative = 4
    """Noise cells along a side."""
    noise_octaves: Annotated[int, Meta(ge=1, le=8)] = 4
    noise_persistence: NonNegative = 0.5
    """Each octave's height, relative to the one before."""
    noise_lacunarity: NonNegative = 2
    """Each octave's frequency, relative to the one before."""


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
    """The primitive to repeat."""
    base_material_id: str = ""
    """By default the MeshRenderer's."""
    instances: tuple[Instance, ...] = ()
    enabled: bool = True
    cast_shadows: bool = True
    receive_shadows: bool = True


Quality = Literal["Original", "HighFidelity", "LowFidelity"]


class LOD(Component):
    """Levels of detail: swaps the model for lighter files as the camera recedes from the entity's origin.

    The level is chosen for each camera. Only the picture changes: the pivot, bounds and collider stay the
    original's. A lighter file is read when it is first needed; if it is missing there is a warning, and the
    next better level is drawn. A model with an `Animator` or node entities is always drawn at full detail.
    """

    requires = (MeshRenderer, Transform)

    original_path: FilePath = ""
    """By default the MeshRenderer's model."""
    high_fidelity_path: FilePath = ""
    """By default `lod/NAME.high_fidelity.glb`, beside the original's `glb/` folder or else the original."""
    low_fidelity_path: FilePath = ""
    """By default `lod/NAME.low_fidelity.glb`, in the same place."""
    distance_thresholds: tuple[NonNegative, NonNegative] = (50, 100)
    """Metres from the camera at which each of the two lighter files takes over."""
    override_quality: Quality | None = None
    """Pins one level."""

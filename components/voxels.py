"""Voxel models and worlds."""

from typing import Annotated

from msgspec import Meta

from components.transform import Transform
from components.values import FilePath, HexColor
from cubelet_core import limits
from cubelet_core.geometry.pivot import OriginMode
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.terrain import Palette
from ecs.component import Component

_MAX_DISTANCE = 1 << limits.VOXEL_DEPTH.most
_DEFAULT_COLORS = Palette()

Cells = Annotated[int, Meta(ge=-_MAX_DISTANCE, le=_MAX_DISTANCE)]
Side = Annotated[int, Meta(ge=1, le=limits.VOXEL_TERRAIN_SIDE.most)]
Along = Annotated[float, Meta(ge=-_MAX_DISTANCE, le=_MAX_DISTANCE)]
Width = Annotated[float, Meta(ge=0, le=_MAX_DISTANCE)]


class GroundPatch(Component):
    """The ground within `radius` cells of a line through `points`: a clearing, a path or a pond."""

    points: tuple[tuple[Along, Along], ...] = ()
    """Each is (x, z), in cells. One point makes a disc."""
    radius: Width = 4
    height: Cells | None = None
    """What the ground is levelled to."""
    blend: Width = 8
    """Cells beyond the radius, over which levelled ground returns to its own height."""
    color: HexColor | None = None
    """What the ground is painted in."""


class VoxelTerrain(Component):
    """Hills from seeded noise. Every length is in cells."""

    size: Annotated[tuple[Side, Side, Side], Meta(extra={"keys": "xyz"})] = (128, 64, 128)
    """The room that there is to build in. A larger world continues a smaller one with the same settings."""
    heights: tuple[Cells, Cells] = (8, 28)
    """Of the lowest valley and of the highest hill."""
    seed: Annotated[int, Meta(ge=-(2**53), le=2**53)] = 0
    hill_width: Annotated[float, Meta(ge=1, le=_MAX_DISTANCE)] = 64
    octaves: Annotated[int, Meta(ge=1, le=8)] = 3
    water_level: Cells = 0
    """Lower ground is flooded to this height. Water is as solid as any voxel."""
    grass: HexColor = _DEFAULT_COLORS.grass
    soil: HexColor = _DEFAULT_COLORS.soil
    rock: HexColor = _DEFAULT_COLORS.rock
    sand: HexColor = _DEFAULT_COLORS.sand
    water: HexColor = _DEFAULT_COLORS.water
    patches: tuple[GroundPatch, ...] = ()


class Placement(Component):
    """A voxel file, built into a CubeObject's own cells."""

    model_path: FilePath
    position: Annotated[tuple[Cells, Cells, Cells], Meta(extra={"keys": "xyz"})] = (0, 0, 0)
    """The cell of its low corner. What reaches outside is cut off, with a warning."""
    on_ground: bool = False
    """Count y from the ground under its middle, as that is before any placement."""
    turns: Cells = 0
    """Quarter turns about +Y."""
    scale: Annotated[int, Meta(ge=-limits.VOXEL_DEPTH.most, le=limits.VOXEL_DEPTH.most)] = 0
    """A power of two: 1 doubles it and -1 halves it."""


class CubeObject(Component):
    """Voxels: those of `model_path`, or else of `terrain`, with `placements` built in.

    It takes the place of any mesh on its entity.
    """

    requires = (Transform,)

    model_path: FilePath = ""
    """A .vox, .bcf, .csm or .cubebox file."""
    voxel_size: Annotated[float, Meta(ge=1e-9, le=1e9)] = 0.1
    """Metres along a cell's side."""
    origin_mode: OriginMode = "bbox_center"
    """Goes by the model's size, which edits do not change. "raw" puts its low corner at the origin."""
    terrain: VoxelTerrain | None = None
    placements: tuple[Placement, ...] = ()
    """Alone, they make a model that is just large enough for them."""
    enabled: bool = True
    cast_shadows: bool = True
    receive_shadows: bool = True
    ambient_occlusion: bool = True
    """Darkens corners."""
    box: Annotated[CubeBox | None, Meta(extra={"runtime": True})] = None
    """The voxels as they are now, from the next update, step or render on. Assign it to edit them, or None to
    undo all edits. Changing `model_path`, `terrain` or `placements` undoes them too, unless a box is assigned
    before the same update. A save holds an edited box without loss.
    """

"""The voxels that a CubeObject's file, terrain and placements describe."""

import math
from dataclasses import dataclass
from pathlib import Path

import msgspec

from components.voxels import CubeObject, Placement, VoxelTerrain
from cubelet_core import limits
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.errors import MissingAssetError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.chunks import CHUNK
from cubelet_core.voxel.formats import load_voxels
from cubelet_core.voxel.terrain import Palette, Patch, generate_terrain
from ecs.warnings import Warnings
from ecs.world import World
from systems.diagnostics import Notices

SOURCE_FIELDS = frozenset({"model_path", "terrain", "placements"})


@dataclass(frozen=True)
class VoxelFile:
    """What `load_voxels` gives, in a form that the asset cache can hold."""

    box: CubeBox
    warnings: tuple[str, ...]

    @staticmethod
    def read(path: Path) -> "VoxelFile":
        return VoxelFile(*load_voxels(path))


def placeholder() -> CubeBox:
    """The edges of a red box, a metre wide at the default voxel size."""
    box = CubeBox.empty((10, 10, 10)).fill_box((0, 0, 0), (10, 10, 10), "#ff0000")
    for low, high in (((0, 1, 1), (10, 9, 9)), ((1, 0, 1), (9, 10, 9)), ((1, 1, 0), (9, 9, 10))):
        box = box.fill_box(low, high, None)
    return box


class BoxBuilder:
    def __init__(self, world: World) -> None:
        self._world = world
        self._library, self._notices = world.ensure_resource(AssetLibrary), world.ensure_resource(Notices)
        self._terrains: dict[bytes, CubeBox] = {}  # by their encoded settings
        self._terrain_chunks: int | None = None

    def recount(self) -> None:
        """Call this when CubeObjects have changed, before asking for boxes."""
        self._terrain_chunks = None

    def box(self, entity: int, described: CubeObject) -> CubeBox:
        ground = None
        if described.model_path:
            ground = self._file(entity, described.model_path)
            if described.terrain:
                self._notices.warn(self._world, entity, "it has a modelPath, so its terrain is not used")
        elif described.terrain:
            ground = self._terrain(described.terrain)
        placed = [self._placed(entity, placement, ground) for placement in described.placements]
        box = ground or CubeBox.empty(
            [max((end[axis] for *_, end in placed), default=0) for axis in range(3)]
        )
        for index, (model, position, end) in enumerate(placed):
            box = box.place(model, position, described.placements[index].scale)
            if min(position) < 0 or any(along > side for along, side in zip(end, box.size, strict=True)):
                cause = f"placements[{index}] reaches outside the {box.size} cells, and is cut off there"
                self._notices.warn(self._world, entity, cause)
        return box

    def _terrain(self, terrain: VoxelTerrain) -> CubeBox:
        key = msgspec.json.encode(terrain)
        if key in self._terrains:
            return self._terrains[key]
        if self._terrain_chunks is None:
            sizes = {
                msgspec.json.encode(voxels.terrain): voxels.terrain.size
                for _, voxels in self._world.query(CubeObject)
                if voxels.terrain and not voxels.model_path
            }
            self._terrains = {used: box for used, box in self._terrains.items() if used in sizes}
            self._terrain_chunks = sum(
                math.prod(-(-side // CHUNK) for side in size) for size in sizes.values()
            )
        limits.VOXEL_CHUNKS.check(self._terrain_chunks, "all voxel terrains together")
        box = self._terrains[key] = _generated(terrain)
        return box

    def _placed(
        self, entity: int, placement: Placement, ground: CubeBox | None
    ) -> tuple[CubeBox, list[int], list[int]]:
        """The turned model, its low corner and the corner past it."""
        model = self._file(entity, placement.model_path).rotated(placement.turns)
        scale, position = placement.scale, list(placement.position)
        size = [side << scale if scale >= 0 else -(-side >> -scale) for side in model.size]
        if placement.on_ground and ground:
            position[1] += ground.height_at(position[0] + size[0] // 2, position[2] + size[2] // 2)
        return model, position, [max(along + side, 0) for along, side in zip(position, size, strict=True)]

    def _file(self, entity: int, path: str) -> CubeBox:
        try:
            file = self._library.load(path, VoxelFile.read)
        except MissingAssetError as error:
            self._notices.missing_model(self._world, entity, error)
            return placeholder()
        for warning in file.warnings:
            self._world.ensure_resource(Warnings).add(warning)
        return file.box


def _generated(terrain: VoxelTerrain) -> CubeBox:
    return generate_terrain(
        terrain.size,
        terrain.heights,
        terrain.seed,
        terrain.hill_width,
        terrain.octaves,
        terrain.water_level,
        Palette(*(getattr(terrain, name) for name in Palette._fields)),
        [Patch(*msgspec.structs.astuple(patch)) for patch in terrain.patches],
    )

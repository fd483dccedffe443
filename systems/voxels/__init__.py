"""Loads and edits `CubeObject`s. `systems/render/voxels.py` draws them."""

from systems.voxels.model import VoxelModel
from systems.voxels.resource import VoxelHit, Voxels
from systems.voxels.source import VoxelsChanged, VoxelSource

__all__ = ["VoxelHit", "VoxelModel", "VoxelSource", "Voxels", "VoxelsChanged"]

"""Cubelet: a 3D entity-component-system engine that needs no GPU or screen. Import everything from here."""

from importlib import import_module
from typing import TYPE_CHECKING

from cubelet import _import_names

_import_names.check()

from components.camera import Camera, Fog, Rect, Sky
from components.character import CharacterController, InputMapping
from components.drone import Drone
from components.fields import Fabric, SdfShape
from components.geometry import Bounds
from components.light import Light
from components.material import Material, Materials
from components.meshes import (
    LOD,
    CustomMesh,
    GeometryAsset,
    GeometryOptions,
    Instance,
    Instanced,
    MeshRenderer,
    Terrain,
)
from components.physics import Collider, ColliderSize, Joint, PhysicsMaterial, PhysicsSettings, RigidBody
from components.transform import Transform
from components.values import EntityRef, FilePath, Vec3
from components.voxels import CubeObject, GroundPatch, Placement, VoxelTerrain
from cubelet.app import App
from cubelet.snapshot import Snapshot
from cubelet_core.assets.model import Image, Model, Part, Surface, Texture
from cubelet_core.display.interface import Axis, Button, Display, PointerMoved, Scrolled
from cubelet_core.errors import (
    AssetError,
    BatchError,
    CubeletError,
    DisplayError,
    EntityError,
    InvalidValueError,
    LimitError,
    MissingAssetError,
    PhysicsError,
    RendererError,
    SceneError,
)
from cubelet_core.frame import Frame
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.colors import pack_colors, unpack_colors
from cubelet_core.voxel.coords import CubeCoord
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.formats import load_vox_to_cube, load_vox_to_cubebox, load_voxels, save_voxels
from cubelet_core.voxel.raycast import CellHit
from ecs.changes import ChangeLog
from ecs.clock import Clock
from ecs.columns import Column, ColumnComponent, Columns
from ecs.component import Component
from ecs.events import Events
from ecs.schedule import Phase
from ecs.snapshot import Restored
from ecs.world import World
from systems.camera import Stances
from systems.character import gaze
from systems.hud import Hud
from systems.input import Input, Pointer, Recording
from systems.physics import ContactBegan, ContactEnded, Physics, RayHit, RayHits, TriggerBegan, TriggerEnded
from systems.voxels import VoxelHit, Voxels, VoxelsChanged

if TYPE_CHECKING:
    from cubelet.batch import Record, Shot, render_batch, render_file, save_film, turntable
    from cubelet_core.voxel.fabric import FabricCube
    from cubelet_core.voxel.sdf.field import SdfCollider
else:

    def __getattr__(name):
        """Those names are imported on first use, which spares other programs their memory."""
        if name not in __all__:
            raise AttributeError(f"module 'cubelet' has no attribute {name!r}")
        homes = {"FabricCube": "cubelet_core.voxel.fabric", "SdfCollider": "cubelet_core.voxel.sdf.field"}
        return getattr(import_module(homes.get(name, "cubelet.batch")), name)


__all__ = [
    "LOD",
    "Aabb",
    "App",
    "AssetError",
    "Axis",
    "BatchError",
    "Bounds",
    "Button",
    "Camera",
    "CellHit",
    "ChangeLog",
    "CharacterController",
    "Clock",
    "Collider",
    "ColliderSize",
    "Column",
    "ColumnComponent",
    "Columns",
    "Component",
    "ContactBegan",
    "ContactEnded",
    "Cube",
    "CubeBox",
    "CubeCoord",
    "CubeObject",
    "CubeletError",
    "CustomMesh",
    "Display",
    "DisplayError",
    "Drone",
    "EntityError",
    "EntityRef",
    "Events",
    "Fabric",
    "FabricCube",
    "FilePath",
    "Fog",
    "Frame",
    "GeometryAsset",
    "GeometryOptions",
    "GroundPatch",
    "Hud",
    "Image",
    "Input",
    "InputMapping",
    "Instance",
    "Instanced",
    "InvalidValueError",
    "Joint",
    "Light",
    "LimitError",
    "Material",
    "Materials",
    "Mesh",
    "MeshRenderer",
    "MissingAssetError",
    "Model",
    "Part",
    "Phase",
    "Physics",
    "PhysicsError",
    "PhysicsMaterial",
    "PhysicsSettings",
    "Placement",
    "Pointer",
    "PointerMoved",
    "RayHit",
    "RayHits",
    "Record",
    "Recording",
    "Rect",
    "RendererError",
    "Restored",
    "RigidBody",
    "SceneError",
    "Scrolled",
    "SdfCollider",
    "SdfShape",
    "Shot",
    "Sky",
    "Snapshot",
    "Stances",
    "Surface",
    "Terrain",
    "Texture",
    "Transform",
    "TriggerBegan",
    "TriggerEnded",
    "Vec3",
    "VoxelHit",
    "VoxelTerrain",
    "Voxels",
    "VoxelsChanged",
    "World",
    "gaze",
    "load_vox_to_cube",
    "load_vox_to_cubebox",
    "load_voxels",
    "pack_colors",
    "render_batch",
    "render_file",
    "save_film",
    "save_voxels",
    "turntable",
    "unpack_colors",
]

"""Cubelet: a 3D entity-component-system engine that needs no GPU or screen. Import everything from here."""

from importlib import import_module
from typing import TYPE_CHECKING

from cubelet import _import_names

_import_names.check()

from components.animation import AnimationAction, Animator, ImportFromModel, ModelNode
from components.camera import Camera, Fog, Rect, Sky, Stereo
from components.character import CharacterController, InputMapping
from components.drone import Drone
from components.environment import Environment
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
from components.navigation import NavigationAgent
from components.physics import Collider, ColliderSize, Joint, PhysicsMaterial, PhysicsSettings, RigidBody
from components.sound import Sound
from components.sprites import Billboard, ParticleEmitter
from components.transform import Transform
from components.tween import Tween, TweenTrack
from components.ui import UiBar, UiButton, UiColumn, UiImage, UiMenu, UiNode, UiPanel, UiRow, UiText
from components.values import EntityRef, FilePath, Vec3
from components.vehicle import Vehicle, Wheel
from components.voxels import CubeObject, GroundPatch, Placement, VoxelTerrain
from cubelet.app import App
from cubelet.many_worlds import render_many, step_many
from cubelet.opening import load_model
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
    NetworkError,
    PhysicsError,
    RendererError,
    SceneError,
)
from cubelet_core.frame import Frame
from cubelet_core.frames import Frames
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.rays import Ray
from cubelet_core.masks import ObjectMasks
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.colors import pack_colors, unpack_colors
from cubelet_core.voxel.coords import CubeCoord
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.formats import load_vox_to_cube, load_vox_to_cubebox, load_voxels, save_voxels
from cubelet_core.voxel.raycast import CellHit
from ecs.changes import ChangeLog
from ecs.clock import Clock
from ecs.columns import Column, ColumnComponent
from ecs.component import Component
from ecs.events import Events
from ecs.schedule import Phase, System
from ecs.snapshot import Restored
from ecs.table import Columns
from ecs.world import World
from scenes.samples import SAMPLE_ASSETS
from systems.animation import AnimationEnded
from systems.audio import Audio, SoundEnded
from systems.character import gaze, knock_back
from systems.hud import Hud
from systems.input import Input, PlayerInput, Pointer, Recording
from systems.interface import Ui, UiPressed
from systems.navigation import DestinationReached, Navigation, NavigationPath
from systems.physics import (
    ContactBegan,
    ContactEnded,
    JointState,
    Physics,
    RayHit,
    RayHits,
    TriggerBegan,
    TriggerEnded,
)
from systems.scene_changed import SceneChanged
from systems.sprites import ParticlesEnded
from systems.tweens import TweenEnded
from systems.voxels import VoxelHit, Voxels, VoxelsChanged

# These are imported on first use, which spares other programs their memory.
_HOMES = {
    "Picture": "cubelet.batch",
    "RenderRecord": "cubelet.batch",
    "Shot": "cubelet.batch",
    "Site": "cubelet.export.site",
    "export_site": "cubelet.export.site",
    "render_batch": "cubelet.batch",
    "render_file": "cubelet.batch",
    "save_film": "cubelet.batch",
    "turntable": "cubelet.batch",
    "serve": "cubelet.network.server.server",
    "Server": "cubelet.network.server.server",
    "join": "cubelet.network.client.client",
    "Client": "cubelet.network.client.client",
    "Player": "cubelet.network.players",
    "PlayerJoined": "cubelet.network.players",
    "PlayerLeft": "cubelet.network.players",
    "ServerOnly": "cubelet.network.kinds",
    "PyBulletCamera": "cubelet.pybullet_camera",
    "Clip": "cubelet_core.assets.rig",
    "WebDisplay": "cubelet_core.display.stream.display",
    "VoxelColliderBuilder": "cubelet_core.voxel.colliders",
    "FabricCube": "cubelet_core.voxel.fabric",
    "Faces": "cubelet_core.voxel.faces",
    "IntersectionRegion": "cubelet_core.voxel.regions",
    "traverse_faces_in_region": "cubelet_core.voxel.regions",
    "SdfCollider": "cubelet_core.voxel.sdf.field",
    "scene_schema": "scenes.schema",
}

if TYPE_CHECKING:
    from cubelet.batch import Picture, RenderRecord, Shot, render_batch, render_file, save_film, turntable
    from cubelet.export.site import Site, export_site
    from cubelet.network.client.client import Client, join
    from cubelet.network.kinds import ServerOnly
    from cubelet.network.players import Player, PlayerJoined, PlayerLeft
    from cubelet.network.server.server import Server, serve
    from cubelet.pybullet_camera import PyBulletCamera
    from cubelet_core.assets.rig import Clip
    from cubelet_core.display.stream.display import WebDisplay
    from cubelet_core.voxel.colliders import VoxelColliderBuilder
    from cubelet_core.voxel.fabric import FabricCube
    from cubelet_core.voxel.faces import Faces
    from cubelet_core.voxel.regions import IntersectionRegion, traverse_faces_in_region
    from cubelet_core.voxel.sdf.field import SdfCollider
    from scenes.schema import scene_schema
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'cubelet' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)


__all__ = [
    "LOD",
    "SAMPLE_ASSETS",
    "Aabb",
    "AnimationAction",
    "AnimationEnded",
    "Animator",
    "App",
    "AssetError",
    "Audio",
    "Axis",
    "BatchError",
    "Billboard",
    "Bounds",
    "Button",
    "Camera",
    "CellHit",
    "ChangeLog",
    "CharacterController",
    "Client",
    "Clip",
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
    "DestinationReached",
    "Display",
    "DisplayError",
    "Drone",
    "EntityError",
    "EntityRef",
    "Environment",
    "Events",
    "Fabric",
    "FabricCube",
    "Faces",
    "FilePath",
    "Fog",
    "Frame",
    "Frames",
    "GeometryAsset",
    "GeometryOptions",
    "GroundPatch",
    "Hud",
    "Image",
    "ImportFromModel",
    "Input",
    "InputMapping",
    "Instance",
    "Instanced",
    "IntersectionRegion",
    "InvalidValueError",
    "Joint",
    "JointState",
    "Light",
    "LimitError",
    "Material",
    "Materials",
    "Mesh",
    "MeshRenderer",
    "MissingAssetError",
    "Model",
    "ModelNode",
    "Navigation",
    "NavigationAgent",
    "NavigationPath",
    "NetworkError",
    "ObjectMasks",
    "Part",
    "ParticleEmitter",
    "ParticlesEnded",
    "Phase",
    "Physics",
    "PhysicsError",
    "PhysicsMaterial",
    "PhysicsSettings",
    "Picture",
    "Placement",
    "Player",
    "PlayerInput",
    "PlayerJoined",
    "PlayerLeft",
    "Pointer",
    "PointerMoved",
    "PyBulletCamera",
    "Ray",
    "RayHit",
    "RayHits",
    "Recording",
    "Rect",
    "RenderRecord",
    "RendererError",
    "Restored",
    "RigidBody",
    "SceneChanged",
    "SceneError",
    "Scrolled",
    "SdfCollider",
    "SdfShape",
    "Server",
    "ServerOnly",
    "Shot",
    "Site",
    "Sky",
    "Snapshot",
    "Sound",
    "SoundEnded",
    "Stereo",
    "Surface",
    "System",
    "Terrain",
    "Texture",
    "Transform",
    "TriggerBegan",
    "TriggerEnded",
    "Tween",
    "TweenEnded",
    "TweenTrack",
    "Ui",
    "UiBar",
    "UiButton",
    "UiColumn",
    "UiImage",
    "UiMenu",
    "UiNode",
    "UiPanel",
    "UiPressed",
    "UiRow",
    "UiText",
    "Vec3",
    "Vehicle",
    "VoxelColliderBuilder",
    "VoxelHit",
    "VoxelTerrain",
    "Voxels",
    "VoxelsChanged",
    "WebDisplay",
    "Wheel",
    "World",
    "export_site",
    "gaze",
    "join",
    "knock_back",
    "load_model",
    "load_vox_to_cube",
    "load_vox_to_cubebox",
    "load_voxels",
    "pack_colors",
    "render_batch",
    "render_file",
    "render_many",
    "save_film",
    "save_voxels",
    "scene_schema",
    "serve",
    "step_many",
    "traverse_faces_in_region",
    "turntable",
    "unpack_colors",
]

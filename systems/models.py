"""Gives each entity the `Geometry` that its components name. Equal requests share one model."""

from functools import cache
from math import prod
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from msgspec.structs import astuple

from components.fields import FieldMesh
from components.geometry import Geometry, NaturalCollider
from components.meshes import LOD, CustomMesh, GeometryAsset, Instanced, MeshRenderer, Terrain
from components.transform import Transform
from components.voxels import CubeObject
from cubelet_core import limits
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.model import Model, Part, Surface
from cubelet_core.errors import CubeletError, MissingAssetError, SceneError
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.primitives import PRIMITIVE_NAMES, primitive
from cubelet_core.geometry.rotations import compose
from cubelet_core.geometry.terrain import terrain_heights, terrain_mesh
from cubelet_core.text import did_you_mean
from ecs.schedule import Schedule
from ecs.world import World
from systems.lod import original_path
from systems.places import Notices, place_of

_LOOKS_ONLY = {
    "material_id",
    "base_material_id",
    "material",
    "materials",
    "enabled",
    "cast_shadows",
    "receive_shadows",
}
_NATURAL_COLLIDERS: dict[str, NaturalCollider] = {
    **dict.fromkeys(("cube", "box", "plane", "wall"), "box"),
    "sphere": "sphere",
    "capsule": "capsule",
    "cylinder": "cylinder",
}


class ResolveModels:
    def __init__(self, world: World) -> None:
        self._changed = world.watch(
            MeshRenderer, CustomMesh, GeometryAsset, Instanced, Terrain, LOD, CubeObject, FieldMesh
        )
        self._library = world.ensure_resource(AssetLibrary)
        self._notices = world.ensure_resource(Notices)
        self._terrains: WeakValueDictionary[tuple[Any, ...], Model] = WeakValueDictionary()
        self._terrain_vertices: int | None = None  # counted at most once in an update

    def __call__(self, world: World, dt: float) -> None:
        if not self._changed:
            return
        faults: dict[str, str] = {}
        self._terrain_vertices = None
        for entity, fields in self._changed.take().items():
            if not world.alive(entity):
                continue
            # Whether these two keep their own materials depends on the material id.
            if fields <= _LOOKS_ONLY and not (world.has(entity, CustomMesh) or world.has(entity, FieldMesh)):
                continue
            if world.has(entity, CubeObject):  # the voxel system gives its Geometry
                continue
            try:
                geometry = self._geometry(world, entity)
            except MissingAssetError as error:
                geometry = _placeholder()
                self._notices.missing_model(world, entity, error)
            except CubeletError as error:  # the other entities are still served
                geometry = _placeholder()
                faults.setdefault(str(error), f"{place_of(world, entity)}: {error}")
            if geometry == world.try_get(entity, Geometry):
                continue
            if geometry:
                world.add(entity, geometry)
                self._notices.pass_on(world, geometry.model)
            else:
                world.remove(entity, Geometry)
        if faults:
            raise SceneError(*faults.values())

    def _geometry(self, world: World, entity: int) -> Geometry | None:
        renderer = world.try_get(entity, MeshRenderer)
        origin_mode = renderer.origin_mode if renderer else None
        if renderer and (field := world.try_get(entity, FieldMesh)):
            return Geometry(
                field.model, origin_mode or "raw", "mesh", field.colored and not renderer.material_id
            )
        if terrain := world.try_get(entity, Terrain):
            return Geometry(self._terrain(world, terrain), origin_mode or "raw", "mesh")
        if (asset := world.try_get(entity, GeometryAsset)) and asset.path:
            return Geometry(
                self._shape(asset), origin_mode or ("bbox_center" if asset.options.recenter else "raw")
            )
        if instanced := world.try_get(entity, Instanced):
            return Geometry(_instances(self._primitive(world, entity, instanced.base_mesh_id), instanced))
        if renderer is None:
            return None
        if custom := world.try_get(entity, CustomMesh):
            return Geometry(custom.model, origin_mode or "raw", own_materials=not renderer.material_id)
        lod = world.try_get(entity, LOD)
        if path := original_path(lod, renderer) if lod else renderer.model_path:
            centered = "custom" in renderer.mesh_id.lower()
            model = self._library.model(path)
            return Geometry(model, origin_mode or ("bbox_center" if centered else "raw"), own_materials=True)
        model = _primitive_model(self._primitive(world, entity, renderer.mesh_id))
        known = primitive(renderer.mesh_id) is not None
        collider = _NATURAL_COLLIDERS.get(renderer.mesh_id.lower(), "convex" if known else "box")
        return Geometry(model, origin_mode or "raw", collider)

    def _terrain(self, world: World, terrain: Terrain) -> Model:
        if model := self._terrains.get(astuple(terrain)):
            return model
        if self._terrain_vertices is None:
            distinct = {astuple(each): each.segments for _, each in world.query(Terrain)}
            self._terrain_vertices = sum(map(prod, distinct.values()))
        limits.TERRAIN_VERTICES.check(self._terrain_vertices, "all terrains together")
        model = self._terrains[astuple(terrain)] = _terrain_model(terrain)
        return model

    def _shape(self, asset: GeometryAsset) -> Model:
        from cubelet_core.assets.shape_json import load_shape

        options = asset.options
        return self._library.load(
            asset.path,
            load_shape,
            scale=options.scale,
            recompute_normals=options.recompute_normals,
            flip_normals=options.flip_normals,
        )

    def _primitive(self, world: World, entity: int, mesh_id: str) -> Mesh:
        mesh = primitive(mesh_id)
        if mesh is None and mesh_id:
            needs = {"custom": "needs a modelPath", "terrain": "needs a Terrain"}.get(mesh_id.lower())
            cause = f"mesh {mesh_id!r} {needs or 'is unknown'}, so it is a cube"
            self._notices.warn(world, entity, cause, hint=lambda: _mesh_hint(mesh_id))
        return mesh or _cube()


def _cube() -> Mesh:
    cube = primitive("cube")
    assert cube is not None
    return cube


@cache
def _primitive_model(mesh: Mesh) -> Model:
    return Model.from_parts([Part(mesh)])


@cache
def _placeholder() -> Geometry:
    """A see-through red unit box with solid edges."""
    cube = _cube()
    corners = np.indices((2, 2, 2)).reshape(3, 8).T - 0.5
    edges = Mesh(
        corners, [(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit]
    )
    faces = Surface((1, 0, 0, 0.5), alpha_mode="blend", unlit=True)
    return Geometry(
        Model.from_parts([Part(cube, faces), Part(edges, Surface((1, 0, 0, 1)))]), own_materials=True
    )


def _terrain_model(terrain: Terrain) -> Model:
    heights = terrain_heights(
        terrain.segments,
        terrain.height_scale if terrain.noise_enabled else 0,
        terrain.noise_seed,
        terrain.noise_frequency,
        terrain.noise_octaves,
        terrain.noise_persistence,
        terrain.noise_lacunarity,
    )
    return Model.from_parts([Part(terrain_mesh(heights, terrain.size))])


def _instances(mesh: Mesh, instanced: Instanced) -> Model:
    """Two parts at most: the instances in the material's colour, and those with their own."""
    parts = []
    for tinted in (False, True):
        if group := [instance for instance in instanced.instances if (instance.color is not None) == tinted]:
            matrices = compose(
                [instance.position for instance in group],
                np.array([Transform.rotation.coerce(instance.rotation) for instance in group]),
                [instance.scale for instance in group],
            )
            tints = np.array([instance.color for instance in group], np.float32) if tinted else None
            parts.append(Part(mesh, model_from_mesh=matrices, tints=tints))
    return Model.from_parts(parts)


def _mesh_hint(mesh_id: str) -> str:
    if "." in mesh_id:
        return "; a file goes in modelPath"
    usual = {"ball": "sphere", "block": "cube", "floor": "plane", "ground": "plane", "quad": "plane"}
    return did_you_mean(usual.get(mesh_id.lower(), mesh_id), PRIMITIVE_NAMES)


def install(world: World, schedule: Schedule) -> None:
    schedule.add(ResolveModels(world), "prepare")

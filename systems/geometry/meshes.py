"""The sources whose meshes are made here: primitives, instances of them, terrains and users' own."""

from functools import cache
from math import prod
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from msgspec.structs import astuple

from components.geometry import Appearance, Geometry, NaturalCollider
from components.meshes import CustomMesh, Instanced, MeshRenderer, Terrain
from components.transform import Transform
from cubelet_core import limits
from cubelet_core.assets.model import Model, Part
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.pivot import OriginMode
from cubelet_core.geometry.primitives import PRIMITIVE_NAMES, primitive
from cubelet_core.geometry.rotations import compose
from cubelet_core.geometry.terrain import terrain_heights, terrain_mesh
from cubelet_core.text import did_you_mean
from ecs.store import ByKind
from ecs.world import World
from systems.diagnostics import Notices
from systems.geometry.source import Faults, Source, mesh_appearance

_NATURAL_COLLIDERS: dict[str, NaturalCollider] = {
    **dict.fromkeys(("cube", "box", "plane", "wall"), "box"),
    "sphere": "sphere",
    "capsule": "capsule",
    "cylinder": "cylinder",
}
# Equal instances share a model in all worlds, and with it a pivot and colliders' meshes.
_instanced: WeakValueDictionary[tuple[Any, ...], Model] = WeakValueDictionary()


class PrimitiveSource(Source):
    inputs = (MeshRenderer,)

    def applies(self, components: ByKind) -> bool:
        return MeshRenderer in components

    def geometry(self, entity: int, components: ByKind) -> Geometry:
        mesh_id = components[MeshRenderer].mesh_id
        collider = _NATURAL_COLLIDERS.get(mesh_id.lower(), "convex" if primitive(mesh_id) else "box")
        model = _primitive_model(_primitive(self.world, entity, mesh_id))
        return Geometry(model, origin_mode(components), collider)


class InstancedSource(Source):
    inputs = (Instanced, MeshRenderer)

    def applies(self, components: ByKind) -> bool:
        return Instanced in components

    def geometry(self, entity: int, components: ByKind) -> Geometry:
        instanced = components[Instanced]
        return Geometry(_instances(_primitive(self.world, entity, instanced.base_mesh_id), instanced))


class CustomMeshSource(Source):
    inputs = (CustomMesh, MeshRenderer)

    def applies(self, components: ByKind) -> bool:
        return CustomMesh in components and MeshRenderer in components

    def geometry(self, entity: int, components: ByKind) -> Geometry:
        return Geometry(components[CustomMesh].model, origin_mode(components))

    def appearance(self, components: ByKind, model: Model) -> Appearance:
        return mesh_appearance(components, own_materials=not components[MeshRenderer].material_id)


class TerrainSource(Source):
    """Equal terrains share one model."""

    inputs = (Terrain, MeshRenderer)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._models: WeakValueDictionary[tuple[Any, ...], Model] = WeakValueDictionary()
        self._vertex_count: int | None = None  # of all terrains, counted at most once in a pass

    def prepare(self, faults: Faults) -> None:
        self._vertex_count = None

    def applies(self, components: ByKind) -> bool:
        return Terrain in components

    def geometry(self, entity: int, components: ByKind) -> Geometry:
        terrain = components[Terrain]
        if (model := self._models.get(astuple(terrain))) is None:
            if self._vertex_count is None:
                distinct = {astuple(each): each.segments for _, each in self.world.query(Terrain)}
                self._vertex_count = sum(map(prod, distinct.values()))
            limits.TERRAIN_VERTICES.check(self._vertex_count, "all terrains together")
            model = self._models[astuple(terrain)] = _terrain_model(terrain)
        return Geometry(model, origin_mode(components), "mesh")


def origin_mode(components: ByKind, *, centered: bool = False) -> OriginMode:
    """The MeshRenderer's, if it gives one."""
    renderer: MeshRenderer | None = components.get(MeshRenderer)
    return (renderer.origin_mode if renderer else None) or ("bbox_center" if centered else "raw")


def cube() -> Mesh:
    mesh = primitive("cube")
    assert mesh is not None
    return mesh


def _primitive(world: World, entity: int, mesh_id: str) -> Mesh:
    mesh = primitive(mesh_id)
    if mesh is None and mesh_id:
        needs = {"custom": "needs a modelPath", "terrain": "needs a Terrain"}.get(mesh_id.lower())
        cause = f"mesh {mesh_id!r} {needs or 'is unknown'}, so it is a cube"
        world.ensure_resource(Notices).warn(world, entity, cause, hint=lambda: _mesh_hint(mesh_id))
    return mesh or cube()


@cache
def _primitive_model(mesh: Mesh) -> Model:
    return Model.from_parts([Part(mesh)])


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
    groups = []
    for tinted in (False, True):
        if group := [instance for instance in instanced.instances if (instance.color is not None) == tinted]:
            matrices = compose(
                [instance.position for instance in group],
                np.array([Transform.rotation.coerce(instance.rotation) for instance in group]),
                [instance.scale for instance in group],
            )
            tints = np.array([instance.color for instance in group], np.float32).tobytes() if tinted else None
            groups.append((matrices.tobytes(), tints))
    key = (mesh, *groups)
    return _instanced.get(key) or _instanced.setdefault(
        key, Model.from_parts(_part(mesh, *each) for each in groups)
    )


def _part(mesh: Mesh, matrices: bytes, tints: bytes | None) -> Part:
    """Its arrays lie in the bytes that are its model's key, so the key takes no memory of its own."""
    colors = None if tints is None else np.frombuffer(tints, np.float32).reshape(-1, 3)
    return Part(mesh, model_from_mesh=np.frombuffer(matrices).reshape(-1, 4, 4), tints=colors)


def _mesh_hint(mesh_id: str) -> str:
    if "." in mesh_id:
        return "; a file goes in modelPath"
    usual = {"ball": "sphere", "block": "cube", "floor": "plane", "ground": "plane", "quad": "plane"}
    return did_you_mean(usual.get(mesh_id.lower(), mesh_id), PRIMITIVE_NAMES)

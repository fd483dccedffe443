"""Finds the entity for a node, and spawns the cameras and lights of a model."""

import math

from components.animation import ImportFromModel, ModelNode
from components.camera import Camera
from components.geometry import Geometry
from components.light import Light
from components.meshes import MeshRenderer
from components.transform import Transform
from cubelet_core.assets.rig import NodeCamera, NodeLight, Rig
from cubelet_core.errors import EntityError
from cubelet_core.text import did_you_mean
from ecs.world import World
from systems.diagnostics import warn_at


def node_entity(world: World, entity: int, name: str | int) -> int:
    """The one that there is, or a new one. The entity's geometry must be up to date."""
    geometry = world.try_get(entity, Geometry) if world.components(entity) else None
    if not (rig := geometry and geometry.model.rig):
        raise EntityError(f"{world.describe(entity)} shows no glTF model, so it has no nodes")
    if (node := rig.find(name) if isinstance(name, str | int) else None) is None:
        hint = did_you_mean(str(name), rig.by_name) or "; `cubelet inspect` lists them"
        raise EntityError(f"the model of {world.describe(entity)} has no node {name!r}{hint}")
    return _node_entity(world, entity, rig, node)


def import_from_model(world: World, entity: int, rig: Rig | None) -> None:
    """Doing it again adds nothing."""
    wanted = world.get(entity, ImportFromModel)
    cameras = rig.cameras if rig and wanted.cameras else {}
    lights = rig.lights if rig and wanted.lights else {}
    if not (rig and (cameras or lights)):
        kinds = [kind for kind in ("cameras", "lights") if getattr(wanted, kind)]
        warn_at(world, entity, f"its model has no {' or '.join(kinds) or 'chosen objects'} to import")
    else:
        for node, light in lights.items():
            if not world.has(holder := _node_entity(world, entity, rig, node), Light):
                world.add(holder, _light(light))
        for number, (node, camera) in enumerate(cameras.items()):
            holder = _node_entity(world, entity, rig, node)
            if not any(world.has(child, Camera) for child in world.children(holder)):
                turned = Transform(rotation=(0, 1, 0, 0))  # ours looks along +Z
                name = f"{world.name(holder) or node} camera"
                world.spawn(_camera(camera, is_main=not number), turned, name=name, parent=holder)
    world.remove(entity, ImportFromModel)


def _node_entity(world: World, entity: int, rig: Rig, node: int) -> int:
    for child in world.children(entity):
        if (known := world.try_get(child, ModelNode)) and rig.find(known.node) == node:
            return child
    name = rig.names[node]
    return world.spawn(
        ModelNode(name if rig.find(name) == node else node),
        MeshRenderer(enabled=bool(rig.visible[node])),
        name=name,
        parent=entity,
    )


def _light(light: NodeLight) -> Light:
    return Light(
        light.kind,
        light.color,
        light.intensity,
        direction_y=0,
        direction_z=-1,
        range=light.range,
        decay=2,
        angle=light.outer_angle,
        penumbra=1 - light.inner_angle / light.outer_angle,
        cast_shadow=False,
        follow_rotation=True,
    )


def _camera(camera: NodeCamera, *, is_main: bool) -> Camera:
    if camera.perspective:
        return Camera(math.degrees(camera.extent), camera.near, camera.far, is_main=is_main)
    return Camera(60, camera.near, camera.far, "orthographic", camera.extent, is_main)

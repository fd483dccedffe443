"""What node entities change about a model's looks, and about the geometry that colliders are made from."""

import numpy as np

from components.geometry import Appearance
from components.meshes import MeshRenderer
from cubelet_core.animation.instances import Instances
from cubelet_core.arrays import Bools, Floats, Floats32
from cubelet_core.assets.model import Model, Part
from cubelet_core.assets.rig import Rig
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.raster.layouts import POSE_HEADER
from ecs.world import World
from systems.animation.nodes import BoundNode
from systems.geometry.source import mesh_appearance


class EditedModel(Model):
    """A model at rest, with its hidden nodes left out and its moved ones moved. Its pivot stays."""

    original: Model

    def __init__(self, original: Model, parts: list[Part]) -> None:
        super().__init__(tuple(parts), original.bounds, original.warnings, original.faults, original._source)
        object.__setattr__(self, "original", original)


def part_appearances(
    world: World, rig: Rig, whole: Appearance, nodes: list[BoundNode]
) -> tuple[Appearance, ...]:
    """For each of the rig's parts. A node's MeshRenderer counts for all below it, the nearest first."""
    if not nodes and rig.visible.all():
        return (whole,) * len(rig.parts)
    renderers = {bound.node: world.try_get(bound.entity, MeshRenderer) for bound in nodes}
    looks, parents, visible = {-1: whole}, rig.parents.tolist(), rig.visible.tolist()
    for node in rig.order.tolist():
        look = looks[parents[node]]
        if renderer := renderers.get(node):
            own = mesh_appearance({MeshRenderer: renderer}, own_materials=not renderer.material_id)
            look = Appearance(
                own.material_id or look.material_id,
                () if own.material_id else look.part_material_ids,
                (*look.overrides, *own.overrides),
                look.visible and own.visible,
                look.cast_shadows and own.cast_shadows,
                look.receive_shadows and own.receive_shadows,
            )
        elif not visible[node]:
            look = look._replace(visible=False)
        looks[node] = look
    return tuple(looks[part.node] for part in rig.parts)


def posed_parts(instances: Instances, pose: Floats32, chosen: Bools, local_from_rig: Floats) -> list[Part]:
    """The chosen parts of a rig as still ones, in a pose."""
    parts = []
    for index in np.flatnonzero(chosen).tolist():
        part, offsets = instances.rig.parts[index], instances.layout.offsets[index]
        if offsets[3] < 0:
            parts.append(Part(part.mesh, part.surface, (local_from_rig @ node_matrix(pose, part.node))[None]))
        else:
            parts.append(
                Part(
                    Mesh(instances.vertices(pose, index), part.mesh.indices),
                    part.surface,
                    local_from_rig[None],
                )
            )
    return parts


def node_model(instances: Instances, node: int) -> Model | None:
    """A node and all below it at rest, in its own space; None if it has no mesh."""
    inside = instances.rig.subtree(node)[[part.node for part in instances.rig.parts]]
    pose = instances.rest_pose(None)
    if not inside.any() or not 0 < abs(np.linalg.det(matrix := node_matrix(pose, node))) < np.inf:
        return None
    return Model.from_parts(posed_parts(instances, pose, inside, np.linalg.inv(matrix).astype(float)))


def node_matrix(pose: Floats32, node: int) -> Floats:
    return np.vstack([pose[POSE_HEADER + 12 * node :][:12].reshape(3, 4), np.eye(4)[3]])

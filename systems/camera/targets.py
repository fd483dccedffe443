"""What a camera needs to know of its target's shape."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from components.camera import Camera
from components.character import CharacterController
from components.geometry import Pivot
from components.meshes import MeshRenderer
from components.transform import Transform
from cubelet_core.arrays import Floats
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.physics.poses import Vec
from ecs.world import World

_MAX_MEMBERS = 64  # of a target's family that are looked at, nearest first
_MIN_LIFT = 0.05  # metres


def middle(world: World, camera: Camera, target: int, matrices: Floats) -> Vec:
    """A point well inside the target. Its origin is often at its feet, and so at times under the floor."""
    x, y, z = matrices[world.get(target, Transform).row, :3, 3].tolist()
    character = world.try_get(target, CharacterController)
    if character and character.middle_height is not None:
        return x, y + character.middle_height, z
    for _, box, matrix in _parts(world, target, matrices):
        x, y, z = (matrix[:3, :3] @ box.center + matrix[:3, 3]).tolist()
        if box.size[1] > 0:
            return x, y, z
        break  # a flat one lies on the floor too
    return x, y + max(camera.focus_offset[1], _MIN_LIFT), z


def hidden_from(world: World, camera: Camera, target: int, eye: Floats, matrices: Floats) -> int | None:
    """What a first person must not draw. As little as will do, so that what it holds still shows."""
    if camera.hide_target is not None or not world.has(target, CharacterController):
        return target if camera.hide_target else None
    around = [
        entity
        for entity, box, matrix in _parts(world, target, matrices)
        if _gap(box.transformed(matrix), eye) <= camera.near
    ]
    if len(around) != 1:
        return target if around else None
    renderer = world.try_get(around[0], MeshRenderer)
    if renderer and not renderer.model_path and world.children(around[0]):
        return None  # a primitive has only back faces to show from inside, and those are not drawn
    return around[0]


def _gap(box: Aabb, point: Floats) -> float:
    return float(np.maximum(box.min - point, point - box.max).max())


def _parts(world: World, target: int, matrices: Floats) -> Iterator[tuple[int, Aabb, Floats]]:
    """The entities at or under it that have a mesh, each with its own box and its world matrix."""
    family = [target]
    for entity in islice(family, _MAX_MEMBERS):
        if (pivot := world.try_get(entity, Pivot)) and pivot.bounds and world.has(entity, Transform):
            yield entity, pivot.bounds, matrices[world.get(entity, Transform).row]
        family += world.children(entity)

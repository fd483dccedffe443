"""Keeps a third-person camera out of colliders, and its target in sight."""

import math
from dataclasses import replace

import numpy as np

from components.camera import Camera
from cubelet_core.arrays import Floats
from cubelet_core.physics.poses import Vec, scaled
from cubelet_core.raster.view import View
from ecs.world import World
from systems.camera import targets
from systems.camera.state import target_of
from systems.physics import Physics
from systems.physics.checks import MAX_DISTANCE

_GUARD = np.array([(0, 0, -1), (-1, -1, -1), (1, -1, -1), (-1, 1, -1), (1, 1, -1)], np.float64)
_MARGIN = 1.5
_FLAT = 0.7  # the least vertical part of a floor's or a ceiling's normal


def avoid_collisions(world: World, camera: Camera, view: View, aspect: float, matrices: Floats) -> View:
    """The view, slid along a floor or a ceiling in its way, and drawn in towards its target before a wall."""
    if not camera.avoid_walls or (target := target_of(world, camera)) is None:
        return view
    physics = world.resource(Physics)
    middle = targets.middle(world, camera, target, matrices)
    # The guard points and `middle` span a pyramid that holds the eye and its near plane.
    radius = _MARGIN * view.near * math.hypot(1, view.spread(aspect) if view.perspective else 0)
    share, normal_y = _free_fraction(view, radius, physics, target, middle)
    if share < 1 and abs(normal_y) > _FLAT:
        eye = view.position.copy()
        # The rise that was free, with room for the guard to tip as the camera turns.
        rise = eye[1] - middle[1]
        eye[1] = middle[1] + rise * share - math.copysign(1.5 * radius * (1 - share), -normal_y)
        view = replace(
            view, position=eye, rotation=view.rotation @ _tipping(view, eye - view.position, middle, share)
        )
        share, _ = _free_fraction(view, radius, physics, target, middle)
    if share == 1:
        return view
    # Shrinking the near plane with the pyramid keeps it inside.
    return replace(
        view, position=middle + (view.position - middle) * share, near=view.near * max(share, 1e-3)
    )


def _free_fraction(
    view: View, radius: float, physics: Physics, target: int, middle: Vec
) -> tuple[float, float]:
    """The fraction of the way to the guard points that is clear, and the y of the normal that ends it."""
    rays = (view.position - middle + radius * _GUARD @ view.rotation.T).tolist()
    lengths = [math.hypot(*ray) for ray in rays]
    share, normal_y = 1.0, 0.0
    if all(1e-4 < length < MAX_DISTANCE for length in lengths) and math.hypot(*middle) < MAX_DISTANCE:
        directions = [scaled(ray, 1 / length) for ray, length in zip(rays, lengths, strict=True)]
        hits = physics.probe([middle] * len(rays), directions, max(lengths), None, target)
        for hit, length in zip(hits, lengths, strict=True):
            if hit and hit.distance < share * length:
                share, normal_y = hit.distance / length, hit.normal[1]
    return share, normal_y


def _tipping(view: View, moved: Floats, middle: Vec, share: float) -> Floats:
    """The turn about its own X that leaves `middle` a `share` as far off centre after a move."""
    _, y, z = (middle - view.position) @ view.rotation
    _, new_y, new_z = (middle - view.position - moved) @ view.rotation
    angle = math.atan2(new_y, new_z) - share * math.atan2(y, z)
    sine, cosine = math.sin(angle), math.cos(angle)
    return np.array([(1, 0, 0), (0, cosine, sine), (0, -sine, cosine)])

"""What each overlay draws: (N, 2, 3) segments in the world, with their colour.

`matrices` are the world matrices that the picture was drawn with.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from components.geometry import Bounds
from components.transform import Transform
from cubelet_core.arrays import Floats
from cubelet_core.geometry.aabb import transform_boxes
from cubelet_core.geometry.rotations import matrix_from_quat, normalized
from cubelet_core.physics.engine import ColliderDesc
from cubelet_core.raster.view import View
from ecs.world import World
from systems.animation import Animation
from systems.bounds import LocalBoxes
from systems.physics import Physics
from systems.regions import live_regions
from systems.render.overlays.lines import Color
from systems.render.overlays.outlines import box_edges, outline

Strokes = Iterator[tuple[Floats, Color]]
Source = Callable[[World, Floats, View], Strokes]

_BOUNDS, _REGIONS = (255, 220, 0), (255, 60, 255)
_COLLIDERS = {
    "dynamic": (0, 255, 90),
    "kinematic": (255, 140, 0),
    "fixed": (0, 200, 255),
    "trigger": (255, 255, 255),
}
_AXES = ((255, 40, 40), (40, 255, 40), (60, 110, 255))
_AXIS_LENGTH = 0.1  # of half the picture's height
_HIGH_SIDES = (np.arange(8)[:, None] >> np.arange(3)) & 1


def bounds(world: World, matrices: Floats, view: View) -> Strokes:
    world.resource(Animation).tighten_bounds()
    columns, rows = world.columns(Bounds), world.rows(Bounds)
    lows, highs = transform_boxes(
        matrices[columns.transform_row[rows]],
        *world.resource(LocalBoxes).corners[columns.local_box[rows]].swapaxes(0, 1),
    )
    yield box_edges(np.where(_HIGH_SIDES, highs[:, None], lows[:, None])), _BOUNDS


def regions(world: World, matrices: Floats, view: View) -> Strokes:
    yield box_edges(live_regions(world)), _REGIONS


def pivots(world: World, matrices: Floats, view: View) -> Strokes:
    """The origin and axes of everything that has geometry, the same size however far off."""
    poses = matrices[world.columns(Bounds).transform_row[world.rows(Bounds)]]
    origins = poses[:, :3, 3]
    depths = (origins - view.position) @ view.rotation[:, 2:] if view.perspective else 1
    for axis, color in enumerate(_AXES):
        tips = origins + normalized(poses[:, :3, axis]) * depths * view.half_height * _AXIS_LENGTH
        yield np.stack([origins, tips], axis=1), color


class Colliders:
    """The shapes that the physics engine was given, coloured by the kind of their body."""

    def __init__(self) -> None:
        # By id: hashing all parts is slow.
        self._known: dict[int, tuple[tuple[ColliderDesc, ...], Floats]] = {}

    def __call__(self, world: World, matrices: Floats, view: View) -> Strokes:
        known, self._known = self._known, {}
        found: dict[str, list[Floats]] = defaultdict(list)
        for record, pose in world.resource(Physics).placed_bodies():
            rotation = matrix_from_quat(pose.rotation)
            position = matrices[world.get(record.entity, Transform).row, :3, 3]
            for kind, colliders in ((record.desc.kind, record.desc.colliders), ("trigger", record.triggers)):
                if colliders:
                    _, local = self._known[id(colliders)] = known.get(id(colliders)) or (
                        colliders,
                        _outlines(colliders),
                    )
                    found[kind].append(local @ rotation.T + position)
        for kind, color in reversed(_COLLIDERS.items()):
            if found[kind]:
                yield np.concatenate(found[kind]), color


def _outlines(colliders: tuple[ColliderDesc, ...]) -> Floats:
    """In their body's space."""
    placed = ((outline(collider.shape), *collider.body_from_collider) for collider in colliders)
    return np.concatenate([lines @ matrix_from_quat(turn).T + shift for lines, shift, turn in placed])

"""Voxel models and grounds for the physics lab."""

import numpy as np

from components.physics import Collider, RigidBody
from components.transform import Transform
from components.voxels import CubeObject
from cubelet_core.voxel.box import CubeBox
from systems.regions import Regions
from tests.physics.lab import DULL

GREY = "#808080"


def block(*size):
    return CubeBox.empty(size).fill_box((0, 0, 0), size, GREY)


def field(side=64, height=32, floor=8):
    """Flat ground with room above it."""
    return CubeBox.empty((side, height, side)).fill_box((0, 0, 0), (side, floor, side), GREY)


def from_marks(marks):
    return CubeBox.from_dense(np.asarray(marks, np.uint32) * 0xFF808080)


def ground(
    lab, box, voxel_size=0.1, position=(0, -0.8, 0), rotation=None, scale=1, material=DULL, **collider
):
    """By default, the top of a `field` is at y = 0 and its corner at x = z = 0."""
    return lab.spawn(
        Transform(position, rotation, np.broadcast_to(scale, 3)),
        CubeObject(box=box, voxel_size=voxel_size, origin_mode="raw"),
        Collider(physics_material=material, **collider),
        name="Ground",
    )


def model(lab, box, position, rotation=None, scale=1, voxel_size=0.1, **body):
    return lab.spawn(
        Transform(position, rotation, np.broadcast_to(scale, 3)),
        CubeObject(box=box, voxel_size=voxel_size),
        RigidBody(**{"material": DULL, **body}),
        name="Model",
    )


def edit(lab, entity, low, high, color=None):
    voxels = lab.world.get(entity, CubeObject)
    voxels.box = voxels.box.fill_box(low, high, color)


def faces(lab):
    return lab.world.resource(Regions).faces

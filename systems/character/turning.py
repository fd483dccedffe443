"""Turns characters about +Y."""

import math

from cubelet_core.physics.poses import Pose, Vec, product
from ecs.schedule import Schedule
from ecs.table import Columns, mark_written, untracked
from systems.character.intents import set_look_yaw
from systems.character.stride import Stride
from systems.physics.bodies import Bodies
from systems.physics.simulation import Simulation

_MAX_STEP_ANGLE = 0.3  # radians: engines integrate larger turns inexactly


def turn_in_step(bodies: Bodies, stride: Stride, velocity: Vec, dt: float) -> None:
    """Have the engine turn a body that faces its way, which costs far less than placing it anew.

    Locked rotation stops torques, and not a given angular velocity. A view must turn before the step.
    """
    if stride.character.face_movement and abs(stride.turn) <= _MAX_STEP_ANGLE:
        bodies.engine.set_velocity(stride.record.handle, velocity, (0.0, stride.turn / dt, 0.0))
        stride.turn = 0.0


def turn_bodies(
    simulation: Simulation, schedule: Schedule, transforms: Columns, strides: list[Stride]
) -> None:
    """Turn them at once. The simulation must be in sync."""
    bodies, rotations = simulation.bodies, untracked(transforms, "rotation")
    rows = bodies.rows[[stride.record.handle for stride in strides]]
    turned = []
    for stride, (x, y, z, w) in zip(strides, rotations[rows].tolist(), strict=True):
        half, length = (stride.turn + stride.spin) / 2, math.hypot(x, y, z, w) or 1.0
        turned.append(product((0.0, math.sin(half) / length, 0.0, math.cos(half) / length), (x, y, z, w)))
        if stride.spin and (character := stride.character).face_movement:
            set_look_yaw(character, character.view_yaw(0.0) + stride.spin)
    mark_written(transforms, rows)
    rotations[rows] = turned
    if simulation.changes.nested or transforms.level[rows].any():
        return  # other bodies may hang on these, or a parent may stretch them: the simulation finds out
    # A turn changes no shape here. Telling the engine at once spares the costly check for that.
    schedule.run(("transforms",))
    positions = transforms.world_from_local[rows, :3, 3].tolist()
    for stride, position, rotation in zip(strides, positions, turned, strict=True):
        bodies.move(stride.record, Pose(tuple(position), rotation))
    simulation.changes.ignore_simulated_moves()

"""Takes from the systems what a save needs beside the components, and gives it back after loading."""

import math
from collections import defaultdict
from contextlib import suppress

import msgspec
import numpy as np

from components.camera import Camera
from components.physics import Joint, RigidBody
from components.saved_state import SavedState
from cubelet_core.errors import CubeletError, InvalidValueError, PhysicsError
from cubelet_core.physics.poses import Pose, Vec
from ecs.world import World
from scenes.report import Report
from systems.camera import CameraPoses
from systems.camera.state import CameraPose, own_mode
from systems.character import WalkCharacters
from systems.character.body import CharacterShape
from systems.physics import Physics, checks
from systems.physics.bodies import AT_REST, KinematicMove
from systems.physics.joints import SavedJoint
from systems.physics.simulation import Simulation, SimulationState

_DESPAWNED = -1  # an id that no entity has


class SavedStates(dict[int, SavedState]):
    """A resource between reading a scene and `resume`."""


class Capture:
    """`states` by entity, and copies of the moving `bodies` with their present velocities."""

    def __init__(self, world: World, report: Report) -> None:
        self.states: defaultdict[int, SavedState] = defaultdict(SavedState)
        self.bodies: dict[int, RigidBody] = {}
        try:
            if any(world.query(RigidBody)) or any(world.query(Joint)):
                self._take_physics(world)
        except CubeletError as error:  # the rest of the world is still worth saving
            report.warn("physics", f"bodies are saved with their starting velocities, since {error}")
        for entity, joint in world.query(Joint):
            if joint.connected_body is not None and not world.alive(joint.connected_body):
                self.states[entity].connected_body_despawned = True
        for entity, shape in world.resource(WalkCharacters).shapes().items():
            self.states[entity].character_shape = shape
        for entity, (mode, _, pose) in world.resource(CameraPoses).by_camera.items():
            camera = world.try_get(entity, Camera)
            if camera and mode == own_mode(world, camera):  # an App's own camera mode is not saved
                self.states[entity].camera_pose = (mode, *pose)

    def _take_physics(self, world: World) -> None:
        simulation = world.resource(Simulation)
        try:
            simulation.sync()
        except PhysicsError:  # the next step tells of it; the other bodies are up to date all the same
            if simulation.closed:
                raise
        motions = simulation.state()
        for entity, body in world.query(RigidBody):
            if simulation.changes.has_unapplied_velocity(entity):
                continue
            linear, angular = now = motions.velocities.get(entity, AT_REST)
            # An engine may hold 32-bit numbers, so a body that has not moved yet is only close.
            if not np.allclose(now, (body.velocity, body.angular_velocity), rtol=1e-6, atol=0):
                self.bodies[entity] = msgspec.structs.replace(body, velocity=linear, angular_velocity=angular)
        for entity, push in motions.forces.items():
            self.states[entity].applied_force = push
        for entity, (origin, velocities) in motions.moves.items():
            self.states[entity].previous_pose = origin and _flat(origin)
            self.states[entity].last_velocities = velocities
        for entity, (frames, detached, position, _) in motions.joints.items():
            self.states[entity].joint_position = position
            if detached:
                self.states[entity].joint_detached = True
            elif frames and not simulation.joints.is_as_posed(entity):
                self.states[entity].joint_frames = _flat(frames[0]), _flat(frames[1])


def check(state: SavedState) -> None:
    """Raise `InvalidValueError` for numbers that must not reach a physics engine."""
    for pose in filter(None, (state.previous_pose, *(state.joint_frames or ()))):
        checks.vector(pose[:3], "a position", checks.MAX_DISTANCE)
        if not math.isclose(math.hypot(*pose[3:]), 1, abs_tol=1e-3):
            raise InvalidValueError("a pose must end with a quaternion of length 1")
    checks.within(
        state.joint_position or 0, "a joint's position", (-checks.MAX_DISTANCE, checks.MAX_DISTANCE)
    )
    for velocity in state.last_velocities or ():
        checks.vector(velocity, "a velocity", checks.MAX_SPEED)
    if state.character_shape and state.character_shape[1] >= state.character_shape[2]:
        raise InvalidValueError("a character's ride height must be less than its height")


def resume(world: World, kept: SimulationState | None = None) -> None:
    """Hand the states of a scene that was just read to the systems, which must be installed.

    `kept` is the state of the bodies that stay from the scene before.
    """
    states = world.ensure_resource(SavedStates)
    world.remove_resource(SavedStates)
    motions, shapes = kept or SimulationState({}, {}, {}, {}), {}
    forces: dict[int, tuple[Vec, Vec]] = {}
    for entity, state in states.items():
        if state.applied_force:
            forces[entity] = state.applied_force
        if state.previous_pose or state.last_velocities:
            origin = _pose(state.previous_pose) if state.previous_pose else None
            motions.moves[entity] = KinematicMove(origin, state.last_velocities)
        if joint := world.try_get(entity, Joint):
            if state.connected_body_despawned and joint.connected_body is None:
                joint.connected_body = _DESPAWNED
            if (frames := state.joint_frames) or state.joint_detached or state.joint_position is not None:
                poses = frames and (_pose(frames[0]), _pose(frames[1]))
                motions.joints[entity] = SavedJoint(poses, state.joint_detached, state.joint_position)
        if state.character_shape:
            shapes[entity] = CharacterShape(*state.character_shape)
        if state.camera_pose:
            mode, pose = state.camera_pose[0], CameraPose(*state.camera_pose[1:])
            world.resource(CameraPoses).by_camera[entity] = mode, pose, pose
    if shapes:
        characters = world.resource(WalkCharacters)
        characters.resume(
            {each: shape for each, shape in characters.shapes().items() if world.alive(each)} | shapes
        )
    if forces or any(motions):
        world.resource(Simulation).resume(motions)
        # The state fits the world as it is now. A faulty body is reported by the first step.
        with suppress(PhysicsError):
            physics = world.resource(Physics)
            physics.sync()
            for entity, (force, torque) in forces.items():
                if world.has(entity, RigidBody):
                    physics.apply_force(entity, force)
                    physics.apply_torque(entity, torque)


def _flat(pose: Pose) -> tuple[float, ...]:
    return (*pose.position, *pose.rotation)


def _pose(numbers: tuple[float, ...]) -> Pose:
    x, y, z, i, j, k, w = numbers
    return Pose((x, y, z), (i, j, k, w))

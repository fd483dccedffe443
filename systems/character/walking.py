"""Sets each character's velocity for the step."""

import math

from components.character import CharacterController, InputMapping
from components.physics import Collider, PhysicsSettings, RigidBody
from components.transform import Transform
from cubelet_core.errors import PhysicsError
from cubelet_core.physics.poses import ZERO, Vec, add, cross, product, scaled
from ecs.changes import WHOLE
from ecs.schedule import Schedule
from ecs.world import World
from systems.character.body import SHAPING_FIELDS, CharacterShape, fit_body, release_body
from systems.character.ground_probe import GroundHit, GroundProbe, Obstacle
from systems.hud import Hud
from systems.input import Input
from systems.physics import Physics
from systems.physics.frames import pose_of
from systems.steering import along_heading, facing, pitch_wanted, turn_wanted, yaw_of

_ACCELERATION, _AIR_ACCELERATION = 10.0, 3.0  # top speeds gained or lost in a second
_MIN_TOP_SPEED = 1.0  # m/s: one that cannot walk can still stop
_RIDE_SPRING = 30.0  # 1/s: how fast the feet close on the ground
_LOOK_SPEED = 90.0  # degrees a second
_DIRECTIONS = ("left", "right", "backward", "forward", "jump")
_DEFAULT_KEYS = InputMapping()
HELP = {"W A S D": "walk", "Space": "jump", "arrows": "look around"}


def gaze(world: World, entity: int) -> tuple[Vec, Vec]:
    """Where a character's eyes are, and the unit vector along which they look, as of the last step."""
    character = world.get(entity, CharacterController)
    pose = pose_of(world.columns(Transform), world.get(entity, Transform).row)
    eyes = add(pose.position, (0.0, character.eye_height, 0.0))
    return eyes, facing(yaw_of(pose.rotation), character.look_pitch)


class WalkCharacters:
    def __init__(self, world: World, schedule: Schedule) -> None:
        self._world = world
        self._schedule, self._physics = schedule, world.ensure_resource(Physics, world, schedule)
        self._input, self._columns = world.ensure_resource(Input, world), world.columns(Transform)
        self._changed = world.watch(CharacterController)
        self._shapes: dict[int, CharacterShape] = {}
        self._actions: dict[int, list[str]] = {}  # each one's, for the _DIRECTIONS
        if self._changed:
            self._add_help(world)

    def __call__(self, world: World, dt: float) -> None:
        if self._changed:
            self._take_changes(world)
        if self._shapes:
            for entity, character, body, collider, transform in world.query(
                CharacterController, RigidBody, Collider, Transform
            ):
                if body.enabled and entity in self._shapes:
                    self._walk(world, entity, character, collider, transform, dt)

    def shapes(self) -> dict[int, CharacterShape]:
        """The characters whose bodies are set up, and are not due to be set up again."""
        return {
            entity: shape
            for entity, shape in self._shapes.items()
            if self._changed.get(entity, frozenset()).isdisjoint((WHOLE, *SHAPING_FIELDS))
            or not self._world.has(entity, CharacterController)
        }

    def resume(self, shapes: dict[int, CharacterShape]) -> None:
        """Go on from a snapshot or a save. Setting a body up again would undo what a game has set on it."""
        self._changed.take()
        self._shapes, self._actions = dict(shapes), {}
        for entity in shapes:
            self._changed.mark(entity, "input_mapping")
        for entity, _ in self._world.query(CharacterController):
            if entity not in shapes:
                self._changed.mark(entity)

    def _take_changes(self, world: World) -> None:
        """An entity leaves the log once it is done, which also drops the marks that fitting it makes."""
        for entity in self._changed.peek():
            try:
                self._update(world, entity, self._changed.get(entity, frozenset()))
            except PhysicsError:  # it is reported once, and the other characters wait for the next step
                self._changed.pop(entity, None)
                raise
            self._changed.pop(entity, None)

    def _update(self, world: World, entity: int, fields: frozenset[str]) -> None:
        character = world.try_get(entity, CharacterController)
        if character is None or not world.has(entity, Transform):
            self._actions.pop(entity, None)
            if shape := self._shapes.pop(entity, None):
                release_body(world, entity, shape)
            return
        if not fields.isdisjoint((WHOLE, "input_mapping")):
            self._actions[entity] = [self._action(name, character.input_mapping) for name in _DIRECTIONS]
        if not fields.isdisjoint((WHOLE, *SHAPING_FIELDS)):
            self._schedule.settle()
            self._shapes[entity] = fit_body(world, entity, character)
            self._add_help(world)

    def _add_help(self, world: World) -> None:
        if any(character.control_mode == "auto" for _, character in world.query(CharacterController)):
            hud = world.ensure_resource(Hud)
            hud.help.update({keys: meaning for keys, meaning in HELP.items() if keys not in hud.help})

    def _action(self, direction: str, mapping: InputMapping) -> str:
        key: str = getattr(mapping, direction).lower().removeprefix("arrow").replace(" ", "space")
        if key == getattr(_DEFAULT_KEYS, direction):
            return direction
        self._input.bind(f"key_{key}", key)
        return f"key_{key}"

    def _inputs(
        self, entity: int, character: CharacterController, dt: float
    ) -> tuple[float, float, bool, float]:
        """To go right, to go forward, to jump, and to turn by so many radians."""
        if not character.enabled:
            return 0.0, 0.0, False, 0.0
        if character.control_mode == "manual":
            return *character.move, character.jump, 0.0
        actions, (left, right, backward, forward, jump) = self._input, self._actions[entity]
        turn = 0.0
        if (
            character.input_mapping.forward.lower() == _DEFAULT_KEYS.forward
        ):  # or the arrows may be its own keys
            turn = turn_wanted(actions, character.turn_speed * dt)
            if (
                pitch := pitch_wanted(actions, character.look_pitch, _LOOK_SPEED * dt)
            ) != character.look_pitch:
                character.look_pitch = pitch
        return actions.axis(left, right), actions.axis(backward, forward), actions.held(jump), turn

    def _walk(
        self,
        world: World,
        entity: int,
        character: CharacterController,
        collider: Collider,
        transform: Transform,
        dt: float,
    ) -> None:
        physics, shape = self._physics, self._shapes[entity]
        right, forward, jumps, turn = self._inputs(entity, character, dt)
        physics.sync()
        position, rotation = pose_of(self._columns, transform.row)
        feet = add(position, (0.0, shape.feet, 0.0))
        velocity = physics.motion(entity)[1]
        gravity = world.resource(PhysicsSettings).gravity[1] * character.gravity_scale
        falling = velocity[1] + gravity * dt
        # One who stands keeps to ground that drops away by a step; one who falls, to what it reaches now.
        reach = max(shape.ride_height, shape.radius) if character.is_grounded else max(-falling * dt, 0.0)
        probe = GroundProbe(physics, entity, feet, shape, character.slope_limit, collider.mask)
        ground, obstacles = probe.below(reach)

        ground_velocity, spin = self._ground_motion(ground, feet) if ground else (ZERO, 0.0)
        direction = along_heading(yaw_of(rotation) + turn, right, 0.0, forward)
        max_change = (
            (_ACCELERATION if ground else _AIR_ACCELERATION) * max(character.max_speed, _MIN_TOP_SPEED) * dt
        )
        x, z = _move_towards(velocity, add(ground_velocity, direction, character.max_speed), max_change)
        obstacles += probe.ahead(scaled((x - ground_velocity[0], 0.0, z - ground_velocity[2]), dt))
        x, z = _slide_along(x, z, obstacles, ground_velocity, dt)

        y, stands = falling, False
        if ground:
            (slope_x, slope_y, slope_z), rise = ground.normal, ground.rise
            along = (
                ground_velocity[1]
                - (slope_x * (x - ground_velocity[0]) + slope_z * (z - ground_velocity[2])) / slope_y
            )
            standing = along + rise * (
                min(_RIDE_SPRING, 1 / dt) if rise > 0 or character.is_grounded else 1 / dt
            )
            stands = character.is_grounded or falling <= standing
            if stands and jumps:
                y, stands = max(ground_velocity[1], 0.0) + character.jump_strength + gravity * dt / 2, False
            elif stands:
                y = standing
        elif character.is_grounded:
            y = min(velocity[1], 0.0) + gravity * dt  # or the ride spring would launch it off a ledge
        if stands != character.is_grounded:
            character.is_grounded = stands
        physics.steer(entity, (x, y, z), ZERO)
        if half := (turn + spin * dt * stands) / 2:
            transform.rotation = product(
                (0.0, math.sin(half), 0.0, math.cos(half)), tuple(transform.rotation.tolist())
            )

    def _ground_motion(self, ground: GroundHit, feet: Vec) -> tuple[Vec, float]:
        """The ground's velocity at the feet, and how fast it turns about +Y."""
        _, linear, angular = self._physics.motion(ground.entity)
        if angular == ZERO:
            return linear, 0.0
        center = tuple(self._physics.center_of_mass(ground.entity).tolist())
        return add(linear, cross(angular, add(feet, center, -1))), angular[1]


def _move_towards(velocity: Vec, wanted: Vec, most: float) -> tuple[float, float]:
    """The level velocity after a change of at most `most` towards what is wanted."""
    x, z = wanted[0] - velocity[0], wanted[2] - velocity[2]
    share = most / max(math.hypot(x, z), most)
    return velocity[0] + x * share, velocity[2] + z * share


def _slide_along(
    x: float, z: float, obstacles: list[Obstacle], ground_velocity: Vec, dt: float
) -> tuple[float, float]:
    """Without the speed that would drive the body into them. They are taken to move with the ground."""
    for out_x, out_z, clearance in obstacles:
        excess = (ground_velocity[0] - x) * out_x + (ground_velocity[2] - z) * out_z - clearance / dt
        if excess > 0:
            x, z = x + out_x * excess, z + out_z * excess
    return x, z

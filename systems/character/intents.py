"""What each character wants in a step, from the player's actions or from its own fields."""

import math

from components.character import CharacterController, InputMapping
from ecs.world import World
from systems.camera import Cameras
from systems.character.stride import Stride
from systems.input import Input, PlayerInput
from systems.steering import AIM_SPEED, pitch_wanted, turn_wanted

_LOOK_SPEED = 90.0  # degrees a second
_DIRECTIONS = ("left", "right", "backward", "forward", "jump")
_DEFAULT_KEYS = InputMapping()


class Intents:
    def __init__(self, world: World) -> None:
        self._input, self._cameras = (
            world.ensure_resource(Input, world),
            world.ensure_resource(Cameras, world),
        )
        self.actions: dict[int, list[str]] = {}  # each character's, for the _DIRECTIONS
        self._camera_yaw: float | None = None

    def bind(self, entity: int, mapping: InputMapping) -> None:
        self.actions[entity] = [self._action(name, mapping) for name in _DIRECTIONS]

    def begin_step(self) -> None:
        self._camera_yaw = None

    def read(self, stride: Stride, yaw: float, dt: float) -> None:
        """Tell a stride where to go and how far to turn. `yaw` is that of the body."""
        character, turn = stride.character, 0.0
        if not character.enabled:
            return
        actions = self._input.of(stride.record.entity)
        if character.control_mode == "manual":
            (right, forward), jumps = character.move, character.jump
        else:
            to_left, to_right, back, ahead, jump = self.actions[stride.record.entity]
            right, forward = actions.axis(to_left, to_right), actions.axis(back, ahead)
            jumps = actions.held(jump)
            if character.input_mapping.forward.lower() == _DEFAULT_KEYS.forward:
                turn = _look(character, actions, dt)  # with other keys, the arrows may be its own

        heading = yaw + turn
        if character.face_movement:
            if character.look_yaw is None or turn:
                set_look_yaw(character, character.view_yaw(yaw) + turn)
            heading = character.view_yaw(yaw)
        if character.camera_relative and actions is not self._input:
            heading = heading if actions.heading is None else actions.heading
        elif character.camera_relative:
            if self._camera_yaw is None:
                self._camera_yaw = self._cameras.heading()
            heading = heading if self._camera_yaw is None else self._camera_yaw
        stride.want(heading, right, forward, jumps)

        if not character.face_movement:
            stride.turn = turn
        elif (right or forward) and not character.stagger:
            off = math.remainder(math.atan2(stride.way_x, stride.way_z) - yaw, math.tau)
            if abs(off) > 1e-5:  # an engine's 32-bit numbers never get there exactly
                stride.turn = math.copysign(min(abs(off), math.radians(character.facing_speed) * dt), off)

    def _action(self, direction: str, mapping: InputMapping) -> str:
        key: str = getattr(mapping, direction).lower().removeprefix("arrow").replace(" ", "space")
        if key == getattr(_DEFAULT_KEYS, direction):
            return direction
        self._input.bind(f"key_{key}", key)
        return f"key_{key}"


def _look(character: CharacterController, actions: PlayerInput, dt: float) -> float:
    """Tilts its view, and gives the radians by which to turn it."""
    pitch = character.look_pitch
    if not actions.now.actions:
        return 0.0
    turn = turn_wanted(actions, character.turn_speed * dt)
    aims = actions.value("aim_right") or actions.value("aim_up")
    if character.camera_relative and actions.held("drag") and not aims:
        turn -= math.radians(actions.pointer.dx * AIM_SPEED)
        pitch -= actions.pointer.dy * AIM_SPEED
    if (pitch := pitch_wanted(actions, pitch, _LOOK_SPEED * dt)) != character.look_pitch:
        character.look_pitch = pitch
    return turn


def set_look_yaw(character: CharacterController, radians: float) -> None:
    character.look_yaw = math.remainder(math.degrees(radians), 360)

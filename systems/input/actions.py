"""What the player wants, by name."""

from collections.abc import Mapping
from numbers import Real
from types import MappingProxyType

from msgspec.structs import replace

from cubelet_core.errors import InvalidValueError
from ecs.clock import Clock
from ecs.schedule import Batchable, Schedule
from ecs.warnings import Warnings
from ecs.world import World
from systems.hud import Hud
from systems.input.bindings import (
    DEFAULT_BINDINGS,
    MOUSE_AXES,
    VIEWER_ACTIONS,
    is_known,
    spelling_hint,
    unsigned,
)
from systems.input.claims import Claims
from systems.input.devices import Devices
from systems.input.player import PlayerInput
from systems.input.recording import InputState, Pace, Recording


class Input(PlayerInput, Batchable):
    """A resource. Its answers change only as a step begins, so ask in a phase of the step."""

    def __init__(self, world: World) -> None:
        self._bindings: dict[str, tuple[str, ...]]
        super().__init__(dict(DEFAULT_BINDINGS))
        self.remote: dict[int, PlayerInput] = {}
        """By entity, the input of each player who is elsewhere on the network."""
        self._devices = Devices(world)
        self.claims = Claims(world.ensure_resource(Hud))
        self._warnings = world.ensure_resource(Warnings)
        self._games_actions: set[str] = set()  # those that `bind` has made or changed
        self._games_controls: set[str] = set()
        self._viewer_keys = True
        self._diverted: Mapping[str, str] = {}
        self._forced: dict[str, float] = {}
        self._from_devices = self.now
        self._stale = False
        self._recording: Recording | None = None
        self._replay: Recording | None = None
        self._replayed = 0
        self._clock = world.ensure_resource(Clock)
        self._pace: Pace = (False, 1.0)  # as the last recorded step left it

    def of(self, entity: int) -> PlayerInput:
        """The input that an entity obeys."""
        return self.remote.get(entity, self)

    # Changing

    @property
    def bindings(self) -> Mapping[str, tuple[str, ...]]:
        """Each action's controls. Change them with `bind`."""
        return MappingProxyType(self._bindings)

    def bind(self, action: str, *controls: str) -> None:
        """Make an action, or replace its controls: keys, buttons, axes, or half axes like "-pad_left_x".

        A name that no built-in display reports gets a warning, and is bound all the same.
        """
        if not all(isinstance(name, str) and name for name in (action, *controls)):
            raise InvalidValueError(f"bind takes an action and its controls as names, not {controls!r:.80}")
        self._bindings[action] = tuple(control.lower() for control in controls)
        self._games_actions.add(action)
        self._games_controls = {unsigned(c) for each in self._games_actions for c in self._bindings[each]}
        self._devices.stirred = True
        for control in controls:
            if not is_known(control.lower()):
                hint = spelling_hint(control.lower())
                self._warnings.add(f"the action {action!r} is bound to the unknown control {control!r}{hint}")

    def set(self, action: str, value: float | None = 1.0) -> None:
        """Hold an action at a value from -1 to 1, from the next step on. None lets go of it."""
        self._at_rest(action)
        if value is None:
            self._forced.pop(action, None)
        elif isinstance(value, float | Real) and -1 <= value <= 1:
            self._forced[action] = float(value)
        else:
            raise InvalidValueError(f"the action {action!r} takes a number from -1 to 1, not {value!r:.80}")
        self._stale = True

    def divert(self, actions: Mapping[str, str]) -> None:
        """Have the controls of each key work the action that it maps to, and no other. `{}` ends that."""
        self._diverted = actions
        for action in actions.values():
            self._bindings.setdefault(action, ())
        self._devices.stirred = True

    @property
    def viewer_keys(self) -> bool:
        """Whether the viewer may use the controls that the game has not bound. `App.run` sets it."""
        return self._viewer_keys

    @viewer_keys.setter
    def viewer_keys(self, allowed: bool) -> None:
        self._viewer_keys, self._devices.stirred = allowed, True

    def is_viewers(self, control: str) -> bool:
        """Whether the viewer may act on a control."""
        is_taken = control in self._games_controls or self.claims.takes(control, self._bindings)
        return self._viewer_keys and not is_taken

    # Recording

    def record(self) -> Recording:
        """Start a recording. It grows with each step, until `stop` or the next `record`."""
        self._recording = Recording(steps=0, before=self.now, changes={})
        self._pace = (False, 1.0)
        return self._recording

    def replay(self, recording: Recording) -> None:
        """Take the next `recording.steps` steps' input from a recording, and from nothing else."""
        if recording is self._recording:
            self._recording = None
        self.now, self._replay, self._replayed = recording.before, recording, 0

    @property
    def replaying(self) -> bool:
        """Whether the next step's input comes from a recording."""
        return self._replay is not None and self._replayed < self._replay.steps

    def stop(self) -> None:
        """End any recording and replay."""
        self._recording, self._replay, self._stale = None, None, True

    def begin_step(self, world: World, dt: float) -> None:
        self.before = self.now
        if self._devices.stirred:
            levels, pointer = self._devices.take()
            levels, for_interface = self.claims.split(levels, pointer, self._bindings)
            actions = self._actions(levels) | for_interface
            self._from_devices = InputState(actions, pointer, self.claims.target, self.claims.is_click)
            self._stale = True
        if self._replay and self.replaying:
            self.now = self._replay.changes.get(self._replayed, self.now)
            if self._replay.paces and self._replayed in self._replay.paces:
                self._clock.paused, self._clock.time_scale = self._replay.paces[self._replayed]
            self._replayed, self._stale = self._replayed + 1, True
        elif self._stale:
            actions = self._from_devices.actions | self._forced
            self.now = replace(self._from_devices, actions={name: v for name, v in actions.items() if v})
            self._stale = False
        if recording := self._recording:
            if self.now != self.before:
                recording.changes[recording.steps] = self.now
            if (pace := (self._clock.paused, self._clock.time_scale)) != self._pace:
                recording.paces = recording.paces or {}
                recording.paces[recording.steps] = pace
            recording.steps += 1
            world.ensure_resource(Schedule, world).put_off(self._note_pace)

    def can_batch(self) -> bool:
        return self.before == self.now and not (
            self.replaying or self._recording or self._stale or self._devices.stirred
        )

    def _note_pace(self) -> None:
        self._pace = self._clock.paused, self._clock.time_scale

    def _actions(self, levels: dict[str, float]) -> dict[str, float]:
        taken = {unsigned(control) for action in self._diverted for control in self._bindings.get(action, ())}
        actions: dict[str, float] = {}
        for action, controls in self._bindings.items():
            for control in controls:
                name = unsigned(control)
                if action in VIEWER_ACTIONS and not (action in self._games_actions or self.is_viewers(name)):
                    continue
                if (level := levels.get(name)) and (action in self._diverted or name not in taken):
                    if name != control:
                        level = max(level if control[0] == "+" else -level, 0.0)
                    worked = self._diverted.get(action, action)
                    total = actions.get(worked, 0.0) + level
                    # The mouse's axes are distances, not positions of a lever, so they have no bounds.
                    actions[worked] = total if name in MOUSE_AXES else min(max(total, -1.0), 1.0)
        return actions

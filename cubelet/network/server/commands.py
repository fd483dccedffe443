"""A jitter buffer for one client's input.

A client stamps each change of its input with its own step. The server plays them at the same distances from
one another, late enough that they have mostly arrived. So a client that holds still sends almost nothing, and
no client can make its player faster by sending more.
"""

from collections import deque
from collections.abc import Mapping

from cubelet.network.lateness import Lateness
from cubelet.network.messages import Command, Commands
from cubelet_core.errors import NetworkError
from systems.input import PlayerInput, Pointer
from systems.input.bindings import MOUSE_AXES, unsigned
from systems.input.recording import InputState

_MAX_WAITING = 1024  # commands
_MEMORY = 2.0  # seconds for which a late message keeps the buffer long
_MAX_DELAY = 0.5  # seconds by which the buffer may hold input back
_SPARE_DELAY = 0.1  # seconds too many that are borne while the player moves, since catching up skips steps
_LET_GO = 2.0  # seconds of silence, after which no action counts as held
_NO_INPUT = InputState({}, Pointer())


class CommandBuffer:
    """Times are in steps: a `tick` is the server's, and a `step` the client's."""

    def __init__(self, bindings: Mapping[str, tuple[str, ...]]) -> None:
        self.input = PlayerInput(bindings)
        self._bindings = bindings
        self.restart()

    def restart(self) -> None:
        self.applied = 0
        """The step of the last command that was used."""
        self.step = 0
        """The step that this tick stands for."""
        self._waiting: deque[Command] = deque()
        self._lateness, self._delay = Lateness(), 0  # ticks less steps
        self._newest = self._let_go_at = 0
        self._held = _NO_INPUT
        self._has_begun = False

    def receive(self, message: Commands, tick: int, span: int, rate: float) -> None:
        """`span` is how many steps a client may save its commands up for, and `rate` is ticks a second."""
        for command in message.commands:
            if not self._newest < command.step <= message.step:
                raise NetworkError("its input was out of order")
            self._newest = command.step
            for action, value in command.actions.items():
                if action not in self._bindings:
                    raise NetworkError("its input had an unknown action")
                if abs(value) > 1 and not self._is_distance(action):
                    command.actions[action] = 1.0 if value > 0 else -1.0
        self._waiting += message.commands
        if len(self._waiting) > _MAX_WAITING:
            raise NetworkError("it sent too much input")
        oldest = message.step - span + 1
        self._lateness.note(tick, oldest, int(_MEMORY * rate))
        wanted = min(self._lateness.most, tick - oldest + int(_MAX_DELAY * rate))
        is_idle = not (self._held.actions or self.input.now.actions)
        if is_idle or not self._has_begun or not 0 <= self._delay - wanted <= _SPARE_DELAY * rate:
            self._delay = wanted
        self._has_begun, self._let_go_at = True, tick + int(_LET_GO * rate) + span

    def begin_step(self, tick: int) -> None:
        given, waiting, step = self.input, self._waiting, tick - self._delay
        given.before = given.now
        if waiting and waiting[0].step <= step:
            command = self._take_due(step)
            self.applied, given.heading = command.step, command.heading
            given.now = self._held = InputState(command.actions, command.pointer)
            if any(command.pointer[2:]):  # if the next command is late, the mouse does not go on moving
                levers = {name: v for name, v in command.actions.items() if not self._is_distance(name)}
                self._held = InputState(levers, Pointer(*command.pointer[:2]))
        else:
            given.now = self._held if tick < self._let_go_at else _NO_INPUT
        self.step = max(min(step, waiting[0].step - 1) if waiting else step, self.applied)

    def _take_due(self, step: int) -> Command:
        """A backlog is merged as far as that loses no press and no movement of the mouse."""
        waiting = self._waiting
        command = waiting.popleft()
        while waiting and waiting[0].step <= step and self._levers(waiting[0]) == self._levers(command):
            earlier, command = command, waiting.popleft()
            if any(earlier.pointer[2:]):
                for action in filter(self._is_distance, earlier.actions):
                    command.actions[action] = command.actions.get(action, 0.0) + earlier.actions[action]
                moves = (a + b for a, b in zip(earlier.pointer[2:], command.pointer[2:], strict=True))
                command.pointer = Pointer(*command.pointer[:2], *moves)
        return command

    def _levers(self, command: Command) -> set[str]:
        return {action for action in command.actions if not self._is_distance(action)}

    def _is_distance(self, action: str) -> bool:
        controls = self._bindings[action]
        return bool(controls) and all(unsigned(control) in MOUSE_AXES for control in controls)

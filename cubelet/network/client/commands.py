"""Sends a client's input, and remembers it for replaying. server/commands.py is the other side."""

import math
from collections import deque
from collections.abc import Callable, Container

from cubelet.network import messages
from cubelet.network.messages import Command, Commands, OwnState
from systems.input import Pointer
from systems.input.recording import InputState

_HEARTBEAT, _SOONEST = 0.5, 0.01  # seconds from one message to the next
_MAX_UNSENT, _MAX_REMEMBERED = 256, 1024  # commands
_MAX_ACTIONS = 256
_AT_REST = Command(0, {}, Pointer(), None)


class CommandSender:
    """Steps are counted from 1, anew on each connection."""

    def __init__(self, send: Callable[[Commands], None], now: Callable[[], float]) -> None:
        self._send, self._now = send, now
        self.restart()

    def restart(self) -> None:
        self.step = 0
        self.active_step = 0
        """The first step since which there has been no action."""
        self._sent: deque[Command] = deque([_AT_REST], _MAX_REMEMBERED)
        self._unsent: deque[Command] = deque(maxlen=_MAX_UNSENT)
        self._sent_step, self._sent_at = -math.inf, -math.inf

    def add(self, state: InputState, known: Container[str], heading: float | None, span: int) -> None:
        """This step's input. The server has the `known` actions, and takes a message every `span` steps."""
        self.step += 1
        wanted = [(name, _within(value)) for name, value in state.actions.items() if name in known]
        actions = dict(wanted[:_MAX_ACTIONS])
        command = Command(
            self.step, actions, Pointer(*map(_within, state.pointer)), heading if actions else None
        )
        last = self._sent[-1]
        is_same = (actions, command.pointer, command.heading) == (last.actions, last.pointer, last.heading)
        if not is_same or any(command.pointer[2:]):
            self._sent.append(command)
            self._unsent.append(command)
        if actions:
            self.active_step = self.step + 1
        waited = self._now() - self._sent_at
        if waited >= _HEARTBEAT or (
            self._unsent and self.step - self._sent_step >= span and waited >= _SOONEST
        ):
            count = min(len(self._unsent), messages.MAX_COMMANDS)
            self._send(Commands(self.step, [self._unsent.popleft() for _ in range(count)]))
            self._sent_step, self._sent_at = self.step, self._now()

    def acknowledged(self, own: OwnState) -> int:
        """The last step whose input went into a state. The server runs on while a command is on its way."""
        step = min(own.step, self.step - 1)
        for command in reversed(self._sent):
            if command.step <= own.applied:
                break
            step = min(step, command.step - 1)
        return step

    def at(self, step: int) -> Command:
        """The command that held in a step."""
        return next((command for command in reversed(self._sent) if command.step <= step), _AT_REST)


def _within(value: float) -> float:
    return min(max(value, -messages.MAX_AMOUNT), messages.MAX_AMOUNT) if value == value else 0.0

"""Reading one player's actions, wherever that player is."""

from collections.abc import Mapping

from cubelet_core.errors import InvalidValueError
from cubelet_core.text import did_you_mean
from systems.input.bindings import MENU_BINDINGS
from systems.input.recording import InputState, Pointer

_HELD = 0.5  # the least value at which an action counts as held


class PlayerInput:
    """One player's actions in this step. `Input` is that of the player at this machine."""

    def __init__(self, bindings: Mapping[str, tuple[str, ...]]) -> None:
        self._bindings = bindings
        self.now = self.before = InputState({}, Pointer())
        """This step's input, and the last step's."""
        self.heading: float | None = None
        """The yaw of a remote player's camera, in radians."""

    def value(self, action: str) -> float:
        """0 at rest, 1 for a key that is down, and anything between for a stick."""
        return self.now.actions.get(action) or self._at_rest(action)

    def axis(self, negative: str, positive: str) -> float:
        """Two opposite actions as one number from -1 to 1."""
        value = self.value(positive) - self.value(negative)
        return 1.0 if value > 1 else -1.0 if value < -1 else value

    def held(self, action: str) -> bool:
        """Whether its value is at least 0.5."""
        return self.value(action) >= _HELD

    def pressed(self, action: str) -> bool:
        """Whether it is held in this step and was not in the last."""
        return self.held(action) and self.before.actions.get(action, 0) < _HELD

    def released(self, action: str) -> bool:
        """Whether it was held in the last step and is not in this one."""
        return not self.held(action) and self.before.actions.get(action, 0) >= _HELD

    @property
    def pointer(self) -> Pointer:
        """Where the pointer is, and how far it moved in this step."""
        return self.now.pointer

    def _at_rest(self, action: str) -> float:
        if action not in self._bindings and action not in MENU_BINDINGS:
            hint = did_you_mean(str(action), self._bindings) or "; make it with `bind`"
            raise InvalidValueError(f"there is no action {action!r}{hint}")
        return 0.0

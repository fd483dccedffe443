"""Shares the controls between a game and its interface."""

from collections.abc import Mapping
from typing import Protocol

from systems.hud import Hud
from systems.input.bindings import MENU_BINDINGS, MOUSE_AXES, unsigned
from systems.input.recording import Pointer

Levels = dict[str, float]


class Claimant(Protocol):
    def open_menu(self) -> int | None: ...

    def node_at(self, pointer: Pointer) -> int | None:
        """The button or panel under the pointer."""

    def wanted_actions(self, target: int | None) -> tuple[str, ...]:
        """Those of `MENU_BINDINGS` that it would act on, with the pointer over `target`."""


class Claims:
    """A control belongs to whoever wanted it when it left its rest, until it is back there.

    So the key that opens a menu does not work it, and the one that closes it does not reach the game.
    """

    def __init__(self, hud: Hud) -> None:
        self.interface: Claimant | None = None
        self.target: int | None = None
        """The node under the pointer."""
        self.is_click = False
        """Whether a click began on the `target`, and is held or has just ended."""
        self._hud = hud
        self._before: Levels = {}
        self._claimed: set[str] = set()
        self._clicked: int | None = None
        self._has_pointer = False  # until it moves, its place is only a guess

    def takes(self, control: str, bindings: Mapping[str, tuple[str, ...]]) -> bool:
        """Whether the interface has the control, or would take it now."""
        return self.interface is not None and (control in self._claimed or control in self._wanted(bindings))

    def _wanted(self, bindings: Mapping[str, tuple[str, ...]]) -> set[str]:
        actions = self.interface.wanted_actions(self.target) if self.interface else ()
        return {
            unsigned(control) for action in actions for control in bindings.get(action, MENU_BINDINGS[action])
        }

    def split(
        self, levels: Levels, pointer: Pointer, bindings: Mapping[str, tuple[str, ...]]
    ) -> tuple[Levels, Levels]:
        """One step's levels of the game's controls, and the values of the interface's actions."""
        before, self._before = self._before, levels
        self._has_pointer |= pointer != Pointer() or "mouse_left" in levels
        if self.interface is None:
            return levels, {}
        has_menu = self.interface.open_menu() is not None
        is_free = self._has_pointer and (has_menu or not self._hud.capture_pointer)
        self.target = self.interface.node_at(pointer) if is_free else None
        clicks = bindings.get("ui_click", MENU_BINDINGS["ui_click"])
        was_clicking, wanted = not self._claimed.isdisjoint(clicks), self._wanted(bindings)
        self._claimed = {
            name
            for name, level in levels.items()
            if level and (name in self._claimed or (name in wanted and not before.get(name)))
        }
        if not was_clicking:
            self._clicked = None if self._claimed.isdisjoint(clicks) else self.target
        self.is_click = self.target is not None and self.target == self._clicked
        taken = self._claimed.union(MOUSE_AXES) if has_menu else self._claimed
        game = {name: level for name, level in levels.items() if name not in taken}
        return game, self._actions(levels, bindings) if self._claimed else {}

    def _actions(self, levels: Levels, bindings: Mapping[str, tuple[str, ...]]) -> Levels:
        actions: Levels = {}
        for action, default in MENU_BINDINGS.items():
            for control in bindings.get(action, default):
                if (name := unsigned(control)) in self._claimed:
                    level = -levels[name] if name != control and control[0] == "-" else levels[name]
                    if level > actions.get(action, 0.0):
                        actions[action] = min(level, 1.0)
        return actions

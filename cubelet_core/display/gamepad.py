"""Gamepads, by SDL's table of which button is where. Importing this module imports pygame."""

from contextlib import suppress

import pygame
from pygame._sdl2 import controller

from cubelet_core.display.interface import Axis, Button, InputEvent

# In the order of SDL's numbers.
_BUTTONS = (
    *("a", "b", "x", "y", "back", "guide", "start", "left_stick", "right_stick", "lb", "rb"),
    *("up", "down", "left", "right"),
)
_AXES = (("left_x", 1), ("left_y", -1), ("right_x", 1), ("right_y", -1), ("lt", 1), ("rt", 1))
_BUTTON_EVENTS = (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP)
_FULL = 32767


class Gamepads:
    """Every pad that is plugged in, now or later, works the same controls."""

    def __init__(self) -> None:
        controller.init()
        self._open: list[controller.Controller] = []

    def translate(self, event: pygame.event.Event) -> list[InputEvent]:
        if event.type == pygame.CONTROLLERDEVICEADDED:
            with suppress(RuntimeError):  # it is gone again
                self._open.append(controller.Controller(event.device_index))
        elif event.type == pygame.CONTROLLERDEVICEREMOVED:  # SDL has released its controls already
            self._open = [pad for pad in self._open if pad.attached()]
        elif event.type == pygame.CONTROLLERAXISMOTION and event.axis < len(_AXES):
            name, sign = _AXES[event.axis]
            return [Axis(f"pad_{name}", sign * max(event.value / _FULL, -1.0))]
        elif event.type in _BUTTON_EVENTS and event.button < len(_BUTTONS):
            return [Button(f"pad_{_BUTTONS[event.button]}", event.type == pygame.CONTROLLERBUTTONDOWN)]
        return []

    def close(self) -> None:
        self._open.clear()
        controller.quit()

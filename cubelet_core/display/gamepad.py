"""Gamepads, by SDL's table of which button is where. Importing this module imports pygame."""

from contextlib import suppress

import pygame
from pygame._sdl2 import controller

from cubelet_core.display.controls import PAD_AXES, PAD_BUTTONS
from cubelet_core.display.interface import Axis, Button, InputEvent

_DOWNWARD_AXES = (pygame.CONTROLLER_AXIS_LEFTY, pygame.CONTROLLER_AXIS_RIGHTY)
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
        elif event.type == pygame.CONTROLLERAXISMOTION and event.axis < len(PAD_AXES):
            sign = -1 if event.axis in _DOWNWARD_AXES else 1
            return [Axis(PAD_AXES[event.axis], sign * max(event.value / _FULL, -1.0))]
        elif event.type in _BUTTON_EVENTS and event.button < len(PAD_BUTTONS):
            return [Button(PAD_BUTTONS[event.button], event.type == pygame.CONTROLLERBUTTONDOWN)]
        return []

    def close(self) -> None:
        self._open.clear()
        controller.quit()

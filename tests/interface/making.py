from typing import NamedTuple

import numpy as np

from cubelet import Button, PointerMoved, Ui, World
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.frame import frame_of
from cubelet_core.raster.view import View
from ecs.schedule import Schedule
from systems import input as inputs
from systems import interface

FRAME = frame_of({"color": np.zeros((720, 1280, 4), np.uint8)}, View(np.zeros(3), np.eye(3), 1))


class Monospace(NamedTuple):
    """A canvas on which a character is half an em wide and a line one em high."""

    size: tuple[int, int] = (1280, 720)
    is_coarse: bool = False

    def text_width(self, line, style):
        return len(line) * style.size // 2

    def line_height(self, style):
        return style.size


class Rig:
    """A world with only input and the interface."""

    def __init__(self, folder=None):
        self.world = world = World()
        world.set_resource(AssetLibrary(folder))
        schedule = world.ensure_resource(Schedule, world)
        inputs.install(world, schedule)
        interface.install(world, schedule)
        self.step, self.spawn = schedule.step, world.spawn
        self.ui, self.input = world.resource(Ui), world.resource(inputs.Input)

    def show(self, canvas=None):
        return self.ui.system.show(canvas or Monospace(), FRAME)

    def box(self, entity):
        """In pixels."""
        self.show()
        box = self.ui.box(entity)
        return box and tuple(round(edge * side) for edge, side in zip(box, (1280, 720) * 2, strict=True))


def send(game, *events):
    for event in events:
        game.world.events.emit(event)
        game.step()


def tap(game, *names):
    send(game, *(Button(name, down) for name in names for down in (True, False)))


def over(game, entity):
    left, top, right, bottom = game.ui.box(entity)
    return PointerMoved((left + right) / 2, (top + bottom) / 2, 0.01, 0)


def click(game, entity):
    send(game, over(game, entity))
    tap(game, "mouse_left")

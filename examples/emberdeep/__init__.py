"""Emberdeep: a knight digs and fights his way through two levels. In `examples/`, `python -m emberdeep`."""

from pathlib import Path

import cubelet as cb

from .menus import Menus
from .parts import PARTS
from .rules import Rules

ASSETS = Path(__file__).parent / "assets"
CONTROLS = {
    "forward": ("w", "up", "+pad_left_y"),
    "backward": ("s", "down", "-pad_left_y"),
    "left": ("a", "left", "-pad_left_x"),
    "right": ("d", "right", "+pad_left_x"),
    "strike": ("space", "j", "pad_x"),
    "strike_at_pointer": ("mouse_left",),
    "dash": ("k", "shift", "mouse_right", "pad_a"),
    "pause": ("escape", "p", "pad_start"),
    "fullscreen": ("f11",),
    # The knight turns to where he runs, so the arrows are free for running.
    "turn_left": (),
    "turn_right": (),
}


def make_game(save_file: Path) -> cb.App:
    """The game at its title menu, ready to `run`."""
    app = cb.App(size=(1280, 720), assets=ASSETS, physics="rapier", components=PARTS)
    app.title = "Emberdeep"
    for action, controls in CONTROLS.items():
        app.input.bind(action, *controls)
    Rules(app)
    Menus(app, save_file)
    app.change_scene(ASSETS / "title.json")
    return app

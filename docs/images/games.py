"""Draws the example games' pictures: `python -m docs.images.games`."""

import runpy
from pathlib import Path
from unittest.mock import patch

from cubelet import App, Camera, Transform
from examples.emberdeep import make_game

HERE = Path(__file__).parent


def save(app: App, name: str, size: tuple[int, int]) -> None:
    for _, camera in app.world.query(Camera):
        camera.antialias = True
    app.render(size, ui=True).save(HERE / name)


def draw_emberdeep() -> None:
    with make_game(HERE / "no save") as app:
        app.change_scene("deep.json")
        app.world.despawn(app.find("Goal"))
        app.world.get(app.find("Camera"), Camera).follow_offset = (0, 8.5, 11)
        app.world.add(app.find("Hero"), Transform((23.4, 0, 20.4), (0, 30, 0)))
        for place in ((26.6, 0, 21.2), (20.5, 0, 15)):
            app.instantiate("goblin", place)
        app.cut_camera()
        app.step(19)
        app.input.set("strike")
        app.step(17)
        save(app, "emberdeep.jpg", (1280, 640))


def draw_tutorial(app: App) -> None:
    app.ui.press("Play")
    app.step(10)
    app.input.set("right")
    app.step(62)
    save(app, "tutorial.jpg", (800, 500))


if __name__ == "__main__":
    draw_emberdeep()
    with patch.object(App, "run", draw_tutorial):
        runpy.run_path(str(HERE.parents[1] / "examples/coin_game.py"))

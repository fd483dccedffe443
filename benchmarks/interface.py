"""What an interface adds to a frame in a window of 1280x720: its step, its layout and its blending."""

import os
from collections.abc import Callable

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"

from benchmarks.timing import print_table, race
from cubelet import App, Camera, Transform, UiBar, UiColumn, UiNode, UiText
from cubelet_core.display.surfaces import Layer
from cubelet_core.display.window import Window, pygame

SIZE = (1280, 720)


def health_and_texts(app: App, changing: bool) -> Callable[[int], None]:
    corner, bar, score = app.world.spawn(UiNode("top_left"), UiColumn()), UiBar(50, 100), UiText("Score 0")
    for component in (bar, score, UiText("♥♥♡")):
        app.world.spawn(component, parent=corner)
    app.world.spawn(UiNode("bottom"), UiText("Find the key, and open the door"))

    def change(frame: int) -> None:
        if changing:
            bar.value, score.text = frame % 100, f"Score {frame}"

    return change


def menu(app: App) -> Callable[[int], None]:
    app.ui.menu("Paused", dict.fromkeys(("Resume", "Save", "Load", "Quit"), app.quit))
    return lambda frame: None


def enemies(app: App) -> Callable[[int], None]:
    for index in range(100):
        place = Transform((index % 10 - 5, index // 10 - 5, 20))
        app.world.spawn(place, UiNode(world_offset=(0, 0, 0), width=50, height=8), UiBar(index, 100))

    def move(frame: int) -> None:
        app.world.columns(Transform).position[1:, 0] += 0.05 if frame % 2 else -0.05
        app.update()

    return move


def frame_of(window: Window, build: Callable[[App], Callable[[int], None]]) -> Callable[[int], None]:
    app, layer = App(size=SIZE), Layer()
    app.world.spawn(Transform(), Camera())
    change, picture, system = build(app), app.render(), app.ui.system

    def frame(number: int) -> None:
        change(number)
        system.step(app.world, 0)
        layer.draw(pygame.display.get_surface(), system.show(window.canvas(SIZE), picture))

    return frame


if __name__ == "__main__":
    window = Window(SIZE, "benchmark")
    cases = {
        "A health bar and three texts": lambda app: health_and_texts(app, False),
        "The same, with the bar and a text changing in every frame": lambda app: health_and_texts(app, True),
        "A menu over its backdrop": menu,
        "Bars on 100 moving entities": enemies,
    }
    times = race({name: frame_of(window, build) for name, build in cases.items()})
    print_table("The interface in a window", ("Interface", "ms a frame"), times.items())

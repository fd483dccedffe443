"""A step in headless Chromium beside one on native Rapier. It needs `make web`."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.timing import print_table
from benchmarks.web_setup import skip_without_a_browser
from cubelet.export.site import export_site
from tests.browser.chromium import Tab, launched, served

ROOT = Path(__file__).parents[1]
ROUNDS = 25  # a browser takes some hundreds of steps to compile all that they run
# Both sides run this. A page has no processor time, so the best round is taken: it was disturbed least.
MEASURE = """
import time
import cubelet as cb

def boxes(count, tiles=1):
    app, side = cb.App(physics="rapier"), 20 / tiles
    for i in range(tiles**2):
        place = (i % tiles + 0.5) * side - 1, -0.5, (i // tiles + 0.5) * side - 1
        app.world.spawn(cb.Transform(place, scale=(side, 1, side)), cb.Collider())
    for i in range(count):
        place = cb.Transform((i // 4 % 16, 0.5 + i % 4 * 0.8, i // 64), scale=(0.5,) * 3)
        app.world.spawn(place, cb.MeshRenderer(), cb.RigidBody(mass=1, can_sleep=False), cb.Collider())
    app.step(60)
    return app

def step_ms(app, start, steps=60):
    app.restore(start)
    app.input.set("forward")
    app.step(5)
    began = time.perf_counter()
    for _ in range(steps):
        app.step()
    return (time.perf_counter() - began) * 1000 / steps
"""
# What to export, and how to get its App on the desktop and in the page.
SAMPLE = "cb.App.load({!r}, physics='rapier')"
LEVEL = "; subject.change_scene('ruins.json'); subject.step(2)"
CASES = {
    "The cottage, as its toys fall": ("cottage", SAMPLE.format("cottage"), "app"),
    "The drone in flight": ("drone", SAMPLE.format("drone"), "app"),
    "5 boxes": ("drone", "boxes(5)", "boxes(5)"),
    "1000 boxes": ("drone", "boxes(1000)", "boxes(1000)"),
    "1000 boxes on tiles of 2 m": ("drone", "boxes(1000, 10)", "boxes(1000, 10)"),
    "The example game's first level": (ROOT / "examples/emberdeep", f"make_game(save){LEVEL}", f"app{LEVEL}"),
}


def rows(folder: Path) -> Iterator[tuple[str, float, float, float]]:
    from examples.emberdeep import make_game

    tabs: dict[str | Path, Tab] = {}
    with launched() as browser, served(folder) as address:
        for name, (source, on_desktop, in_page) in CASES.items():
            if source not in tabs:
                export_site(Path(source), folder / Path(source).stem)
                tabs[source] = Tab(browser.new_context(), f"{address}{Path(source).stem}/").started()
            native: dict[str, Any] = {"make_game": make_game, "save": folder / "save.json"}
            set_up = MEASURE + "\nsubject = {}\nstart = subject.snapshot()"
            exec(set_up.format(on_desktop), native)
            tabs[source].run(set_up.format(in_page))
            turns = [
                (eval("step_ms(subject, start)", native), tabs[source].python("step_ms(subject, start)"))
                for _ in range(ROUNDS)
            ]
            desktop, page = map(min, zip(*turns, strict=True))
            yield name, desktop, page, page / desktop


if __name__ == "__main__":
    skip_without_a_browser()
    with TemporaryDirectory() as sites:
        print_table("App.step, in ms", ("Scene", "Native Rapier", "Chromium", "Ratio"), rows(Path(sites)))

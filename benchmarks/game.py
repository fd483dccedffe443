"""The example game's frames over its recorded run, in a window of 1280x720 with its interface and sound."""

import os
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

if "DISPLAY" not in os.environ:
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")

from benchmarks.timing import print_table
from cubelet import Clock, Recording
from examples.emberdeep import make_game

RUN = Path(__file__).parents[1] / "tests/game/run.json"


def frames() -> dict[str, list[float]]:
    """Milliseconds, by scene. Frames are uncapped and each has one step, as it would at 60 a second."""
    with TemporaryDirectory() as folder, make_game(Path(folder) / "save.json") as app:
        recording, moments = Recording.load(RUN), []
        app.input.replay(recording)
        app.world.resource(Clock).steps_due = lambda elapsed: 1
        app.add_system(lambda world, dt: moments.append((time.perf_counter(), app.scene.stem)), "frame")
        app.run("window", frames=recording.steps, fps=0, viewer_keys=False)
    times: dict[str, list[float]] = {"The whole run": []}
    for (start, before), (end, scene) in pairwise(moments):
        part = (
            "A change of scene"
            if scene != before
            else "The first level"
            if scene == "ruins"
            else "The second level"
        )
        for name in ("The whole run", part)[: 1 + (scene != "title")]:
            times.setdefault(name, []).append(1000 * (end - start))
    return times


if __name__ == "__main__":
    print_table(
        "A frame of the example game at 1280x720, in ms",
        ("Part", "Frames", "Median", "99th percentile", "Longest", "Over 16.7 ms"),
        (
            (name, len(ms), *np.percentile(ms, (50, 99, 100)), int(np.greater(ms, 1000 / 60).sum()))
            for name, ms in frames().items()
        ),
    )

"""The example game's frames over its recorded run, in a window of 1280x720 with its interface and sound."""

import os
import time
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
LEVELS = {"ruins": "The first level", "deep": "The second level", "save": "The second level"}
CHANGE = "Changes of scene"


def frames() -> dict[str, list[float]]:
    """Milliseconds, by scene. Frames are uncapped and each has one step, as it would at 60 a second."""
    with TemporaryDirectory() as folder, make_game(Path(folder) / "save.json") as app:
        recording, moments = Recording.load(RUN), []
        app.input.replay(recording)
        app.world.resource(Clock).steps_due = lambda elapsed: 1
        app.add_system(lambda world, dt: moments.append((time.perf_counter(), app.scene.stem)), "frame")
        app.run("window", frames=recording.steps, fps=0, viewer_keys=False)
    times: dict[str, list[float]] = {part: [] for part in ("The whole run", *LEVELS.values(), CHANGE)}
    # A scene is read before its first moment, and meshed after it.
    for (_, earlier), (start, scene), (end, later) in zip(moments, moments[1:], moments[2:], strict=False):
        part = LEVELS.get(scene) if earlier == scene == later else CHANGE
        for name in filter(None, ("The whole run", part)):
            times[name].append(1000 * (end - start))
    return times


if __name__ == "__main__":
    driver = os.environ.get("SDL_VIDEODRIVER", "x11")
    print_table(
        f"A frame of the example game at 1280x720 on SDL's {driver} driver, in ms",
        ("Part", "Frames", "Median", "99th percentile", "Longest", "Over 16.7 ms"),
        (
            (name, len(ms), *np.percentile(ms, (50, 99, 100)), int(np.greater(ms, 1000 / 60).sum()))
            for name, ms in frames().items()
        ),
    )

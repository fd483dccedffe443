"""What it costs to make, keep and remove many entities, beside plain esper. Reads memory from Linux's /proc.

Each figure is taken in a process of its own, so that no run inherits another's heap.
"""

import gc
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import esper
import numpy as np

from benchmarks.timing import print_table, race, resident_bytes
from cubelet import App, Camera, Light, MeshRenderer, Transform

RUNS = 5


@dataclass(slots=True)
class Position:
    x: float
    y: float
    z: float


@dataclass(slots=True)
class Look:
    mesh: str = "cube"


def scattered(count: int) -> np.ndarray:
    """One point in each 27 m³ of a cube."""
    return np.random.default_rng(0).uniform(-1.5, 1.5, (count, 3)) * count ** (1 / 3)


def viewing(count: int) -> App:
    """An App whose camera sees all of `scattered(count)`, and which has drawn before."""
    app, distance = App(), 5 * count ** (1 / 3)
    app.world.spawn(Camera(look_at=(0, 0, 0), far=3 * distance), Transform((0, 0, distance)))
    app.world.spawn(MeshRenderer(), Transform(scale=distance / 50))
    app.render()
    return app


def first_frame(how: str, count: int) -> tuple[float, float]:
    """Seconds and bytes for each entity, from its creation up to the end of a 320x240 frame."""
    app, points = viewing(count), scattered(count)
    listed = points.tolist() if how != "bulk" else []
    gc.collect()
    before, start = resident_bytes(), time.perf_counter()
    if how == "esper":
        for point in listed:
            esper.create_entity(Position(*point), Look())
    else:
        for point in listed:
            app.world.spawn(Transform(point), MeshRenderer())
        if how == "bulk":
            app.world.spawn_batch(count, Transform(), MeshRenderer(), position=points)
        app.render()
    return (time.perf_counter() - start) / count, (resident_bytes() - before) / count


def first_frames(count: int, runs: int, ways: dict[str, str]) -> list[tuple[object, ...]]:
    def in_a_process(how: str) -> list[float]:
        command = [sys.executable, "-m", "benchmarks.spawning", how, str(count)]
        return json.loads(subprocess.check_output(command))

    found = np.array([[in_a_process(how) for how in ways] for _ in range(runs)])
    ratios = found[:, :, 0] / found[:, :1, 0]
    return [
        (
            f"{count:,}",
            title,
            1e6 * np.median(found[:, index, 0]),
            "{1:.1f}x ({0:.1f} to {2:.1f})".format(*np.percentile(ratios[:, index], (0, 50, 100))),
            f"{np.median(found[:, index, 1]):,.0f}",
        )
        for index, title in enumerate(ways.values())
    ]


def one_more(count: int) -> Callable[[int], object]:
    """Spawns an entity or despawns the last, steps, and runs a query."""
    app, spare = viewing(count), []
    app.world.spawn_batch(count, Transform(), MeshRenderer(), position=scattered(count))
    app.world.spawn(Light())
    app.render()

    def turn(number: int) -> None:
        if spare:
            app.world.despawn(spare.pop())
        else:
            spare.append(app.world.spawn(Transform((number, 0, 0)), MeshRenderer()))
        app.step()
        list(app.world.query(Light, Transform))
        next(app.world.query(Transform, MeshRenderer))

    return turn


def one_more_by_esper(count: int) -> Callable[[int], object]:
    class Spawner(esper.Processor):
        def process(self) -> None:
            esper.delete_entity(esper.create_entity(Transform(), MeshRenderer()))

    app = viewing(count)
    app.world.spawn_batch(count, Transform(), MeshRenderer(), position=scattered(count))
    app.add_system(Spawner())
    return lambda number: app.step()


def whole_world(count: int) -> dict[str, float]:
    """Microseconds for each entity."""
    app, times = viewing(count), {}
    entities = app.world.spawn_batch(count, Transform(), MeshRenderer(), position=scattered(count))
    app.update()

    def timed(name: str, action: Callable[[], object]) -> object:
        start = time.perf_counter()
        result = action()
        times[name] = 1e6 * (time.perf_counter() - start) / count
        return result

    with TemporaryDirectory() as folder:
        timed("save", lambda: app.save(Path(folder, "world.json")))
        timed("load", lambda: App.load(Path(folder, "world.json")))
    snapshot = timed("snapshot", app.snapshot)
    timed("despawn_batch", lambda: (app.world.despawn_batch(entities), app.update()))
    timed("restore", lambda: app.restore(snapshot))
    timed("despawn", lambda: ([app.world.despawn(entity) for entity in entities], app.update()))
    return times


def main() -> None:
    header = ["Entities", "Made by", "µs each", "Times esper's (range)", "Bytes each"]
    quick = {"esper": "esper's create_entity", "bulk": "spawn_batch"}
    rows = first_frames(100_000, RUNS, quick | {"single": "spawn"}) + first_frames(10**6, 3, quick)
    print_table("Cubes, up to their first frame", header, rows)

    rows = []
    for title, make in (
        ("spawn or despawn, step, query", one_more),
        ("the same by a processor", one_more_by_esper),
    ):
        few, many = race({"few": make(1_000), "many": make(100_000)}).values()
        rows.append((title, 1000 * few, 1000 * many, f"{many / few:.2f}x"))
    print_table("One entity among many: µs", ["What", "Among 1,000", "Among 100,000", "Ratio"], rows)

    small = [whole_world(10_000) for _ in range(3)]
    large = whole_world(100_000)
    rows = [(name, statistics.median(run[name] for run in small), large[name]) for name in large]
    print_table("A whole world: µs for each entity", ["What", "10,000 entities", "100,000"], rows)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(first_frame(sys.argv[1], int(sys.argv[2]))))
    else:
        main()

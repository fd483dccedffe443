"""How a frame's cost grows with threads, triangles, entities and features."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import workloads
from benchmarks.timing import print_table, race
from cubelet import App, Camera, Light
from cubelet_core.physics.backends import installed_engines

LARGE = (1280, 720)
GROWTH = {"triangles": (workloads.dense, 100_000), "entities": (workloads.cubes, 10_000)}
FEATURES: dict[str, dict[str, object]] = {
    "sky and fog": {"sky": {}, "fog": {}},
    "ACES tone mapping": {"tone_mapping": "aces"},
    "shadows": {"cast_shadow": True},
    "environment": {"environment": {}},
    "anti-aliasing": {"antialias": True},
}


def sized(workload: workloads.Workload) -> Callable[[int], object]:
    workload.app.size = LARGE
    return workload.render


def threads() -> Iterator[list[object]]:
    for name, build in workloads.SYNTHETIC.items():
        one, two = race({str(count): sized(build(threads=count)) for count in (1, 2)}).values()
        yield [name, one, two, f"{one / two:.2f}x"]


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def measure_alone(name: str, count: int) -> None:
    """Prints the megabytes that a workload adds to an empty stage's, and its milliseconds a frame."""
    build = GROWTH[name][0]
    empty = sized(build(count // 1000))
    empty(0), empty(1)
    before, render = resident_megabytes(), sized(build(count))
    print(race({name: render})[name], resident_megabytes() - before)


def growth() -> Iterator[list[object]]:
    for name, (_, count) in GROWTH.items():
        command = [sys.executable, "-m", "benchmarks.scaling", name]
        small, large = (
            list(map(float, subprocess.check_output([*command, str(n)]).split())) for n in (count, 10 * count)
        )
        ratios = [f"{a:.3g} -> {b:.3g} ({b / a:.1f}x)" for a, b in zip(small, large, strict=True)]
        yield [f"{count:,} -> {10 * count:,} {name}", *ratios]


def default_scene() -> Iterator[list[object]]:
    """Five seconds from the start, while everything is falling and tumbling."""
    for engine in installed_engines():
        with App.load("cottage", size=LARGE, physics=engine) as app:
            app.step()
            app.render()
            times = []
            for _ in range(300):
                start = time.perf_counter()
                app.step()
                app.render()
                times.append(1000 * (time.perf_counter() - start))
        yield [engine, 1000 * len(times) / sum(times), sorted(times)[150], sorted(times)[296]]


def features() -> Iterator[list[object]]:
    """Each one's cost is over the plain frame of the same race: the median, and the range."""

    def variant(
        build: Callable[[], workloads.Workload], fields: dict[str, object]
    ) -> Callable[[int], object]:
        workload = build()
        world = workload.app.world
        for field, value in fields.items():
            owner = Light if field == "cast_shadow" else Camera
            setattr(next(world.query(owner))[1], field, value)
        return sized(workload)

    columns = []
    for build in (workloads.cubes, workloads.dense):
        contestants = {name: variant(build, fields) for name, fields in ({"none": {}} | FEATURES).items()}
        columns.append([race(contestants, 3) for _ in range(5)])
    for name in FEATURES:
        costs = [sorted(times[name] / times["none"] for times in races) for races in columns]
        yield [name, *(f"{cost[2]:.2f}x ({cost[0]:.2f} to {cost[-1]:.2f})" for cost in costs)]


def main() -> None:
    print_table("Threads, at 1280x720", ["Workload", "One, ms", "Two, ms", "Gain"], threads())
    print_table("Ten times as much, at 1280x720", ["Of what", "ms a frame", "MB added"], growth())
    header = ["Engine", "Frames a second", "Median ms", "99th percentile ms"]
    print_table("The default scene at 1280x720: a step and a frame", header, default_scene())
    print_table("Cost of features, at 1280x720", ["Feature", "cubes", "dense"], features())


if __name__ == "__main__":
    measure_alone(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else main()

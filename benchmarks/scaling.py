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
    def variant(camera: dict[str, object], shadows: bool = False) -> Callable[[int], object]:
        workload = workloads.cubes()
        world = workload.app.world
        for field, value in camera.items():
            setattr(world.get(world.find("Camera"), Camera), field, value)
        next(world.query(Light))[1].cast_shadow = shadows
        return sized(workload)

    times = race(
        {
            "none": variant({}),
            "sky and fog": variant({"sky": {}, "fog": {}}),
            "ACES tone mapping": variant({"tone_mapping": "aces"}),
            "shadows": variant({}, shadows=True),
            "anti-aliasing": variant({"antialias": True}),
        }
    )
    yield from ([name, taken, f"{taken / times['none']:.2f}x"] for name, taken in times.items())


def main() -> None:
    print_table("Threads, at 1280x720", ["Workload", "One, ms", "Two, ms", "Gain"], threads())
    print_table("Ten times as much, at 1280x720", ["Of what", "ms a frame", "MB added"], growth())
    header = ["Engine", "Frames a second", "Median ms", "99th percentile ms"]
    print_table("The default scene at 1280x720: a step and a frame", header, default_scene())
    print_table("Features, on the cubes at 1280x720", ["Feature", "ms", "Cost"], features())


if __name__ == "__main__":
    measure_alone(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else main()

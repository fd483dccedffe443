"""A large model's first frame, and the memory, frame rate and cost of digging in a large world.

`python -m benchmarks.voxels [MODEL.vox]`; the model is by default the corpus's monu3.vox.
"""

import math
import resource
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table
from cubelet import App, Camera, CubeObject, Light, Sky, Transform, VoxelTerrain, load_vox_to_cubebox

CORPUS = Path(__file__).parents[2] / "shared/corpus/voxel"
VOXEL_SIZE, SPEED, HOLES = 0.25, 20, 60  # m, m/s
LARGE, SMALL = 1024, 324  # a tenth of the area


def first_frame(path: Path) -> Iterator[tuple[str, str]]:
    data, times = path.read_bytes(), []
    for _ in range(5):
        start = time.perf_counter()
        with App() as app:
            box = load_vox_to_cubebox(data)
            app.world.spawn(CubeObject(box=box))
            app.render()
            times.append(time.perf_counter() - start)
    yield f"{path.name} ({box.count:,} voxels), from bytes to its first frame", f"{times[0]:.2f} s"
    yield "the same again, median of 4", f"{statistics.median(times[1:]):.2f} s"


def landscape(side: int) -> App:
    """Hills under a sun that casts shadows, seen to the camera's default 100 m."""
    app = App(size=(320, 240))
    terrain = VoxelTerrain((side, 128, side), (20, 100), seed=1, hill_width=160, octaves=4, water_level=30)
    app.world.spawn(CubeObject(voxel_size=VOXEL_SIZE, origin_mode="raw", terrain=terrain), name="Ground")
    app.world.spawn(Camera(sky=Sky()), name="Camera")
    app.world.spawn(Light(intensity=2.5, direction_x=0.5, direction_y=-0.7, direction_z=0.4), name="Sun")
    app.world.spawn(Light("ambient", intensity=1.3))
    app.update()
    return app


def aim(app: App, position: tuple[float, ...], target: tuple[float, ...]) -> None:
    camera = app.world.get(app.find("Camera"), Transform)
    camera.position = position
    camera.look_at(target)


def flight(app: App) -> Iterator[tuple[str, str]]:
    """One lap of a 90 m circle over ground not seen before, so the frames pay for all their meshing."""
    radius, middle, times = 90, LARGE * VOXEL_SIZE / 2, []

    def on_circle(angle: float, height: float) -> tuple[float, ...]:
        return middle + radius * math.cos(angle), height, middle + radius * math.sin(angle)

    for frame in range(round(math.tau * radius / SPEED * 60)):
        angle = frame / 60 * SPEED / radius
        aim(app, on_circle(angle, 30), on_circle(angle + 0.4, 20))
        start = time.perf_counter()
        app.step()
        app.render()
        times.append(time.perf_counter() - start)
    yield "its first frame", f"{times[0]:.2f} s"
    yield (
        f"flying at {SPEED} m/s, mean of {len(times) - 1:,} frames",
        f"{1 / np.mean(times[1:]):.0f} a second",
    )
    yield "the 99th percentile of those frames", f"{1000 * np.percentile(times[1:], 99):.1f} ms"


def digging(apps: dict[int, App], shadows: bool) -> Iterator[tuple[str, str]]:
    """What a dig adds to a frame, for the same holes under the same view in both worlds, by turns."""
    extra: dict[int, list[float]] = {side: [] for side in apps}
    for app in apps.values():
        app.world.get(app.find("Sun"), Light).cast_shadow = shadows
        aim(app, (65, 40, 65), (45, 15, 45))
        app.render()
    for x, z in np.random.default_rng(int(shadows)).integers(140, 220, (HOLES, 2)).tolist():
        for side, app in apps.items():
            ground = app.world.get(app.find("Ground"), CubeObject)
            center = (x, ground.box.height_at(x, z), z)
            app.render()
            start = time.perf_counter()
            app.render()
            plain = time.perf_counter()
            ground.box = ground.box.fill_sphere(center, 4, None)
            app.render()
            extra[side].append(time.perf_counter() - plain - (plain - start))
    large, small = (1000 * statistics.median(extra[side]) for side in (LARGE, SMALL))
    yield (f"digging a hole of radius 4, shadows {'on' if shadows else 'off'}", f"{large:.1f} ms")
    yield f"the same against {SMALL} x 128 x {SMALL} cells", f"{large / small:.2f}x"


def peak_megabytes() -> str:
    unit = 1 if sys.platform == "darwin" else 1024
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6:.0f} MB"


def rows(model: Path | None) -> Iterator[tuple[str, str]]:
    if model:
        yield from first_frame(model)
    start = time.perf_counter()
    with landscape(LARGE) as large:
        count = large.world.get(large.find("Ground"), CubeObject).box.count
        yield (
            f"generating {LARGE} x 128 x {LARGE} cells ({count:,} voxels)",
            f"{time.perf_counter() - start:.2f} s",
        )
        yield from flight(large)
        yield "peak memory of the process after the flight", peak_megabytes()
        large.world.get(large.find("Camera"), Camera).mode = "fit"
        large.render()
        yield "peak memory with the whole world meshed and in view", peak_megabytes()
    with landscape(LARGE) as large, landscape(SMALL) as small:
        for shadows in (False, True):
            yield from digging({LARGE: large, SMALL: small}, shadows)


def main() -> None:
    model = Path(sys.argv[1]) if sys.argv[1:] else next(CORPUS.rglob("monu3.vox"), None)
    if model is None:
        print("No corpus and no model given, so the first frame is not measured.", file=sys.stderr)
    print_table("Voxels, at 320x240", ["What", "Measured"], rows(model))


if __name__ == "__main__":
    main()

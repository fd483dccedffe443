"""What regions save beside a collider of the whole ground, what voxel bodies cost, and what memory does."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table
from components.geometry import Geometry
from cubelet import App, Collider, CubeBox, CubeObject, RigidBody, Transform, VoxelTerrain
from cubelet_core.assets.model import Model, Part
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.physics.backends import installed_engines
from cubelet_core.voxel.colliders import VoxelColliderBuilder
from cubelet_core.voxel.faces import faces_in
from scenes.samples.make_assets.toys import voxel_models
from systems.regions import Regions, live_regions

CELL = 0.25  # metres
STEPS = 180
EDITS, EDITS_A_STEP = 4000, 10
FLIGHT = 4000  # steps, of half a metre each


@cache
def hills(side: int) -> CubeBox:
    with App() as app:
        voxels = CubeObject(terrain=VoxelTerrain(size=(side, 64, side)))
        app.world.spawn(voxels)
        app.update()
        assert voxels.box is not None
        return voxels.box


def on_ground(engine: str, box: CubeBox) -> tuple[App, CubeObject]:
    app, voxels = App(physics=engine), CubeObject(box=box, voxel_size=CELL, origin_mode="raw")
    app.world.spawn(voxels, Collider())
    return app, voxels


def rain(app: App, box: CubeBox, count: int, side: int) -> None:
    """Spinning models of 0.7 m, from 1 to 4 m above the first `side` cells. None may fall asleep."""
    chance, models = np.random.default_rng(0), list(voxel_models().values())
    for index, (x, z) in enumerate(chance.integers(8, side - 8, (count, 2)).tolist()):
        place = (x * CELL, box.height_at(x, z) * CELL + chance.uniform(1, 4), z * CELL)
        app.world.spawn(
            Transform(place, chance.uniform(0, 360, 3)),
            CubeObject(box=models[index % len(models)], voxel_size=0.08),
            RigidBody(angular_velocity=tuple(chance.uniform(-4, 4, 3).tolist()), can_sleep=False),
        )
    app.physics.sync()


def timed_step(app: App) -> float:
    start = time.process_time()
    app.step()
    return 1000 * (time.process_time() - start)


def in_turns(*apps: App) -> list[list[float]]:
    """Each one's steps, in ms of processor time."""
    return [
        list(times) for times in zip(*([timed_step(app) for app in apps] for _ in range(STEPS)), strict=True)
    ]


def beside_the_whole(engine: str) -> Iterator[list[object]]:
    """Neither count takes in the underside and the rim, which no body meets."""
    box, whole, start = hills(512), App(physics=engine), time.process_time()
    points, faces, normals = VoxelColliderBuilder.from_cube(box).triangles()
    outside = ((points[faces] % box.size == 0) & (normals[faces] != 0)).all(axis=1).any(axis=1)
    mesh = Mesh(points * CELL, faces[~outside])
    whole.world.spawn(Transform(), Geometry(Model.from_parts([Part(mesh)])), Collider("mesh"))
    whole.physics.sync()
    between = time.process_time()
    patched, _ = on_ground(engine, box)
    patched.physics.sync()
    building = 1000 * (between - start), 1000 * (time.process_time() - between)
    for app in (whole, patched):
        rain(app, box, 100, 512)
    steps = [(statistics.mean(times), statistics.mean(times[-30:])) for times in in_turns(whole, patched)]
    a, b, c = points[faces[~outside].T]
    every, given = np.abs(np.cross(b - a, c - a)).sum() // 2, patched.world.resource(Regions).faces
    corners = np.rint(live_regions(patched.world) / CELL).astype(int)
    held = sum(faces_in(box, low, high).area for low, high in corners[:, [0, 7]])
    yield [engine, "one mesh", f"{every:,}", f"{mesh.triangle_count:,}", round(building[0]), *steps[0]]
    fewer = (f"{n:,} ({n / of - 1:.1%})" for n, of in ((held, every), (given, mesh.triangle_count)))
    yield [engine, "regions", *fewer, round(building[1]), *steps[1]]


def larger_ground(engine: str) -> list[object]:
    boxes = hills(1620).cropped((0, 0, 0), (512, 64, 512)), hills(1620)
    apps = [on_ground(engine, box)[0] for box in boxes]
    for app, box in zip(apps, boxes, strict=True):
        rain(app, box, 100, 512)
    small, large = map(statistics.mean, in_turns(*apps))
    return [engine, small, large, f"{large / small - 1:+.0%}"]


def tumbling(engine: str) -> list[object]:
    app, _ = on_ground(engine, hills(512))
    rain(app, hills(512), 200, 128)
    [times] = in_turns(app)
    return [
        engine,
        statistics.mean(times),
        sorted(times)[STEPS * 95 // 100],
        1000 / 60 / statistics.mean(times),
    ]


def print_resident_mb() -> None:
    print(int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024)


def edits(engine: str) -> None:
    """Cells come and go at random under a ball."""
    app, voxels = on_ground(engine, box := hills(256))
    top, chance = box.height_at(128, 128), np.random.default_rng(0)
    ball = app.world.spawn(Transform(scale=(2, 2, 2)), Collider("sphere"), RigidBody())
    for done in range(1, EDITS + 1):
        cell = chance.integers(-4, 4, 3) + np.array([128, top - 4, 128])
        voxels.box = box = box.set(cell, "#808080" if chance.random() < 0.5 else None)
        if done % EDITS_A_STEP == 0:
            app.world.get(ball, Transform).position = (128 * CELL, top * CELL + 1.3, 128 * CELL)
            app.physics.set_velocity(ball, (0, -1, 0))
            app.step()
        if done % (EDITS // 4) == 0:
            print_resident_mb()


def flight(engine: str) -> None:
    """A ball skims the hills, to and fro, and never crosses its own path."""
    app, _ = on_ground(engine, box := hills(512))
    ball = app.world.spawn(Transform(), Collider("sphere"), RigidBody(gravity_scale=0))
    for done in range(1, FLIGHT + 1):
        lane, along = divmod(2 * done, 500)
        x, z = 6 + (500 - along if lane % 2 else along), 8 + 30 * lane
        app.world.get(ball, Transform).position = (x * CELL, box.height_at(x, z) * CELL + 0.9, z * CELL)
        app.physics.set_velocity(ball, (-30 if lane % 2 else 30, 0, 0))
        app.step()
        if done % (FLIGHT // 4) == 0:
            print_resident_mb()


def memory(engine: str, trial: str, title: str) -> list[object]:
    code = f"from benchmarks.collision import {trial}; {trial}({engine!r})"
    return [engine, title, *map(float, subprocess.check_output([sys.executable, "-c", code]).split())]


def main() -> None:
    engines = installed_engines()
    print_table(
        "100 bodies on 512 x 512 cells",
        (
            "Engine",
            "Collider",
            "Voxel faces",
            "The engine's faces",
            "Building, ms",
            "Step, ms",
            "Once landed",
        ),
        (row for engine in engines for row in beside_the_whole(engine)),
    )
    print_table(
        "The same bodies on ten times the area",
        ("Engine", "512 x 512, ms", "1620 x 1620, ms", "Change"),
        map(larger_ground, engines),
    )
    print_table(
        "200 voxel models tumbling on 32 x 32 m",
        ("Engine", "Mean step, ms", "95th percentile", "Times real time"),
        map(tumbling, engines),
    )
    if sys.platform == "linux":
        trials = (("edits", f"{EDITS:,} edits"), ("flight", f"a flight of {FLIGHT // 2:,} m"))
        print_table(
            "Resident MB after each quarter",
            ("Engine", "Of", "1", "2", "3", "4"),
            (memory(engine, *trial) for engine in engines for trial in trials),
        )


if __name__ == "__main__":
    main()

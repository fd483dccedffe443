"""What characters and vehicles cost, beside plain bodies."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from benchmarks.timing import print_table
from cubelet import (
    App,
    CharacterController,
    Collider,
    CubeBox,
    CubeObject,
    MeshRenderer,
    RigidBody,
    Terrain,
    Transform,
    Vehicle,
    Wheel,
)
from cubelet_core.physics.backends import installed_engines

CROWD = 300
ROUNDS = 9

Builder = Callable[[App], object]


def box_floor(app: App) -> None:
    app.world.spawn(Transform((0, -0.5, 0), scale=(256, 1, 256)), Collider())


def voxel_floor(app: App) -> None:
    box = CubeBox.empty((256, 8, 256)).fill_box((0, 0, 0), (256, 4, 256), "#808080")
    voxels = CubeObject(box=box, voxel_size=0.5, origin_mode="raw")
    app.world.spawn(Transform((-64, -2, -64)), voxels, RigidBody("fixed"))


def hills(app: App) -> None:
    terrain = Terrain(size=(128, 128), height_scale=2)
    app.world.spawn(Transform((0, -2, 0)), terrain, MeshRenderer("terrain"), Collider("heightfield"))


def places(count: int, y: float) -> list[tuple[float, float, float]]:
    across = math.ceil(math.sqrt(count))
    return [(3.0 * (i % across - across // 2), y, 3.0 * (i // across - across // 2)) for i in range(count)]


def bodies(count: int) -> Builder:
    return lambda app: [
        app.world.spawn(Transform(place), Collider(), RigidBody(can_sleep=False))
        for place in places(count, 0.5)
    ]


def walkers(count: int, *, turning: bool = False) -> Builder:
    """Turning ones face where they walk so slowly that they never get there."""
    fields = {"move": (1, 0), "face_movement": True, "facing_speed": 5} if turning else {"move": (0, 1)}
    return lambda app: [
        app.world.spawn(Transform(place), CharacterController(max_speed=3, control_mode="manual", **fields))
        for place in places(count, 0.9)
    ]


def car(app: App) -> None:
    chassis = app.world.spawn(
        Transform((0, 0.7, 0)), Collider(), Vehicle(control_mode="manual", throttle=1, steer=0.3, max_speed=8)
    )
    for x, z in ((0.8, 1.2), (-0.8, 1.2), (0.8, -1.2), (-0.8, -1.2)):
        app.world.spawn(Transform((x, -0.35, z)), Wheel(steers=z > 0), parent=chassis)


def step_times(engine: str, scenes: list[tuple[Builder, Builder]], steps: int) -> list[float]:
    """Each scene's median milliseconds of processor time a step. They take turns."""
    with ExitStack() as stack:
        apps = [stack.enter_context(App(physics=engine)) for _ in scenes]
        times: list[list[float]] = [[] for _ in scenes]
        for app, (ground, movers) in zip(apps, scenes, strict=True):
            ground(app)
            movers(app)
            app.step(45)  # to land, and to reach its speed
        for _ in range(ROUNDS):
            for app, taken in zip(apps, times, strict=True):
                start = time.process_time()
                app.step(steps)
                taken.append(1000 * (time.process_time() - start) / steps)
    return [statistics.median(taken) for taken in times]


def crowds() -> Iterator[tuple[object, ...]]:
    for engine in installed_engines():
        scenes = [(box_floor, bodies(CROWD)), (box_floor, walkers(CROWD))]
        scenes += [(box_floor, walkers(CROWD, turning=True)), (hills, bodies(CROWD)), (hills, walkers(CROWD))]
        plain, walking, turning, plain_on_hills, on_hills = step_times(engine, scenes, 4)
        yield engine, "Walk on a box", walking, plain, walking / plain
        yield engine, "Walk and turn on a box", turning, plain, turning / plain
        yield engine, "Walk on terrain", on_hills, plain_on_hills, on_hills / plain_on_hills


def singles() -> Iterator[tuple[object, ...]]:
    for engine in installed_engines():
        scenes = [
            (box_floor, bodies(1)),
            (box_floor, car),
            (box_floor, walkers(1)),
            (voxel_floor, walkers(1)),
        ]
        plain, vehicle, on_box, on_voxels = step_times(engine, scenes, 60)
        yield engine, plain, vehicle, on_box, on_voxels, on_voxels / on_box


if __name__ == "__main__":
    print_table(
        f"A step of {CROWD} characters, in ms",
        ("Engine", "They", "Characters", "Plain awake bodies", "Ratio"),
        crowds(),
    )
    print_table(
        "A step of one, in ms",
        ("Engine", "Plain body", "Vehicle", "Character on a box", "On voxels", "Voxels to box"),
        singles(),
    )

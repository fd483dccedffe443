"""A simulation loop on one core beside PyBullet's own, and what long runs leave behind."""

import gc
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.scaling import resident_megabytes
from benchmarks.timing import print_table, race
from cubelet import App, Drone, Transform
from cubelet_core.geometry.color import srgb_from_linear
from cubelet_core.geometry.rotations import matrix_from_quat, transform_points
from cubelet_core.raster.draw_list import DrawList, flat_items
from systems.physics.simulation import Simulation

SIDE = 84


def circling_drone(**options: object) -> App:
    app = App.load("drone", size=(SIDE, SIDE), camera="first_person", **options)
    drone = app.world.get(app.find("Drone"), Drone)
    drone.control_mode, drone.move, drone.turn = "manual", (0, 0, 0.3), 0.5
    return app


def observe(app: App) -> object:
    app.step()
    return app.render().color


def pybullet_room(app: App) -> Callable[[int], object]:
    """The same triangles, merged by colour, and a box for each collider. The drone circles as ours does."""
    import pybullet as bullet

    observe(app)
    bullet.connect(bullet.DIRECT)
    bullet.setGravity(0, -9.81, 0)
    bullet.setTimeStep(1 / 60)
    draws, matrices = app.world.resource(DrawList), app.world.columns(Transform).world_from_local
    drone_entity, corners = app.find("Drone"), defaultdict(list)
    for item in flat_items(draws)[draws.order()]:
        mesh, surface = draws.meshes.values[item["mesh"]], draws.surfaces.values[item["surface"]]
        if drone_entity not in (item["entity"], *app.world.ancestors(item["entity"])):
            matrix = matrices[item["row"]] @ np.vstack([item["local_from_mesh"], (0, 0, 0, 1)])
            color = item["tint"] * surface.color[:3] * (1 if mesh.colors is None else mesh.colors[0, :3])
            corners[tuple(srgb_from_linear(color))].append(
                transform_points(matrix, mesh.positions[mesh.indices.ravel()])
            )
    for color, pieces in corners.items():
        points = np.concatenate(pieces)
        mesh = {"vertices": points.tolist(), "indices": list(range(len(points)))}
        bullet.createMultiBody(
            baseVisualShapeIndex=bullet.createVisualShape(bullet.GEOM_MESH, rgbaColor=(*color, 1), **mesh)
        )
    for entity, record in app.world.resource(Simulation).bodies.by_entity.items():
        middle, halves = record.desc.box
        shape = bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=halves)
        mass = record.desc.mass.total if record.desc.kind == "dynamic" else 0
        body = bullet.createMultiBody(
            mass, shape, -1, record.pose.apply(middle), record.pose.rotation, useMaximalCoordinates=True
        )
        bullet.changeVisualShape(body, -1, rgbaColor=(0, 0, 0, 0))
        if entity == drone_entity:
            drone = body
    projection = bullet.computeProjectionMatrixFOV(70, 1, 0.2, 100)

    def step(frame: int) -> object:
        position, rotation = bullet.getBasePositionAndOrientation(drone)
        ahead = matrix_from_quat(rotation)[:, 2]
        bullet.resetBaseVelocity(drone, ahead + (0, 9.81 / 60, 0), (0, -1, 0))  # noqa: RUF005
        bullet.stepSimulation()
        view = bullet.computeViewMatrix(position + 0.4 * ahead, position + ahead, (0, 1, 0))
        return bullet.getCameraImage(SIDE, SIDE, view, projection, flags=bullet.ER_NO_SEGMENTATION_MASK)[2]

    return step


def loops() -> Iterator[list[object]]:
    processors = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(processors)})
    with circling_drone(threads=1) as rapier, circling_drone(threads=1, physics="bullet") as bullet:
        contestants = {
            "Cubelet on Rapier": lambda _: observe(rapier),
            "Cubelet on PyBullet": lambda _: observe(bullet),
        }
        times = race(contestants | {"PyBullet's own step and camera": pybullet_room(rapier)}, rounds=15)
    os.sched_setaffinity(0, processors)
    slowest = max(times.values())
    yield from ([name, f"{1000 / taken:,.0f}", f"{slowest / taken:.1f}x"] for name, taken in times.items())


def held() -> str:
    gc.collect()
    threads, files = (len(list(Path("/proc/self", name).iterdir())) for name in ("task", "fd"))
    return f"{resident_megabytes():.1f}, {threads}, {files}"


def long_run(name: str, count: int, once: Callable[[], object]) -> list[object]:
    readings = []
    for number in range(1, count + 1):
        once()
        if number in (count // 10, count // 2, count):
            readings.append(held())
    return [f"{count:,} {name}", *readings]


def open_and_close(engine: str) -> None:
    with App.load("drone", physics=engine, threads=2) as app:
        observe(app)


def long_runs() -> Iterator[list[object]]:
    with circling_drone() as app:
        yield long_run("steps and frames", 100_000, lambda: observe(app))
    for engine in ("rapier", "bullet"):
        yield long_run(f"Apps on {engine}", 300, lambda engine=engine: open_and_close(engine))


if __name__ == "__main__":
    print_table(
        f"A step and an {SIDE}x{SIDE} picture of the drone's room, on one core",
        ["Loop", "A second", "Speed"],
        loops(),
    )
    print_table(
        "Resident MB, threads and open files",
        ["Over", "After a tenth", "After half", "At the end"],
        long_runs(),
    )

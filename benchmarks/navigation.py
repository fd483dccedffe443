"""Path queries, and a step with enemies that chase a hero who digs."""

import statistics
import time

import numpy as np

from benchmarks.timing import print_table
from cubelet import App, CharacterController, Collider, CubeBox, CubeObject, NavigationAgent, Transform
from cubelet_core.physics.backends import installed_engines
from ecs.schedule import Schedule
from systems.navigation.agents import SteerAgents

SIDE, ROOM, VOXEL = 192, 24, 0.25  # cells, cells and metres


def rooms(physics: str) -> tuple[App, int]:
    """48 m a side: 64 rooms, with a doorway in each wall."""
    random, app = np.random.default_rng(1), App(physics=physics)
    cells = np.zeros((SIDE, 16, SIDE), np.uint32)
    cells[:, :4] = 0xFF508050
    for wall in range(0, SIDE, ROOM):
        cells[wall : wall + 2], cells[:, :, wall : wall + 2] = 0xFF808080, 0xFF808080
    for wall in range(ROOM, SIDE, ROOM):
        for room in range(0, SIDE, ROOM):
            x, z = room + random.integers(3, ROOM - 7, 2)
            cells[wall : wall + 2, 4:, z : z + 6], cells[x : x + 6, 4:, wall : wall + 2] = 0, 0
    return app, app.world.spawn(CubeObject(box=CubeBox.from_dense(cells), voxel_size=VOXEL), Collider())


def milliseconds(call) -> float:
    start = time.process_time()
    call()
    return 1000 * (time.process_time() - start)


def queries():
    app, level = rooms("rapier")
    cubes, find = app.world.get(level, CubeObject), app.navigation.find_path
    start, near, far, walled = app.voxels.to_world(
        level, [(12, 4, 12), (36, 4, 60), (180, 4, 180), (96, 16, 96)]
    )
    find(start, start)
    yield "Corner to corner, making every tile", milliseconds(lambda: find(start, far))
    for name, goal in (("Three rooms on", near), ("Corner to corner", far), ("No way there", walled)):
        yield name, statistics.median(milliseconds(lambda goal=goal: find(start, goal)) for _ in range(9))
    times = []
    for number in range(9):
        cubes.box = cubes.box.fill_sphere((16 + number, 4, 18), 2, None)
        app.physics.sync()
        times.append(milliseconds(lambda: find(start, near)))
    yield "Three rooms on, after digging", statistics.median(times)


def chase(physics: str, count: int):
    """The hero circles the level's middle, and digs into it five times a second."""
    app, level = rooms(physics)
    world, cubes = app.world, app.world.get(level, CubeObject)
    hero = world.spawn(place := Transform())
    for index in np.random.default_rng(2).permutation(64)[:count].tolist():
        [feet] = app.voxels.to_world(level, [(index // 8 * ROOM + 12, 4, index % 8 * ROOM + 12)])
        world.spawn(Transform(feet), CharacterController(1.8, 0.3, 0.9, max_speed=3), NavigationAgent(hero))
    steering, steps, schedule, steer = [], [], world.resource(Schedule), world.resource(SteerAgents)
    schedule.remove(steer)
    schedule.add(lambda world, dt: steering.append(milliseconds(lambda: steer(world, dt))), first=True)
    for step in range(660):
        cell = 96 + 40 * np.cos(step / 200), 8, 96 + 40 * np.sin(step / 200)
        [place.position] = app.voxels.to_world(level, [cell])
        if step % 12 == 0:
            cubes.box = cubes.box.fill_sphere(cell, 4.5, None)
        steps.append(milliseconds(app.step))
    steering, steps = steering[60:], steps[60:]
    return (
        physics,
        count,
        np.mean(steering),
        np.percentile(steering, 99),
        np.mean(steps),
        np.percentile(steps, 99),
    )


if __name__ == "__main__":
    print_table("Paths in 64 rooms of voxels", ("Query", "ms"), queries())
    print_table(
        "Enemies that chase a hero who digs",
        ("Engine", "Agents", "Navigation, ms", "99th percentile", "Whole step, ms", "99th percentile"),
        (chase(physics, count) for physics in installed_engines() for count in (8, 30)),
    )

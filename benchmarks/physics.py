"""What Cubelet adds to the cost of a physics engine, what sleeping bodies cost, and what memory does."""

import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import chain, repeat
from operator import attrgetter
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table
from cubelet import App, Collider, ContactBegan, MeshRenderer, RigidBody, Transform
from cubelet_core.physics.backends import installed_engines

SIDE = 0.5  # of a box, in metres
LAYERS = 4
STEPS = 120
CHURN = 50_000


def places(count: int) -> list[tuple[float, float, float]]:
    """Stacks of four with gaps between the boxes, so that they fall, land and then rest on one another."""
    across = math.ceil(math.sqrt(count / LAYERS))
    return [(i // LAYERS % across, 0.5 + i % LAYERS * 0.8, i // LAYERS // across) for i in range(count)]


def cubelet(engine: str, count: int, *, can_sleep: bool) -> App:
    app = App(physics=engine)
    app.world.spawn(Transform((0, -0.5, 0), scale=(200, 1, 200)), Collider())
    for place in places(count):
        app.world.spawn(
            Transform(place, scale=(SIDE,) * 3),
            MeshRenderer(),
            RigidBody(mass=1, can_sleep=can_sleep),
            Collider(),
        )
    return app


def bare_bullet(count: int) -> Callable[[], object]:
    """With the solver settings of Cubelet, so that both do the same work."""
    from cubelet_core.physics.bullet.library import bullet
    from cubelet_core.physics.bullet.world import BulletWorld

    client = BulletWorld().client
    bullet.setGravity(0, -9.81, 0, client)
    bullet.setTimeStep(1 / 60, client)

    def add(mass: float, shape: int, place: tuple[float, float, float]) -> int:
        uid = bullet.createMultiBody(
            mass, shape, -1, place, useMaximalCoordinates=True, physicsClientId=client
        )
        surface = {
            "lateralFriction": 0.7**0.5,
            "restitution": 0.3**0.5,
            "linearDamping": 0,
            "angularDamping": 0,
        }
        bullet.changeDynamics(uid, -1, **surface, physicsClientId=client)
        return uid

    floor, box = (
        bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=halves, physicsClientId=client)
        for halves in ((100, 0.5, 100), (SIDE / 2,) * 3)
    )
    add(0, floor, (0, -0.5, 0))
    uids = [add(1, box, place) for place in places(count)]

    def step() -> object:
        bullet.stepSimulation(client)
        poses = map(bullet.getBasePositionAndOrientation, uids, repeat(client))
        return np.fromiter(chain.from_iterable(chain.from_iterable(poses)), float, 7 * count)

    return step


def bare_rapier(count: int, *, tuned: bool) -> Callable[[], object]:
    """By the documented getters and one worker, or `tuned` with Cubelet's raw bytes and choice of thread."""
    import rapier3d as rapier

    from cubelet_core.physics.rapier.threads import FEW_BODIES, choose_pool

    world = rapier.PhysicsWorld((0, -9.81, 0))
    choose_pool(world, tuned and count <= FEW_BODIES)

    def add(body: rapier.RigidBodyBuilder, *halves: float) -> rapier.RigidBody:
        collider = rapier.Collider.cuboid(*halves).mass(1).friction(0.7).restitution(0.3)
        return world.rigid_bodies[world.add_body(body, [collider])]

    add(rapier.RigidBody.fixed(translation=(0, -0.5, 0)), 100, 0.5, 100)
    bodies = [
        add(rapier.RigidBody.dynamic(translation=at, can_sleep=False), *[SIDE / 2] * 3)
        for at in places(count)
    ]

    def step() -> object:
        world.step()
        if not tuned:
            poses = [body.translation.to_tuple() + body.rotation.to_tuple() for body in bodies]
            return np.fromiter(chain.from_iterable(poses), float, 7 * count)
        return np.frombuffer(
            b"".join(map(rapier.Isometry3.to_bytes, map(attrgetter("position"), bodies))), np.float32
        )

    return step


def bare_loops(engine: str, count: int) -> dict[str, Callable[[], object]]:
    if engine == "bullet":
        return {"plain": bare_bullet(count)}
    return {"plain": bare_rapier(count, tuned=False), "tuned": bare_rapier(count, tuned=True)}


def in_step(*steppers: Callable[[], object]) -> list[float]:
    """Mean milliseconds of processor time. They take turns, and so go through the same fall together."""
    times: list[list[float]] = [[] for _ in steppers]
    for step in steppers:
        step()  # which builds the bodies
    for _ in range(STEPS):
        for step, taken in zip(steppers, times, strict=True):
            start = time.process_time()
            step()
            taken.append(time.process_time() - start)
    return [1000 * statistics.mean(taken) for taken in times]


def awake(engine: str, count: int) -> Iterator[tuple[object, ...]]:
    peers = bare_loops(engine, count)
    with cubelet(engine, count, can_sleep=False) as app:
        ours, *others = in_step(app.step, *peers.values())
    for name, bare in zip(peers, others, strict=True):
        yield engine, count, ours, name, bare, ours / bare


def asleep(engine: str, count: int) -> tuple[object, ...]:
    with (
        cubelet(engine, count, can_sleep=True) as still,
        cubelet(engine, count, can_sleep=True) as one_moving,
    ):
        one_moving.world.spawn(
            Transform((-9, 9, -9)), RigidBody(gravity_scale=0, velocity=(0, 1, 0)), Collider()
        )
        still.step(400)
        one_moving.step(400)
        return engine, count, *in_step(still.step), *in_step(one_moving.step)


def in_runs(*calls: Callable[[], object]) -> list[float]:
    """Microseconds a call, in runs of 20: taken singly, such short ones would mostly pay for cold caches."""
    runs = [lambda call=call: [call() for _ in range(20)] for call in calls]
    return [1000 * run / 20 for run in in_step(*runs)]


def small(engine: str) -> Iterator[tuple[object, ...]]:
    for name, bare in bare_loops(engine, 5).items():  # singly, or one's idle worker would count for the other
        with cubelet(engine, 5, can_sleep=False) as app:
            ours, theirs = in_runs(app.step, bare)
        yield engine, ours, name, theirs, ours / theirs


def other_calls(engine: str) -> tuple[object, ...]:
    """A step comes before each restore, so that there is something to undo. Its time is taken off."""
    with cubelet(engine, 5, can_sleep=False) as app, cubelet(engine, 5, can_sleep=False) as reset:
        app.step(STEPS)
        reset.step(STEPS)
        start = reset.snapshot()
        one, four, both = in_runs(app.step, lambda: app.step(4), lambda: (reset.step(), reset.restore(start)))
    return engine, one, four / one, round(both - one), (both - one) / one


def listening(engine: str) -> tuple[object, ...]:
    with cubelet(engine, 900, can_sleep=False) as deaf, cubelet(engine, 900, can_sleep=False) as heard:
        heard.world.events.subscribe(ContactBegan, lambda contact: None)
        deaf.step(STEPS)
        heard.step(STEPS)
        without, with_one = in_step(deaf.step, heard.step)
    return engine, without, with_one, with_one / without


def churn(engine: str) -> None:
    """Print resident megabytes as boxes of ever new sizes come and go, a hundred at a time."""
    random = np.random.default_rng(0)
    with cubelet(engine, 0, can_sleep=True) as app:
        for done in range(100, CHURN + 1, 100):
            boxes = [
                app.world.spawn(Transform(place, scale=random.uniform(0.3, 0.7, 3)), RigidBody(), Collider())
                for place in places(100)
            ]
            app.step()
            app.render((16, 16))
            for box in boxes:
                app.world.despawn(box)
            if done in (CHURN // 10, CHURN // 2, CHURN):
                status = Path("/proc/self/status").read_text()
                print(int(status.split("VmRSS:")[1].split()[0]) / 1024)


def memory(engine: str) -> tuple[object, ...]:
    code = f"from benchmarks.physics import churn; churn({engine!r})"
    return engine, *map(float, subprocess.check_output([sys.executable, "-c", code]).split())


def main() -> None:
    engines = installed_engines()
    print_table(
        "A step with every box awake, in ms",
        ("Engine", "Boxes", "App.step", "Bare loop", "Its step", "Ratio"),
        (row for engine in engines for count in (1000, 5000) for row in awake(engine, count)),
    )
    print_table(
        "A step with the boxes asleep, in ms",
        ("Engine", "Boxes", "Nothing moves", "One more body moves"),
        (asleep(engine, 1000) for engine in engines),
    )
    print_table(
        "A step of five boxes, in µs",
        ("Engine", "App.step", "Bare loop", "Its step", "Ratio"),
        (row for engine in engines for row in small(engine)),
    )
    print_table(
        "Several steps and a restore of five boxes",
        ("Engine", "A step, µs", "step(4), in steps", "restore, µs", "restore, in steps"),
        map(other_calls, engines),
    )
    print_table(
        "A step of 900 resting boxes that may not sleep, in ms",
        ("Engine", "No subscriber", "A contact subscriber", "Ratio"),
        map(listening, engines),
    )
    if sys.platform == "linux":
        print_table(
            "Resident MB after so many spawns and despawns",
            ("Engine", *(f"{done:,}" for done in (CHURN // 10, CHURN // 2, CHURN))),
            map(memory, engines),
        )


if __name__ == "__main__":
    main()

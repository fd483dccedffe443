"""Many worlds beside PyBullet's own loop, and many views beside `render` and llvmpipe. Linux only."""

import gc
import multiprocessing
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from multiprocessing.connection import Connection

import numpy as np

from benchmarks.headless import SIDE, circling_drone, pybullet_room
from benchmarks.peers.atlas import Atlas
from benchmarks.timing import print_table, race, resident_bytes
from cubelet import App, render_many, step_many
from cubelet_core.arrays import Floats
from cubelet_core.geometry.rotations import look_matrix

WORLDS, VIEWS, VIEW_SIDE = 64, 256, 64
PYBULLET_RUN = 4  # observations between two messages, which then take about as long as a round of our worlds
COLOR = ("color",)


def serve(pipe: Connection, worlds: int, cores: set[int]) -> None:
    """Answers each message with a round of observations. Without `worlds` it runs PyBullet's loop."""
    os.sched_setaffinity(0, cores)
    apps = [circling_drone(threads=len(cores))]

    def ours(_: int) -> None:
        step_many(apps)
        render_many(apps, outputs=COLOR)

    ours(0)
    gc.collect()
    before = resident_bytes()
    apps += [circling_drone(threads=len(cores)) for _ in range(worlds - 1)]
    for number, app in enumerate(apps):
        app.step(4 * number)  # so that each looks its own way
    observe, count = (ours, 1) if worlds else (pybullet_room(apps[0]), PYBULLET_RUN)
    observe(0)
    pipe.send((resident_bytes() - before) / (worlds - 1) if worlds > 1 else None)
    while pipe.recv():
        for _ in range(count):
            observe(0)
        pipe.send(None)


class Processes:
    """One for each set of cores. They share the worlds out and keep in step, as in a vector environment."""

    def __init__(self, worlds: int, cores: list[set[int]]) -> None:
        context, self._pipes = multiprocessing.get_context("spawn"), []
        share = -(-worlds // len(cores))
        self.observations = (share or PYBULLET_RUN) * len(cores)
        for own in cores:
            pipe, theirs = context.Pipe()
            context.Process(target=serve, args=(theirs, share, own), daemon=True).start()
            theirs.close()
            self._pipes.append(pipe)
        self.bytes_a_world, *_ = [pipe.recv() for pipe in self._pipes]

    def __call__(self, _: int) -> None:
        for pipe in self._pipes:
            pipe.send(True)
        for pipe in self._pipes:
            pipe.recv()

    def close(self) -> None:
        for pipe in self._pipes:
            pipe.send(False)


def worlds() -> Iterator[list[object]]:
    """PyBullet gets one world a process, which stays in its cache."""
    every = os.sched_getaffinity(0)
    one, each = [{max(every)}], [{core} for core in sorted(every)]
    setups = {
        "Cubelet, a process a core": (WORLDS, each),
        "Cubelet, one process": (WORLDS, [every]),
        "Cubelet, one core": (WORLDS, one),
        "PyBullet, a process a core": (0, each),
        "PyBullet, one core": (0, one),
    }
    with ExitStack() as stack:
        loops = {name: stack.enter_context(closing(Processes(*setup))) for name, setup in setups.items()}
        rates = {name: 1000 * loops[name].observations / taken for name, taken in race(loops, 11).items()}
    for name, rate in rates.items():
        size = loops[name].bytes_a_world
        yield [name, f"{rate:,.0f}", f"{rate / rates['PyBullet, one core']:.1f}x", size / 1e6 if size else ""]


def poses_in_room() -> Floats:
    """Anywhere in the air, facing any way, and up to 20 degrees off level."""
    random, poses = np.random.default_rng(0), np.tile(np.eye(4), (VIEWS, 1, 1))
    poses[:, :3, 3] = random.uniform((-3, 0.8, -3), (3, 3, 3), (VIEWS, 3))
    for pose, (yaw, rise) in zip(
        poses, random.uniform((0, -0.36), (2 * np.pi, 0.36), (VIEWS, 2)), strict=True
    ):
        pose[:3, :3] = look_matrix(np.array([np.sin(yaw), rise, np.cos(yaw)])) * (-1, -1, 1)
    return poses


def views() -> Iterator[list[object]]:
    size, poses = (VIEW_SIDE, VIEW_SIDE), poses_in_room()
    with App.load("drone", size=size) as app, App.load("drone", size=size, threads=1) as single:
        lens = app.render(world_from_camera=poses[0]).intrinsics
        with closing(Atlas(app, VIEWS, VIEW_SIDE, lens)) as atlas:
            contestants = {
                "`render_many`": lambda _: app.render_many(world_from_camera=poses, outputs=COLOR),
                "`render_many`, one thread": lambda _: single.render_many(
                    world_from_camera=poses, outputs=COLOR
                ),
                "A loop of `render`, one thread": lambda _: [
                    single.render(outputs=COLOR, world_from_camera=pose) for pose in poses
                ],
                "llvmpipe, into one atlas": lambda _: atlas.render(poses),
            }
            times = race(contestants, 11)
    for name, taken in times.items():
        yield [name, taken, 1000 * taken / VIEWS, f"{taken / times['`render_many`']:.2f}x"]


if __name__ == "__main__":
    print_table(
        f"{WORLDS} worlds of the drone's room, each stepped and drawn at {SIDE}x{SIDE}",
        ["Loop", "Observations a second", "Speed", "MB a world"],
        worlds(),
    )
    print_table(
        f"{VIEWS} views of the drone's room at {VIEW_SIDE}x{VIEW_SIDE}",
        ["Way", "ms", "µs a view", "Time"],
        views(),
    )

"""A server with 16 clients and 200 moving bodies: traffic, the cost of a step, and memory over 1,000 joins.

The clients are in another process. Each walks and turns its mouse without pause, which is the most that a
player sends. A step's cost is the processor time of the whole server process, so its network thread counts.
"""

import gc
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
from websockets.sync.client import ClientConnection, connect

from benchmarks.timing import print_table, resident_bytes
from cubelet import (
    App,
    CharacterController,
    Collider,
    MeshRenderer,
    PlayerJoined,
    RigidBody,
    Transform,
    serve,
)
from cubelet.network import messages
from cubelet.network.messages import Command, Commands, Hello
from cubelet_core.physics.backends import installed_engines

CLIENTS, BODIES, JOINS = 16, 200, 1000
ROUNDS, ROUND_STEPS = 5, 60
TURN = 0.01  # of the frame in a step: a circle in four seconds


def arena(engine: str) -> App:
    """Crates that are each tossed up again before they can rest."""
    app = App(physics=engine, threads=1)
    world, random = app.world, np.random.default_rng(0)
    world.spawn(Transform((0, -0.5, 0), scale=(400, 1, 400)), MeshRenderer(), Collider())
    places = [(1.2 * (n % 15) - 8, random.uniform(1, 4), 1.2 * (n // 15) - 8) for n in range(BODIES)]
    crates = [
        world.spawn(Transform(place, scale=(0.6,) * 3), MeshRenderer(), RigidBody(mass=5)) for place in places
    ]

    def toss(world: object, dt: float) -> None:
        for crate in crates[round(app.time * 60) % 50 :: 50]:
            app.physics.set_velocity(crate, (0, 4, 0), random.normal(0, 2, 3))

    app.add_system(toss)
    return app


def walker(app: App, number: int) -> int:
    place = Transform((15 + 2 * (number % 4), 0.9, 2 * (number // 4 % 4)), scale=(0.6, 1.8, 0.6))
    return app.world.spawn(place, MeshRenderer(), CharacterController(max_speed=3))


def paced_cost(app: App) -> float:
    """Milliseconds of processor time a step, in real time: a processor that has slept is slower."""
    due, began = time.perf_counter(), time.process_time()
    for _ in range(ROUND_STEPS):
        app.step()
        time.sleep(max((due := due + 1 / 60) - time.perf_counter(), 0))
    return 1000 * (time.process_time() - began) / ROUND_STEPS


def helper(role: str, address: str) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "benchmarks.network", role, address]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def steps(engine: str) -> tuple[object, ...]:
    with (
        arena(engine) as alone,
        arena(engine) as app,
        serve(app, lambda player: walker(app, player.id)) as server,
    ):
        for number in range(1, CLIENTS + 1):
            walker(alone, number)
        alone.input.set("forward")
        alone.input.set("aim_right", TURN)
        with helper("play", server.address) as clients:
            while len(server.players) < CLIENTS:
                server.run(0.1)
            alone.step(round(app.time * 60))
            ratios, costs, moving = [], [], []
            for _ in range(ROUNDS):
                costs.append([paced_cost(alone)])
                print(file=clients.stdin, flush=True)  # they play for a round
                before = app.world.columns(Transform).position.copy()
                costs[-1].append(paced_cost(app))
                moving.append(np.count_nonzero((app.world.columns(Transform).position != before).any(axis=1)))
                ratios.append(costs[-1][1] / costs[-1][0])
                time.sleep(0.1)
            clients.stdin.close()
            down, up = (
                each / CLIENTS / ROUNDS / (ROUND_STEPS / 60) / 1000 for each in json.load(clients.stdout)
            )
    return (
        engine,
        min(moving),
        down,
        up,
        *map(statistics.median, zip(*costs, strict=True)),
        statistics.median(ratios),
    )


def memory() -> list[tuple[int, float]]:
    with arena("rapier") as app, serve(app, lambda player: walker(app, player.id)) as server:
        rows, joined = [], []
        app.world.events.subscribe(PlayerJoined, lambda event: joined.append(None))
        with helper("rejoin", server.address):
            for count in range(JOINS // 5, JOINS + 1, JOINS // 5):
                while len(joined) < count:
                    app.step()
                    time.sleep(0.002)
                gc.collect()
                rows.append((count, resident_bytes() / 1e6))
            server.run(0.2)
    return rows


@contextmanager
def greeted(address: str) -> Iterator[ClientConnection]:
    url = address.replace("http", "ws", 1)
    with connect(url, compression=None, max_size=None, max_queue=None, proxy=None) as socket:
        socket.send(messages.encode(Hello(messages.VERSION, "", os.urandom(16), False)))
        yield socket


def play(address: str) -> None:
    """Prints the bytes that came and went in the rounds, with the WebSocket's framing."""
    with ExitStack() as stack:
        sockets = [stack.enter_context(greeted(address)) for _ in range(CLIENTS)]
        down = up = step = 0
        for _ in sys.stdin:
            received(sockets)
            due = time.perf_counter()
            for _ in range(ROUND_STEPS):
                step += 1
                for socket in sockets[step % 3 :: 3]:
                    actions, pointer = {"forward": 1.0, "aim_right": TURN}, (0.5, 0.5, TURN, 0.0, 0.0)
                    commands = [
                        Command(each, actions, pointer, None) for each in range(max(step - 2, 1), step + 1)
                    ]
                    socket.send(message := messages.encode(Commands(step, commands)))
                    up += len(message) + 8
                time.sleep(max((due := due + 1 / 60) - time.perf_counter(), 0))
            time.sleep(0.1)
            down += received(sockets)
        print(json.dumps([down, up]))


def received(sockets: list[ClientConnection]) -> int:
    total = 0
    for socket in sockets:
        with suppress(TimeoutError):
            while True:
                total += len(socket.recv(0)) + 4
    return total


def rejoin(address: str) -> None:
    """Eight at a time, each until it has the whole world."""
    for _ in range(math.ceil(JOINS / 8)):
        with ExitStack() as stack:
            for socket in [stack.enter_context(greeted(address)) for _ in range(8)]:
                socket.recv(), socket.recv()


if __name__ == "__main__":
    if sys.argv[1:]:
        {"play": play, "rejoin": rejoin}[sys.argv[1]](sys.argv[2])
    else:
        print_table(
            f"{CLIENTS} clients and {BODIES} crates",
            (
                "Engine",
                "Moving",
                "kB/s to a client",
                "kB/s from one",
                "ms a step alone",
                "ms served",
                "Ratio",
            ),
            map(steps, installed_engines()),
        )
        print_table("The server's memory", ("Joins", "MB"), ((n, f"{mb:.1f}") for n, mb in memory()))

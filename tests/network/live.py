"""Real servers and clients in one process. A test waits for a condition, and never for a time."""

import threading
import time
from contextlib import contextmanager

import numpy as np

from cubelet import CubeObject
from tests.network.lockstep import disagreement


@contextmanager
def running(app, server):
    """The server runs on a thread. Gives a lock, under which the test may touch its App."""
    lock, stop, errors = threading.Lock(), threading.Event(), []

    def run():
        due = time.monotonic()
        try:
            while not stop.wait(max(due - time.monotonic(), 0.001)):
                due = max(due + 1 / 60, time.monotonic() - 0.1)
                with lock:
                    app.step()
        except Exception as error:
            errors.append(error)

    (thread := threading.Thread(target=run)).start()
    try:
        yield lock
    finally:
        stop.set()
        thread.join()
        server.close()
    assert errors == []


def play_until(condition, *clients, patience=60):
    end = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < end, "it never came about"
        for client in clients:
            client.step()
        time.sleep(1 / 70)


def cells(app):
    return app.world.get(app.find("Land"), CubeObject).box.to_dense()


def agrees(app, client):
    """Within a millimetre, and on every voxel."""
    return (
        client.connected
        and sorted(client.world.entities()) == sorted(app.world.entities())
        and disagreement(app, client) < 1e-3
        and np.array_equal(cells(app), cells(client))
    )

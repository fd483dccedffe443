"""Chooses where Rapier steps. Each way has one worker thread, so the results are the same.

A world with a pool of its own hands every step to that pool's thread, which then spins for about 100 µs.
On rayon's global pool a small world stays on the calling thread, but a large one changes over many times.
"""

import os
from functools import cache

import rapier3d as rapier

FEW_BODIES = 32  # that can move; with twice as many the two ways are equally fast
_VARIABLE = "RAYON_NUM_THREADS"


def choose_pool(world: rapier.PhysicsWorld, is_small: bool) -> None:
    world.set_num_threads(None if is_small and _process_of_global_pool() == os.getpid() else 1)


@cache
def _process_of_global_pool() -> int | None:
    """Starts it with one thread, which does not survive a fork. None if it has more."""
    is_set = _VARIABLE in os.environ
    os.environ.setdefault(_VARIABLE, "1")
    try:
        return os.getpid() if rapier.PhysicsWorld().num_threads == 1 else None
    finally:
        if not is_set:
            del os.environ[_VARIABLE]

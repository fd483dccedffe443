"""Apps in other processes, and what they leave behind in this one."""

import gc
import multiprocessing
import os
import sys
import threading
import weakref

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from cubelet import App, Collider, MeshRenderer
from cubelet_core.physics.backends import installed_engines
from examples.drone_env import DroneEnv, towards_green
from tests.app.played import played

METHODS = [method for method in ("fork", "spawn") if method in multiprocessing.get_all_start_methods()]
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.mark.parametrize("engine", installed_engines())
def test_a_new_process_gives_identical_arrays(engine):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        theirs = pool.apply_async(played, (engine,))
        assert played(engine) == theirs.get(120)


@pytest.mark.skipif("fork" not in METHODS, reason="needs fork")
@pytest.mark.parametrize("engine", installed_engines())
def test_a_running_app_goes_on_in_a_forked_child(engine):
    context = multiprocessing.get_context("fork")
    with App.load("hillside", physics=engine) as app:

        def onwards():
            app.step(20)
            return app.render().depth.tobytes()

        first, results = onwards(), context.Queue()
        child = context.Process(target=lambda: results.put(onwards()), daemon=True)
        child.start()
        assert results.get(timeout=60) == onwards() != first
        child.join()


def test_the_environment_passes_gymnasiums_checker_and_can_be_solved_from_pixels():
    with gymnasium.make("CubeletDrone-v0", render_mode="rgb_array") as env:
        check_env(env.unwrapped)
        (pixels, _), reached, late = env.reset(seed=1), False, False
        while not (reached or late):
            pixels, _, reached, late, _ = env.step(towards_green(pixels))
        assert reached


@pytest.mark.parametrize("method", METHODS)
def test_vector_environments_agree_with_single_ones(method):
    actions, seen = np.array([(0, 0, 1, 0.5), (1, 0.5, 0, -1)], np.float32), []
    for envs in (
        gymnasium.vector.SyncVectorEnv([DroneEnv] * 2),
        gymnasium.vector.AsyncVectorEnv([DroneEnv] * 2, context=method),
    ):
        envs.reset(seed=[3, 4])
        seen.append([envs.step(actions)[0] for _ in range(5)])
        envs.close()
    np.testing.assert_array_equal(*seen)
    assert (seen[0][0] != seen[0][-1]).mean() > 0.1


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, and under Wine that is its server's")
@pytest.mark.parametrize("engine", installed_engines())
def test_a_closed_app_leaves_no_thread_file_or_world(engine):
    def use():
        with App.load("drone", physics=engine, threads=2) as app:
            app.step()
            app.restore(app.snapshot())
            app.render()
        return weakref.ref(app.world)

    use()
    gc.collect()
    files, threads = len(os.listdir("/proc/self/fd")), threading.active_count()  # noqa: PTH208
    worlds = [use() for _ in range(3)]
    assert len(os.listdir("/proc/self/fd")) <= files  # noqa: PTH208
    assert threading.active_count() <= threads
    gc.collect()
    assert [world() for world in worlds] == [None] * 3


@pytest.mark.parametrize("engine", installed_engines())
def test_an_engine_keeps_none_of_a_meshs_vertices(engine):
    def objects_after_use():
        with App(physics=engine) as app:
            app.world.spawn(MeshRenderer("sphere"), Collider("mesh"))  # over a thousand vertices
            app.step()
        del app
        gc.collect()
        return len(gc.get_objects())

    objects_after_use()
    before = objects_after_use()
    assert objects_after_use() < before + 100

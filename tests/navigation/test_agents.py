"""Agents that walk their characters."""

import math
import subprocess
import sys

import pytest

from cubelet import (
    App,
    CharacterController,
    Collider,
    CubeBox,
    CubeObject,
    DestinationReached,
    NavigationAgent,
    Transform,
)
from cubelet_core.physics.backends import installed_engines
from tests.navigation.levels import block, walker, wall_with_doorway, yard
from tests.pyodide import needs_processes
from tests.unattended import ROOT


def place(app, entity):
    return app.world.get(entity, Transform).world_position.tolist()


def status(app, entity):
    return app.world.get(entity, NavigationAgent).status


@pytest.mark.parametrize("physics", installed_engines())
def test_it_walks_through_a_doorway_and_stops_short_of_its_goal(physics):
    wall_with_doorway(app := yard(physics), 2, 3)
    enemy, arrivals = walker(app, (-3, 0, -2), destination=(3, 0, -2)), []
    app.world.events.subscribe(DestinationReached, lambda event: arrivals.append((event.entity, app.time)))
    app.step(180)
    assert arrivals == [(enemy, pytest.approx((2 * math.hypot(3, 4.5) - 1) / 4, abs=0.25))]
    assert math.dist(place(app, enemy), (3, 0, -2)) == pytest.approx(1, abs=0.2)


def test_it_waits_at_a_voxel_wall_until_a_hole_is_dug():
    app = App(physics="rapier")
    box = (
        CubeBox.empty((40, 12, 24))
        .fill_box((0, 0, 0), (40, 1, 24), "#888")
        .fill_box((18, 1, 0), (22, 12, 24), "#888")
    )
    level = app.world.spawn(cubes := CubeObject(box=box, voxel_size=0.25), Collider())
    start, goal = app.voxels.to_world(level, [(8, 1, 5), (32, 1, 5)])
    enemy = walker(app, start, target=app.world.spawn(Transform(goal)))
    app.step(50)
    assert status(app, enemy) == "blocked"
    cubes.box = cubes.box.fill_box((18, 1, 12), (22, 9, 16), None)
    app.step(150)
    assert status(app, enemy) == "arrived"
    assert math.dist(place(app, enemy), goal) < 1.2


def test_it_has_not_arrived_at_a_target_behind_a_thin_wall():
    block(app := yard(), (-0.05, 0, -6), (0.05, 3, 6))
    enemy = walker(app, (-1.5, 0, 0), destination=(0.5, 0, 0), stop_distance=2)
    app.step(40)
    assert status(app, enemy) == "blocked"


def test_it_drops_off_a_ledge_and_climbs_stairs():
    block(app := yard(), (-6, 0, -6), (-2, 0.9, 6))
    for step in range(4):
        block(app, (1 + 0.4 * step, 0, -6), (6, 0.25 * (step + 1), 6))
    enemy = walker(app, (-3, 0.9, 0), destination=(4, 1, 1), stop_distance=0)
    app.step(150)
    assert place(app, enemy) == pytest.approx([4, 1, 1], abs=0.2)


def test_it_follows_its_target_again_and_stands_when_that_is_gone():
    app = yard()
    hero = app.world.spawn(spot := Transform((2, 0, 0)))
    enemy = walker(app, (0, 0, 0), target=hero)
    app.step(30)
    assert status(app, enemy) == "arrived"
    spot.position = (1, 0, 5)
    app.step(30)
    assert app.world.get(enemy, Transform).forward == pytest.approx((0, 0, 1), abs=0.1)
    app.world.despawn(hero)
    app.step(20)
    assert (status(app, enemy), math.hypot(*app.physics.velocity(enemy))) == (
        "idle",
        pytest.approx(0, abs=1e-3),
    )


def test_an_agent_that_is_removed_or_disabled_lets_go():
    app = yard()
    one, other = (walker(app, (0, 0, z), destination=(5, 0, z)) for z in (-2, 2))
    app.step(10)
    app.world.remove(one, NavigationAgent)
    app.world.get(other, NavigationAgent).enabled = False
    app.step()
    assert [body.move for _, body in app.world.query(CharacterController)] == [(0, 0), (0, 0)]


def test_two_that_meet_head_on_pass_each_other():
    app = yard()
    pair = [walker(app, (x, 0, 0.1), destination=(-x, 0, 0.1)) for x in (-3, 3)]
    app.step(110)
    assert [status(app, each) for each in pair] == ["arrived", "arrived"]


def test_a_snapshot_and_a_save_go_on_as_the_first_run_did(tmp_path):
    wall_with_doorway(app := yard(), 2, 3.5)
    hero = app.world.spawn(Transform((3, 0, -2)))
    for index in range(3):
        walker(app, (-1.5 - index, 0, index), name=f"Enemy {index}", target=hero)

    def future(app):
        app.step(50)
        return [value for index in range(3) for value in place(app, app.find(f"Enemy {index}"))]

    app.step(20)
    snapshot = app.snapshot()
    app.save(tmp_path / "save.json")
    first = future(app)
    app.restore(snapshot)
    assert future(app) == first
    assert future(App.load(tmp_path / "save.json", physics="rapier")) == pytest.approx(first, abs=0.02)


@needs_processes
def test_a_game_without_agents_imports_no_kernels():
    code = "import sys, cubelet; cubelet.App().step(); assert 'cubelet_core.navigation' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_a_kept_agent_goes_by_the_next_levels_walls(tmp_path):
    block(walled := yard(), (-0.1, 0, -6), (0.1, 3, 6))
    walled.save(tmp_path / "walled.json")
    enemy = walker(app := yard(), (-2, 0, 0), destination=(4, 0, 0))
    app.step(5)
    app.change_scene(tmp_path / "walled.json", keep=[enemy])
    app.step(50)
    assert status(app, enemy) == "blocked"

import math
import subprocess
import sys

import numpy as np
import pytest

from cubelet import App, Drone, MeshRenderer, RigidBody, Transform
from cubelet_core.geometry.rotations import matrix_from_quat
from cubelet_core.physics.backends import installed_engines
from tests.controls.playing import position, press
from tests.pyodide import needs_processes


def launch(app, rotation=None, **fields):
    return app.world.spawn(
        Transform((0, 2, 0), rotation, (0.5, 0.2, 0.5)), MeshRenderer(), RigidBody(mass=2), Drone(**fields)
    )


def top(app, drone):
    return matrix_from_quat(app.world.get(drone, Transform).rotation)[:, 1]


def test_it_hovers_until_its_motors_stop(app):
    drone = launch(app)
    app.step(120)
    assert position(app, drone) == pytest.approx([0, 2, 0], abs=1e-3)
    app.world.get(drone, Drone).enabled = False
    app.step(60)
    assert app.physics.velocity(drone) == pytest.approx([0, -9.81, 0], abs=0.01)


@pytest.mark.parametrize(
    ("key", "way"),
    [
        ("w", (1, 0, 0)),
        ("s", (-1, 0, 0)),
        ("a", (0, 0, -1)),
        ("d", (0, 0, 1)),
        ("space", (0, 1, 0)),
        ("f", (0, -1, 0)),
    ],
)
def test_each_key_flies_it_from_its_heading_leaning_in_and_it_brakes(app, key, way):
    drone = launch(app, (0, 90, 0), max_speed=2, acceleration=8, lean=20)
    press(app, key, steps=90)
    assert app.physics.velocity(drone) == pytest.approx(np.multiply(way, 2 * (1 - math.exp(-6))), abs=0.01)
    assert top(app, drone)[[0, 2]] == pytest.approx(
        np.multiply(way[::2], math.sin(math.radians(20))), abs=0.01
    )
    app.step(150)
    assert position(app, drone) == pytest.approx(np.add((0, 2, 0), np.multiply(way, 3)), abs=0.02)
    assert top(app, drone) == pytest.approx([0, 1, 0], abs=1e-3)


def test_it_turns_right_at_its_rate(app):
    drone = launch(app, turn_speed=90)
    press(app, "e", steps=60)
    app.step(60)
    assert app.world.get(drone, Transform).forward == pytest.approx([-1, 0, 0], abs=0.01)


@pytest.mark.parametrize("rotation", [(180, 0, 0), (90, 0, 0), (30, 50, 140)])
def test_it_rights_itself(app, rotation):
    drone = launch(app, rotation)
    app.step(120)
    assert top(app, drone) == pytest.approx([0, 1, 0], abs=1e-3)


def test_a_manual_drone_obeys_its_fields_alone(app):
    drone = launch(app, control_mode="manual", move=(0, 0.5, 0), max_speed=2)
    press(app, "w", steps=120)
    assert app.physics.velocity(drone) == pytest.approx([0, 1, 0], abs=1e-3)


def test_the_status_line_tells_place_thrust_and_time_unless_the_game_has_its_own(app):
    drone = launch(app, acceleration=5)
    press(app, "space", steps=30)
    app.world.get(drone, Transform).position = 1.234, 2.5, -0.001
    app.update()
    app.render()
    assert app.hud.status == "X=1.23m Y=2.50m Z=0.00m | Thrust=10.0N | t=0.5s"
    app.hud.status = "Lap 2"
    app.render()
    assert app.hud.status == "Lap 2"
    app.hud.status = ""
    app.render()
    app.world.despawn(drone)
    app.render()
    assert app.hud.status == ""


@pytest.mark.parametrize("engine", installed_engines())
def test_the_sample_room_holds_a_drone_that_is_flown_at_random(engine):
    chance = np.random.default_rng(1)
    with App.load("drone", physics=engine, size=(32, 24)) as app:
        drone, visited = app.find("Drone"), []
        for _ in range(12):
            for action in ("forward", "right", "up", "turn_right"):
                app.input.set(action, chance.uniform(-1, 1))
            app.step(90)
            visited.append(position(app, drone))
        assert (np.abs(np.subtract(visited, (0, 3, 0))) < (5, 3, 5)).all()
        assert (np.ptp(visited, axis=0) > 3).all()
        assert app.warnings == []


@needs_processes
def test_the_sample_runs_on_rapier_without_the_image_and_model_libraries():
    script = (
        "import sys, cubelet; app = cubelet.App.load('drone'); app.step();"
        "print(app.physics.engine, app.find('Drone') in app.render().ids,"
        "{'PIL', 'pygltflib', 'pybullet', 'pygame'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "rapier True set()\n"

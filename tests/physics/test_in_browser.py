"""What is particular to Rapier's build for JavaScript. Run these with web/test/pytest.js."""

import gc
import math
import pickle
from importlib import import_module

import numpy as np
import pytest

from cubelet import (
    App,
    CharacterController,
    Collider,
    ContactBegan,
    Joint,
    MeshRenderer,
    PhysicsError,
    RigidBody,
    Transform,
)
from cubelet_core.browser import IN_BROWSER
from cubelet_core.physics import backends
from tests.controls.test_character import block, floor
from tests.physics.lab import Lab, landscape

pytestmark = pytest.mark.skipif(not IN_BROWSER, reason="it runs only under Pyodide")


def test_a_scene_that_names_bullet_plays_on_rapier_with_one_warning():
    lab = Lab("bullet")
    lab.floor()
    box = lab.box((0, 2, 0))
    lab.step(90)
    assert (lab.physics.engine, lab.height(box)) == ("rapier", pytest.approx(0.5, abs=0.01))
    assert list(lab.warnings) == [
        "the physics engine 'bullet' does not run in a browser, so 'rapier' is used"
    ]


@pytest.mark.parametrize("physics", [None, "rapier", "bullet"])
def test_a_site_without_rapier_plays_until_its_first_body(monkeypatch, physics):
    monkeypatch.setattr(backends, "find_spec", lambda package: None)
    with App(size=(32, 24), physics=physics) as app:
        entity = app.world.spawn(MeshRenderer())
        app.step()
        app.restore(app.snapshot())
        assert app.physics.raycast((0, 9, 0), (0, -1, 0)) is None
        app.world.add(entity, RigidBody())
        with pytest.raises(PhysicsError, match="this site has no physics engine"):
            app.step()


def test_a_pickled_snapshot_has_the_same_future_on_a_floor_of_tiles():
    def future():
        app.step(40)
        return app.world.get(box, Transform).position.tolist()

    with App(size=(32, 24)) as app:
        for x in range(8):
            app.world.spawn(Transform((x, -0.5, 0)), Collider())
        box = app.world.spawn(Transform((0, 0.5, 0)), RigidBody(velocity=(9, 0, 0)), Collider())
        app.step(5)
        saved, expected = pickle.dumps(app.snapshot()), future()
        app.restore(pickle.loads(saved))
        assert future() == expected
        assert expected[0] > 4


@pytest.mark.parametrize("shape", ["box", "mesh"])
def test_characters_run_along_a_long_wall_at_any_speed_and_angle(shape):
    with App(size=(32, 24)) as app:
        floor(app)
        block(app, (0, 1, 6), (90, 2, 10), shape=shape)
        runners = {}
        for speed, angle in np.random.default_rng(0).uniform((2, 0.4), (12, 1.5), (40, 2)).tolist():
            along, towards = math.sin(angle), math.cos(angle)
            running = CharacterController(
                1.8, 0.5, 0.9, max_speed=speed, control_mode="manual", move=(along, towards)
            )
            start = Transform((18, 0, 0.47 - 0.2 * speed * towards))
            runners[app.world.spawn(start, running, Collider(layer=1, mask=[0]))] = -speed * along
        app.step(25)
        for _ in range(80):
            app.step()
            speeds = [app.physics.velocity(runner)[0] for runner in runners]
            assert speeds == pytest.approx(list(runners.values()), rel=0.1, abs=0.3)


def test_rapiers_memory_stays_flat():
    def churn(rounds):
        for _ in range(rounds):
            with App(size=(32, 24)) as app:
                app.world.events.subscribe(ContactBegan, lambda contact: None)
                app.world.spawn(Transform(), landscape(lambda x, z: x * z / 99, cells=40), Collider("mesh"))
                for x in range(8):
                    app.world.spawn(Transform((x, 9, 0)), Collider())
                    app.world.spawn(Transform((x, 10, 0)), RigidBody(velocity=(30, 0, 0)), Collider())
                app.world.spawn(
                    Transform((0, 0.5, 0)), RigidBody(), Collider(), Joint("hinge", motor_speed=1)
                )
                for _ in range(3):
                    app.physics.raycast_batch([(0, 20, 0)] * 2000, [(0, -1, 0)] * 2000)
                    app.physics.overlap_sphere((0, 0, 0), 20)
                    app.step()
                    app.restore(app.snapshot())
            del app
            gc.collect()  # a mesh is freed with the last entity that has it
        return import_module("cubelet_rapier").memorySize()

    # It never shrinks, so earlier tests may have left room. A leak of each world or each hit is larger.
    assert churn(5) == churn(25)

"""Machines that lack an engine or both, as an Intel Mac does."""

import pickle
import sys

import pytest

from cubelet import App, Collider, Joint, MeshRenderer, PhysicsError, RigidBody, Transform, render_file
from cubelet_core.browser import IN_BROWSER
from cubelet_core.physics import backends
from scenes.samples import sample_scenes

pytestmark = pytest.mark.skipif(IN_BROWSER, reason="a browser has one engine; see test_in_browser.py")
SIZE = (32, 24)


@pytest.fixture
def hide(monkeypatch):
    def hide(*packages):
        for package in packages:
            monkeypatch.setitem(sys.modules, package, None)  # it can be neither found nor imported
        for name in ("rapier.engine", "rapier.colliders") if "rapier3d" in packages else ():
            monkeypatch.setitem(sys.modules, f"cubelet_core.physics.{name}", None)

    return hide


@pytest.fixture
def app(hide):
    hide("pybullet", "rapier3d")
    with App(size=SIZE) as app:
        yield app


def test_nothing_is_said_until_there_is_a_body(app):
    entity = app.world.spawn(MeshRenderer())
    app.step()
    assert (list(app.render().boxes), app.warnings, app.physics.engine) == ([entity], [], "none")
    app.world.add(entity, RigidBody())
    app.step(3)
    [warning] = app.warnings
    assert warning.startswith("no physics engine is installed")


@pytest.mark.parametrize("name", sample_scenes())
def test_every_sample_steps_and_draws(hide, name):
    hide("pybullet", "rapier3d")
    with App.load(name, size=SIZE) as app:
        app.step(3)
        app.restore(pickle.loads(pickle.dumps(app.snapshot())))
        app.step()
        assert app.render().boxes
        assert [warning for warning in app.warnings if "no physics engine" not in warning] == []


def test_a_file_is_rendered(hide, tmp_path):
    hide("pybullet", "rapier3d")
    render_file("drone", tmp_path / "drone.png")
    assert (tmp_path / "drone.png").read_bytes().startswith(b"\x89PNG")


def test_bodies_stand_still_and_keep_their_velocities(app):
    shape = MeshRenderer(), Collider("decomposed")
    ball = app.world.spawn(Transform((0, 5, 0)), RigidBody(velocity=(1, 0, 0)), *shape)
    door = app.world.spawn(Transform((3, 0, 0)), RigidBody(), Collider(), Joint("hinge"))
    app.physics.apply_force(ball, (0, 9, 0))
    app.step(10)
    assert app.physics.joint_state(door).position == 0
    app.world.despawn(door)
    app.step()
    assert app.world.get(ball, Transform).position.tolist() == [0, 5, 0]
    assert (app.physics.velocity(ball).tolist(), len(app.warnings)) == ([1, 0, 0], 1)


def test_picking_and_paths_need_no_engine_but_queries_do(app):
    floor = app.world.spawn(Transform((0, -0.5, 0), scale=(10, 1, 10)), MeshRenderer(), Collider())
    assert app.pick(0.5, 0.5).entity == floor
    assert app.navigation.find_path((-3, 0, 0), (3, 0, 0)).points[-1] == pytest.approx((3, 0, 0), abs=0.1)
    assert app.physics.raycast((0, 9, 0), (0, -1, 0)) is None
    assert app.physics.overlap_sphere((0, 0, 0), 1) == []


@pytest.mark.parametrize("engine", ["bullet", "rapier"])
def test_an_intel_mac_is_told_of_pybullet(app, monkeypatch, engine):
    monkeypatch.setattr(backends, "sys", type("sys", (), {"platform": "darwin"}))
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    app.world.spawn(Collider())
    app.step()
    assert "pip install pybullet" in app.warnings[0]
    with pytest.raises(PhysicsError, match="pip install pybullet"):
        App(physics=engine)


def test_with_pybullet_alone_the_drone_flies_and_a_decomposed_collider_is_a_hull(hide):
    pytest.importorskip("pybullet")
    hide("rapier3d")
    with App.load("drone", size=SIZE) as app:
        app.step()
        assert app.warnings == ["the physics engine 'rapier' is not installed, so 'bullet' is used"]
        box = app.world.spawn(Transform((0, 50, 0)), MeshRenderer(), Collider("decomposed"))
        hit = app.physics.raycast((0, 60, 0), (0, -1, 0))
        assert (hit.entity, hit.distance) == (box, pytest.approx(9.5, abs=0.05))
        assert "only Rapier decomposes" in app.warnings[1]

import math

import pytest

from components.physics import Collider, ColliderSize, PhysicsMaterial, RigidBody
from components.transform import Transform
from cubelet import App
from cubelet_core.browser import IN_BROWSER
from cubelet_core.errors import CubeletError, EntityError, InvalidValueError, PhysicsError
from cubelet_core.physics import backends
from tests.physics.lab import TETRAHEDRON, Lab, geometry

NAN, INF = math.nan, math.inf


@pytest.mark.parametrize(
    "components",
    [
        *([RigidBody(mass=mass)] for mass in (0, -1, NAN, INF, 1e25, 1e-25)),
        *([Collider(size=ColliderSize(width=width))] for width in (0, -1, NAN, INF, 1e20, 1e-20)),
        [RigidBody(velocity=(NAN, 0, 0))],
        [RigidBody(angular_velocity=(1e20, 0, 0))],
        [RigidBody(gravity_scale=1e20)],
        [RigidBody(center_of_mass=(1e20, 0, 0))],
        [RigidBody(material=PhysicsMaterial(density=1e29)), Collider()],
        [Collider(center=(1e20, 0, 0))],
        [Collider(layer=15)],
        [Collider("convex"), geometry([(0, 0, 0), (1, 0, 0), (NAN, 1, 0)], [(0, 1, 2)])],
        [Collider("mesh"), geometry([(0, 0, 0), (1e20, 0, 0), (0, 1, 0)], [(0, 1, 2)])],
    ],
)
def test_bad_components_are_refused_by_name(lab, components):
    with pytest.raises(CubeletError, match="'Crate'"):  # noqa: PT012
        lab.spawn(*components, name="Crate")
        lab.step()


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("position", (NAN, 0, 0)),
        ("position", (0, INF, 0)),
        ("position", (1e20, 0, 0)),
        ("rotation", (0, 0, NAN, 1)),
        ("scale", (1, 0, 1)),
        ("scale", (INF, 1, 1)),
        ("scale", (1e-9, 1, 1)),
    ],
)
def test_a_bad_transform_stops_the_step_until_it_is_mended(lab, field, value):
    crate, other = lab.box((0, 0, 0), name="Crate"), lab.box((5, 0, 0))
    lab.step()
    good, height = getattr(lab.transform(crate), field).copy(), lab.height(other)
    setattr(lab.transform(crate), field, value)
    for _ in range(2):
        with pytest.raises(PhysicsError, match="'Crate': "):
            lab.step()
    assert lab.height(other) == height
    setattr(lab.transform(crate), field, good)
    lab.step(10)
    assert lab.height(crate) == pytest.approx(lab.height(other), abs=1e-6)
    assert lab.height(crate) < -0.1


def test_every_fault_is_reported_and_despawning_mends_it(lab):
    flat = lab.box((0, 0, 0), (1, 0, 1), name="Flat")
    lost = lab.spawn(Transform((NAN, 0, 0)), Collider(), name="Lost", parent=lab.box((0, 0, 0)))
    with pytest.raises(PhysicsError, match=r"^'Flat': .*scale.*\n'Lost': .*finite"):
        lab.physics.sync()
    lab.world.despawn(flat)
    lab.world.despawn(lost)
    assert len(lab.physics.overlap_sphere((0, 0, 0), 9)) == 1


def test_extreme_values_that_are_allowed_stay_finite(lab):
    lab.floor(PhysicsMaterial(1e30, 1))
    bodies = [
        lab.box((0, 1, 0), linear_damping=1e30, angular_damping=1e30),
        lab.box((5, 1, 0), (1e-4,) * 3),
        lab.box((10, 1, 0), mass=1e18, material=PhysicsMaterial(1e30, 1)),
        lab.box((20, 9, 0), velocity=(0, -1e6, 0), angular_velocity=(1e6, 0, 0)),
        lab.box((1e8, 0, 0), rotation=(0, 0, 0, 0)),
        lab.spawn(
            Transform((-5, 1, 0), scale=(1, 1e-6, 1)), RigidBody(), geometry(*TETRAHEDRON), Collider("convex")
        ),
    ]
    lab.step(60)
    assert all(math.isfinite(lab.height(body)) for body in bodies)


@pytest.mark.parametrize("value", [(NAN, 0, 0), (0, INF, 0), (1e29, 0, 0), (1, 2), "up", None])
@pytest.mark.parametrize("method", ["apply_force", "apply_torque", "apply_impulse", "apply_angular_impulse"])
def test_bad_pushes_are_refused_by_name(lab, method, value):
    crate = lab.box((0, 0, 0), name="Crate", gravity_scale=0)
    with pytest.raises(InvalidValueError, match="'Crate': "):
        getattr(lab.physics, method)(crate, value)
    lab.step()
    assert lab.position(crate).tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("method", "arguments", "options"),
    [
        ("raycast", ((NAN, 0, 0), (0, 1, 0)), {}),
        ("raycast", ((0, 0, 0), (0, 0, 0)), {}),
        ("raycast", ((0, 0, 0), (0, 1, 0), NAN), {}),
        ("raycast", ((0, 0, 0), (0, 1, 0), -1), {}),
        ("raycast", ((0, 0, 0), (0, 1, 0)), {"layers": [15]}),
        ("raycast", ((0, 0, 0), (0, 1, 0)), {"layers": 1}),
        ("raycast_batch", ([(0, 0, 0)] * 2, [(0, 1, 0)] * 3), {}),
        ("raycast_batch", ([(0, 0)], [(0, 1)]), {}),
        ("raycast_batch", ([(0, INF, 0)], (0, 1, 0)), {}),
        ("overlap_sphere", ((0, 0, 0), 0), {}),
        ("overlap_box", ((0, 0, 0), (1, -1, 1)), {}),
        ("overlap_box", ((0, 0, 0), (1, 1, 1), (0, 0, 0, NAN)), {}),
        ("overlap_capsule", ((0, 0, 0), 1, INF), {}),
    ],
)
def test_bad_queries_are_refused(method, arguments, options):
    with pytest.raises(InvalidValueError):
        getattr(Lab("rapier").physics, method)(*arguments, **options)


def test_an_entity_without_a_body_is_named(lab):
    with pytest.raises(EntityError, match="'Lamp' has no RigidBody or Collider"):
        lab.physics.velocity(lab.spawn(Transform(), name="Lamp"))


def test_a_closed_engine_says_so(lab):
    box = lab.box((0, 0, 0))
    lab.step()
    lab.physics.close()
    for call in (
        lab.step,
        lambda: lab.physics.velocity(box),
        lambda: lab.physics.overlap_sphere((0, 0, 0), 1),
    ):
        with pytest.raises(PhysicsError, match="closed"):
            call()


@pytest.mark.skipif(IN_BROWSER, reason="a browser has one engine; see test_in_browser.py")
def test_a_missing_engine_names_the_command_and_is_not_the_default(monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda package: package != "pybullet")
    assert Lab(None).physics.engine == "rapier"
    with pytest.raises(PhysicsError, match="pip install pybullet"):
        App(physics="bullet")

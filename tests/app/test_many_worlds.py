"""Many worlds in one process."""

from contextlib import ExitStack

import pytest

from components.geometry import Geometry, Pivot
from cubelet import App, Collider, Instance, Instanced, InvalidValueError, RigidBody, Transform, step_many


@pytest.fixture
def apps():
    with ExitStack() as stack:
        yield [stack.enter_context(App(threads=1)) for _ in range(3)]


def test_each_world_takes_its_own_steps(apps):
    balls = [
        app.world.spawn(RigidBody(gravity_scale=0, linear_damping=0), Collider("sphere"), Transform())
        for app in apps
    ]
    for speed, (app, ball) in enumerate(zip(apps, balls, strict=True)):
        app.physics.set_velocity(ball, (speed, 0, 0))
    step_many(iter(apps))
    step_many(apps, count=29)
    places = [app.world.get(ball, Transform).position[0] for app, ball in zip(apps, balls, strict=True)]
    assert places == pytest.approx([0, 0.5, 1], abs=1e-5)


def test_a_faulty_call_steps_no_world(apps):
    apps[2].close()
    for given, count, said in [
        (apps, 1, r"apps\[2\] is closed"),
        ([apps[0], apps[1], apps[0]], 1, "twice"),
        ([apps[0], apps[1].world], 1, "list of Apps"),
        (apps[0], 1, "list of Apps"),
        (apps[:2], 0.5, "whole number"),
    ]:
        with pytest.raises(InvalidValueError, match=said):
            step_many(given, count)
    assert [app.time for app in apps] == [0, 0, 0]


def test_an_error_names_its_world(apps):
    apps[1].add_system(lambda world, dt: 1 / 0)
    with pytest.raises(ZeroDivisionError) as raised:
        step_many(apps, 6)
    assert raised.value.__notes__ == ["while stepping apps[1]"]
    assert [app.time for app in apps] == pytest.approx([0.1, 0, 0])


def test_worlds_share_equal_instances_and_an_edit_stays_in_its_own(apps):
    entities = [app.world.spawn(Instanced(instances=[Instance(), Instance((2, 0, 0))])) for app in apps]
    apps[2].world.get(entities[2], Instanced).instances[1].position = (5, 0, 0)
    assert [app.bounds(entity).max[0] for app, entity in zip(apps, entities, strict=True)] == [2.5, 2.5, 5.5]
    first, second = (app.world.table[entity] for app, entity in zip(apps[:2], entities, strict=False))
    assert (first[Geometry].model is second[Geometry].model, first[Pivot] is second[Pivot]) == (True, True)

"""What a newcomer gets for the usual slips, and the small conveniences that they reach for."""

from functools import partial

import numpy as np
import pytest

from cubelet import (
    App,
    Collider,
    Column,
    ColumnComponent,
    Component,
    ContactBegan,
    CubeletError,
    Material,
    MeshRenderer,
    Transform,
)
from tests.scenes.making import write_box


class Coin(Component):
    worth: int = 1


class Velocity(ColumnComponent):
    linear = Column((0, 0, 0))


class Mover:
    def __call__(self, world, dt): ...


@pytest.fixture
def app():
    with App(size=(16, 12), threads=1) as app:
        app.world.spawn(Transform(), name="Ball")
        yield app


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda app: app.world.spawn("Ball", Transform()), "give a name as name="),
        (lambda app: app.world.spawn([Transform(), Coin()]), "unpack them with *"),
        (lambda app: app.world.add(1, None), "'Ball': a NoneType is not a component"),
        (lambda app: app.world.get("Ball", Transform), "find('Ball') gives it"),
        (lambda app: app.world.despawn("Ball"), "find('Ball') gives it"),
        (lambda app: app.world.spawn(parent="Ball"), "find('Ball') gives it"),
        (lambda app: app.world.get(Transform, 1), "an entity is a whole number"),
        (lambda app: app.world.get(1, Transform()), "asked for by class"),
        (lambda app: app.world.get(1, Coin()), "asked for by class"),
        (lambda app: list(app.world.query([Coin, Transform])), "asked for by class"),
        (lambda app: list(app.world.query(Transform, without=Coin)), "without= takes a tuple"),
        (lambda app: app.world.columns(Coin), "only a ColumnComponent"),
        (lambda app: app.world.rows(Coin, Transform), "only a ColumnComponent"),
        (lambda app: app.world.events.subscribe(print, ContactBegan), "an event class and then a function"),
        (lambda app: app.world.events.emit(Coin), "emit an instance, Coin()"),
        (lambda app: app.add_system(lambda world: None), "must take two arguments, (world, dt)"),
        (lambda app: app.add_system(Mover), "give Mover(...), not the class"),
        (lambda app: app.add_system(None), "a function or an esper.Processor, not None"),
        (lambda app: app.step(0.5), "not seconds"),
        (lambda app: app.world.spawn(MeshRenderer(material=Material(color="red"))), 'such as "#ff8800"'),
        (lambda app: app.world.spawn(Collider(size=(1, 1, 1))), "Expected ColliderSize(...), got `tuple`"),
        (lambda app: Transform(1, 2, 3), "rotation takes three Euler angles"),
    ],
)
def test_a_slip_is_refused_at_once_with_what_to_do(app, slip, words):
    with pytest.raises(CubeletError) as caught:
        slip(app)
    assert words in str(caught.value)
    assert app.world.entities() == [1]


def test_whatever_can_take_a_world_and_seconds_is_a_system(app):
    calls = []
    app.add_system(lambda *arguments: calls.append("starred"))
    app.add_system(partial(lambda word, world, dt: calls.append(word), "partial"))
    app.add_system(lambda world, dt, word="default": calls.append(word))
    app.step(np.int64(1))
    assert calls == ["starred", "partial", "default"]


def test_a_misspelt_column_is_not_lost_in_silence():
    with pytest.raises(AttributeError, match="liner"):
        Velocity().liner = (1, 0, 0)


def test_euler_angles_can_be_assigned():
    transform = Transform()
    transform.euler = (0, 90, 0)
    assert transform.forward == pytest.approx([1, 0, 0])


def test_a_model_can_be_named_by_a_path(app, tmp_path):
    write_box(tmp_path / "box.glb", (0, 0, 0), (1, 2, 3))
    entity = app.world.spawn(MeshRenderer(model_path=tmp_path / "box.glb"))
    assert tuple(app.bounds(entity).size) == pytest.approx((1, 2, 3))


def test_a_system_can_end_one_run_and_no_other(app):
    steps = []

    def count(world, dt):
        steps.append(dt)
        if len(steps) == 3:
            app.quit()

    app.add_system(count)
    app.quit()
    app.hud.status = 3  # a bare score
    app.run("none", frames=10, fps=0)
    assert len(steps) == 3
    app.run("none", frames=10, fps=0)
    assert len(steps) == 13

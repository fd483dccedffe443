"""Several steps at once end as single steps do."""

import pytest

from cubelet import App, Camera, Collider, ContactBegan, Joint, MeshRenderer, RigidBody, Transform
from systems.transform import Motion


def playground(engine):
    app = App(physics=engine)
    spawn = app.world.spawn
    spawn(Transform((0, -0.5, 0), scale=(40, 1, 40)), Collider())
    for n in range(4):  # they fall asleep one after another
        spawn(Transform((3 * n, 0.5 + n, 0), (9 * n, 0, 0)), MeshRenderer(), RigidBody())
    servo = Joint("hinge", motor_target=170, motor_speed=1)
    spawn(Transform((0, 3, 5)), MeshRenderer(), RigidBody(), servo)
    spawn(
        Transform((0, 1, -5), scale=0.1), MeshRenderer("sphere"), RigidBody(velocity=(0, -90, 1)), name="Shot"
    )
    return app


def follower(app, log):
    app.world.spawn(Transform(), Camera(follow_target=app.find("Shot")))


def listener(app, log):
    app.world.events.subscribe(ContactBegan, lambda contact: log.append((app.time, contact)))


def system(app, log):
    app.add_system(lambda world, dt: log.append(world.get(app.find("Shot"), Transform).values()))


def pusher(app, log):
    app.world.spawn(Transform((-2, 0.5, 0)), MeshRenderer(), RigidBody("kinematic", velocity=(1, 0, 0)))


@pytest.mark.parametrize("extra", [None, follower, listener, system, pusher])
def test_they_end_the_same_bit_for_bit(engine, extra):
    ends = []
    for counts in ([1] * 20, [20]):
        with playground(engine) as app:
            log = []
            if extra:
                extra(app, log)
            for _ in range(3 if extra else 12):
                app.physics.apply_force(app.find("Shot"), (0.01, 0, 0))
                for count in counts:
                    app.step(count)
                log += [transform.values() for _, transform in app.world.query(Transform)]
            ends.append((log, app.time, app.render((16, 12)).depth.tobytes()))
    assert ends[0] == ends[1]


def test_poses_are_written_once_for_four_steps(engine):
    with playground(engine) as app:
        app.step(4)
        before = app.world.resource(Motion).tick
        app.step(4)
        assert app.world.resource(Motion).tick == before + 1


def test_a_press_lasts_one_step():
    with App() as app:
        app.input.set("jump", 1)
        app.step(4)
        assert app.input.held("jump")
        assert not app.input.pressed("jump")

"""A player's own entity answers at once, others move smoothly, and at rest all agree."""

import numpy as np
import pytest

from cubelet import (
    App,
    Camera,
    CharacterController,
    Collider,
    MeshRenderer,
    PointerMoved,
    RigidBody,
    ServerOnly,
    Transform,
    knock_back,
)
from cubelet_core.physics.backends import installed_engines
from tests.network.lockstep import disagreement, position, yard


def track(net, app, entity, steps):
    places = [position(app, entity)]
    for _ in range(steps):
        net.step()
        places.append(position(app, entity))
    return np.array(places)


def ready(net, app, **options):
    net.serve(app)
    client = net.join(**options)
    net.step(60)
    return client, client.player.entity


def test_a_character_walks_at_once_just_as_it_would_alone(far):
    client, own = ready(far, yard())
    with yard() as alone:
        alone.step(30)
        expected, walked = [], []
        for action, value, steps in (
            ("forward", 1, 25),
            ("turn_left", 1, 20),
            ("jump", 1, 2),
            ("jump", 0, 40),
        ):
            for app in (alone, client):
                app.input.set(action, value)
            for _ in range(steps):
                alone.step()
                far.step()
                expected.append(position(alone, alone.find("Walker")))
                walked.append(position(client, own))
    assert walked[0][2] > 0
    assert np.abs(np.subtract(walked, expected)).max() < 0.06  # a step's way, if the jitter buffer grows


def test_the_server_follows_the_input_step_for_step(far):
    client, own = ready(far, yard())
    client.input.set("forward")
    far.step(30)
    client.input.set("forward", None)
    far.step(60)
    # Starting loses what stopping gains, so 30 steps at 3 m/s are 1.5 m.
    assert position(far.app, own) == pytest.approx((0, 0.9, 1.5), abs=0.051)
    assert disagreement(far.app, client) < 1e-3


def test_the_mouse_turns_a_player_by_just_as_much_on_the_server(far):
    app = yard()
    app.hud.capture_pointer = True
    client, own = ready(far, app)
    far.jitter = 12
    for _ in range(40):
        client.world.events.emit(PointerMoved(0.5, 0.5, -0.005, 0))
        far.step()
    far.step(80)
    for each in (app, client):  # the whole frame is 160 degrees
        assert each.world.get(own, Transform).euler[1] == pytest.approx(40 * 0.005 * 160, abs=0.01)


def test_what_only_the_server_knows_is_corrected_without_a_jump(far):
    client, own = ready(far, yard())
    knock_back(far.app.world, own, (4, 0, 0))
    places = track(far, client, own, 110)
    assert places[-1, 0] > 0.9
    assert np.linalg.norm(np.diff(places, axis=0), axis=1).max() < 0.2  # of a correction of 0.8 m
    assert disagreement(far.app, client) < 1e-3


def test_a_wall_that_the_client_lacks_still_stops_it(far):
    app = yard()
    app.world.spawn(Transform((0, 1, 2), scale=(9, 2, 1)), Collider(), ServerOnly())
    client, own = ready(far, app)
    client.input.set("forward")
    assert track(far, client, own, 120)[:, 2].max() < 2.4
    client.input.set("forward", None)
    far.step(100)
    assert position(client, own)[2] == pytest.approx(1.5 - 0.3, abs=0.01)


@pytest.mark.parametrize("engine", installed_engines())
def test_a_pushed_crate_stays_in_front_and_then_all_agree(far, engine):
    client, own = ready(far, yard((0, 1.5), physics=engine), physics="rapier")
    crate = far.app.find("Crate")
    client.input.set("forward")
    for _ in range(80):
        far.step()
        assert position(client, crate)[2] - position(client, own)[2] > 0.7  # they touch at 0.5 + 0.3
    client.input.set("forward", None)
    far.step(150)
    assert position(far.app, crate)[2] > 3
    assert disagreement(far.app, client) < 1e-3


def test_a_rider_stays_on_a_moving_platform(far):
    app = yard()
    app.world.get(app.find("Walker"), Transform).position = (0, 1.5, 0)
    lift = app.world.spawn(Transform((0, 0.3, 0), scale=(3, 0.4, 3)), MeshRenderer(), RigidBody("kinematic"))
    client, own = ready(far, app)
    app.physics.set_velocity(lift, (2, 0, 0))
    far.step(120)
    on_server, on_client = (position(each, own) - position(each, lift) for each in (app, client))
    assert position(client, own)[0] > position(app, own)[0]
    assert on_client == pytest.approx(on_server, abs=0.05)


@pytest.mark.parametrize(("sample", "action", "least"), [("drone", "up", 0.1), ("rally", "forward", 0.06)])
def test_a_drone_and_a_car_answer_before_the_server_has_heard(far, sample, action, least):
    client, own = ready(far, App.load(sample, physics="rapier", threads=1))
    start = position(client, own)
    client.input.set(action)
    far.step(5)
    assert np.linalg.norm(position(far.app, own) - start) < 0.005
    far.step(6)
    assert np.linalg.norm(position(client, own) - start) > least
    assert np.abs(np.diff(track(far, client, own, 30), 2, axis=0)).max() < 0.02
    assert client.warnings == []


def test_a_camera_relative_character_goes_by_its_own_players_camera(far):
    app = yard()
    app.world.get(app.find("Walker"), CharacterController).camera_relative = True
    client, own = ready(far, app)
    view = client.world.get(client.find("Camera"), Camera)
    view.follow_rotation, view.follow_offset, view.focus_offset = False, (-5, 0, 0), (0, 0, 0)
    client.input.set("forward")
    far.step(50)
    assert position(app, own)[0] > 1.5
    assert abs(position(app, own)[2]) < 0.01


def test_what_others_move_is_drawn_evenly_between_snapshots(far):
    app = yard(player=False)
    ball = app.world.spawn(Transform((0, 2, 0)), MeshRenderer(), RigidBody("kinematic", velocity=(3, 0, 0)))
    client, _ = ready(far, app)
    far.step(60)
    strides = np.diff(track(far, client, ball, 120)[:, 0])
    assert strides == pytest.approx(np.full(120, 3 / 60), rel=0.2)
    assert 0.1 < (position(app, ball) - position(client, ball))[0] / 3 < 0.3  # seconds behind


def test_a_paused_server_holds_its_players_and_a_client_cannot_pause(net):
    client, own = ready(net, yard())
    client.paused = True
    net.step()
    assert not client.paused
    net.app.paused = True
    net.catch_up()
    start = position(client, own)
    client.input.set("forward")
    net.step(20)
    assert client.paused
    assert position(client, own) == pytest.approx(start, abs=1e-4)


def test_a_client_that_steps_too_slowly_stays_within_half_a_second(net):
    app = yard(player=False)
    ball = app.world.spawn(Transform(), RigidBody("kinematic", velocity=(1, 0, 0)), MeshRenderer())
    client, _ = ready(net, app)
    for _ in range(30):
        for _ in range(10):
            net.steps += 1
            app.step()
        client.step(3)
        assert (position(app, ball) - position(client, ball))[0] < 0.65  # with two snapshots' time

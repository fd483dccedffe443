"""Joining, leaving, and who steers what."""

import itertools
import json

import numpy as np
import pytest

from cubelet import (
    App,
    Button,
    Camera,
    CharacterController,
    InvalidValueError,
    MissingAssetError,
    NetworkError,
    PlayerJoined,
    PlayerLeft,
    Transform,
    Wheel,
)
from systems.camera import Cameras
from tests.network.lockstep import disagreement, position, yard

FLOOR = {"components": {"Transform": {"position": [0, -0.5, 0], "scale": [40, 1, 40]}, "Collider": {}}}


def with_prefab(folder, name, children=()):
    hero = {"id": name, "name": "Hero", "components": {"CharacterController": {}}, "children": list(children)}
    scene = {"prefabs": [{"id": name, "name": name, "root": hero}], "entities": [FLOOR]}
    (folder / "scene.json").write_text(json.dumps(scene))
    return App.load(folder / "scene.json", physics="rapier", threads=1)


def main_camera(app):
    return app.world.resource(Cameras).main


def test_each_client_moves_its_own_player_and_no_other(net):
    server = net.serve(yard(), play_as="Host")
    ann, bob = net.join("Ann"), net.join()
    net.step(20)
    assert [each.name for each in ann.players] == ["Host", "Ann", "Player 3"]
    entities = [each.entity for each in server.players]
    starts = [position(net.app, each) for each in entities]
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(starts, 2)) > 1
    net.app.input.set("jump")
    ann.input.set("backward")
    net.step(20)
    host_moved, ann_moved, bob_moved = (
        position(net.app, e) - s for e, s in zip(entities, starts, strict=True)
    )
    assert (host_moved[1] > 1, ann_moved[2] < -0.5) == (True, True)
    assert np.abs([host_moved[2], ann_moved[1], *bob_moved]).max() < 1e-3
    for app, entity in zip((net.app, ann, bob), entities, strict=True):
        assert app.world.get(main_camera(app), Camera).follow_target == entity
        assert entity in app.render((32, 24)).ids


def test_a_games_own_action_reaches_its_system_once_for_each_press(far):
    server, presses = far.serve(yard()), []
    far.app.input.bind("dig", "j", "escape")
    far.app.add_system(
        lambda world, dt: presses.extend(p.name for p in server.players if p.input.pressed("dig"))
    )
    ann, _ = far.join("Ann"), far.join("Bob")
    for down in (True, False) * 5:
        ann.world.events.emit(Button("j", down))
        far.step()
    far.catch_up()
    assert presses == ["Ann"] * 5
    assert ann.input.is_viewers("escape")


def test_joining_and_leaving_are_events_on_both_sides(net):
    net.serve(app := yard())
    ann, heard = net.join("Ann"), []
    for side, kind in itertools.product((app, ann), (PlayerJoined, PlayerLeft)):
        side.world.events.subscribe(
            kind, lambda event, side=side: heard.append((side, type(event), event.player.name))
        )
    bob = net.join("Bob")
    net.catch_up()
    entity = bob.player.entity
    net.leave(bob)
    net.catch_up()
    assert heard == [(side, kind, "Bob") for kind in (PlayerJoined, PlayerLeft) for side in (app, ann)]
    assert (app.world.alive(entity), ann.world.alive(entity)) == (False, False)


@pytest.mark.parametrize(("name", "player"), [("Player", None), ("knight", "knight")])
def test_a_prefab_is_the_player_and_its_own_camera_is_the_view(net, tmp_path, name, player):
    net.serve(with_prefab(tmp_path, name, [{"name": "Eyes", "components": {"Camera": {}}}]), player)
    clients = net.join(), net.join()
    net.catch_up()
    for client in clients:
        assert client.world.has(client.player.entity, CharacterController)
        assert client.world.parent(main_camera(client)) == client.player.entity


def test_an_unknown_prefab_is_refused_at_once(net, tmp_path):
    with (
        with_prefab(tmp_path, "knight") as app,
        pytest.raises(MissingAssetError, match="did you mean 'knight'"),
    ):
        net.serve(app, "knigt")


def test_each_driver_gets_a_car_with_wheels_of_its_own(net):
    net.serve(app := App.load("rally", physics="rapier", threads=1))
    cars = [net.join().player.entity for _ in "ab"]
    assert sorted(app.world.parent(wheel) for wheel, _ in app.world.query(Wheel)) == sorted(cars * 4)
    assert np.linalg.norm(position(app, cars[0]) - position(app, cars[1])) > 3


def test_without_anything_to_steer_a_client_is_a_spectator(net):
    net.serve(yard(player=False))
    client = net.join()
    assert client.player.entity is None
    assert client.world.get(main_camera(client), Camera) == Camera(look_at=(0, 0, 0))


def test_a_game_can_give_a_player_another_entity(net):
    server = net.serve(app := yard())
    client, [player] = net.join(), server.players
    first, player.entity = player.entity, app.world.spawn(Transform((5, 0.9, 0)), CharacterController())
    net.catch_up()
    client.input.set("forward")
    net.step(30)
    assert (position(app, first)[2], position(app, player.entity)[2] > 1) == (
        pytest.approx(0, abs=1e-3),
        True,
    )
    assert position(client, player.entity)[2] > position(app, player.entity)[2]
    app.world.despawn(player.entity)
    net.catch_up()
    assert client.player.entity is None
    server.respawn(player)
    net.catch_up()
    assert client.world.name(client.player.entity) == "Walker"


@pytest.mark.parametrize("is_noticed", [True, False])
def test_after_a_cut_a_client_joins_again_and_gets_the_whole_world(far, is_noticed):
    server = far.serve(app := yard((3, 3), (5, 5)))
    client = far.join("Ann")
    entity, mine = client.player.entity, client.world.spawn(name="The client's own")
    far.link_of(client).cut(noticed_by_server=is_noticed)
    app.world.despawn(app.find("Crate"))
    far.until(lambda: not client.connected)
    assert client.hud.texts() == {"top": "Connecting…"}
    far.until(lambda: client.connected)
    client.input.set("forward")
    far.step(20)
    client.input.set("forward", None)
    far.step(80)
    assert [each.name for each in server.players] == ["Ann"]
    assert (client.player.entity == entity) != is_noticed
    assert position(app, client.player.entity)[2] > 0.8
    assert sorted(client.world.entities()) == sorted([*app.world.entities(), mine])
    assert disagreement(app, client) < 1e-3


def test_a_player_whose_client_freezes_stops_and_then_is_dropped(net):
    server = net.serve(app := yard())
    client = net.join()
    client.input.set("forward")
    net.step(10)
    net.clients.remove(client)
    net.step(150)
    assert np.linalg.norm(app.physics.velocity(client.player.entity)) < 1e-3
    net.steps += 31 * 60
    net.step(3)
    assert server.players == []
    net.clients.append(client)
    net.until(lambda: server.players)


def test_a_kicked_player_is_told_why(net):
    server = net.serve(yard())
    net.join()
    server.kick(server.players[0], "no digging \x1b[2J")
    with pytest.raises(NetworkError, match=r"refused: no digging \\x1b\[2J"):
        net.step()


def test_a_client_quits_when_the_server_stops_and_the_app_goes_on_alone(net):
    server = net.serve(app := yard(), play_as="Host")
    client = net.join()
    with pytest.raises(InvalidValueError, match="served already"):
        net.serve(app)
    server.close()
    client.run("none", fps=0)
    assert (client.connected, client.warnings) == (False, ["server: the server has stopped"])
    assert len(list(app.world.query(CharacterController))) == 1


def test_an_app_can_be_served_after_a_failed_try(net):
    app = yard()
    with pytest.raises(ZeroDivisionError):
        net.serve(app, lambda player: 1 // 0, play_as="Host")
    server = net.serve(app)
    net.join("Ann")
    assert [player.name for player in server.players] == ["Ann"]


def test_a_server_that_crashed_and_came_back_may_give_an_id_to_someone_else(net):
    old_server, old_app = net.serve(yard()), net.app
    ann, bob = net.join("Ann"), net.join("Bob")
    net.catch_up()
    net.link_of(bob).cut()
    net.leave(ann)
    old_server.close()
    old_app.close()
    net.serve(yard())
    net.until(lambda: not bob.connected)
    net.until(lambda: bob.connected)
    assert [(player.id, player.name) for player in bob.players] == [(1, "Bob")]
    assert bob.player.input is bob.input


def test_a_still_world_in_slow_motion_keeps_its_players(net):
    app = yard(player=False)
    app.time_scale = 0.02
    net.now = lambda: net.steps / 60 / app.time_scale
    server = net.serve(app)
    net.join()
    players = server.players
    net.step(60)
    assert server.players == players


def test_a_restore_brings_back_no_entity_of_a_player_who_has_left(net):
    server = net.serve(app := yard())
    ann, bob = net.join("Ann"), net.join("Bob")
    before = app.snapshot()
    net.leave(bob)
    net.catch_up()
    app.restore(before)
    net.catch_up()
    for each in (app, ann):
        assert [entity for entity, _ in each.world.query(CharacterController)] == [server.players[0].entity]


def test_a_very_long_text_and_an_unknown_control_do_a_client_no_harm(net):
    net.serve(app := yard())
    ann = net.join("Ann")
    app.hud.write("story", "a" * 20_000)
    app.input.bind("wave", "no_such_key", "v")
    net.catch_up()
    assert ann.hud.texts()["top_left"] == "a" * 16_384
    assert (ann.input.bindings["wave"], ann.warnings) == (("v",), [])

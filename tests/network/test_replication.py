"""What happens in the server's world shows in each client's."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from cubelet import (
    SAMPLE_ASSETS,
    Animator,
    App,
    Collider,
    ColliderSize,
    Column,
    ColumnComponent,
    Component,
    CubeBox,
    CubeObject,
    EntityRef,
    InvalidValueError,
    Light,
    Material,
    MeshRenderer,
    ParticleEmitter,
    SceneChanged,
    ServerOnly,
    Sound,
    Transform,
    Tween,
    UiText,
    Vehicle,
    VoxelTerrain,
    Wheel,
    load_model,
)
from cubelet.network import poses
from cubelet.network.messages import encode
from cubelet_core.voxel.difference import difference
from scenes.samples import sample_scenes
from systems.sprites import SpriteSystems
from tests.audio.tones import write_wav
from tests.network.lockstep import disagreement, position, yard

EXPLORER = SAMPLE_ASSETS / "models/explorer.glb"


class Health(Component):
    points: int = 10
    hurt_by: EntityRef = None


@dataclass(frozen=True)
class Bag:
    things: list[str]


class Heat(ColumnComponent):
    degrees = Column(20.0)


class Secret(Component):
    word: str = "swordfish"


class Scored(NamedTuple):
    entity: int
    points: int


def watched(net, app=None, **options):
    net.serve(app or yard(player=False), **options)
    return net.app.world, net.join(**options)


def sent_during(net, client, steps):
    log = net.link_of(client).down.log
    before = len(log)
    net.step(steps)
    return log[before:]


@pytest.mark.parametrize("sample", sample_scenes())
def test_a_client_of_any_sample_sees_what_the_server_sees(net, sample):
    app = App.load(sample, threads=1, size=(64, 48))
    net.serve(app, play_as="Host" if sample in ("drone", "rally") else None)
    app.paused = True
    client = net.join(size=(64, 48))
    net.catch_up()
    expected = app.render(world_from_camera=(pose := app.render().world_from_camera))
    seen = client.render(world_from_camera=pose)
    assert (seen.ids == expected.ids).mean() > 0.999
    assert (np.abs(seen.color.astype(int) - expected.color) > 2).mean() < 0.005
    assert client.warnings == []


def test_spawns_despawns_parents_and_components_arrive(net):
    world, client = watched(net)
    group = world.spawn(name="Group")
    post = world.spawn(Transform((1, 2, 3), (0, 40, 0), (2, 2, 2)), MeshRenderer("cylinder"), name="Post")
    lamp = world.spawn(Transform((0, 1, 0)), Light("point", intensity=3), parent=post)
    net.catch_up()
    there = client.world
    assert (there.name(post), there.parent(lamp), there.get(lamp, Light).intensity) == ("Post", post, 3)
    assert disagreement(net.app, client) == 0

    world.get(lamp, Light).intensity = 5
    world.remove(post, MeshRenderer)
    world.set_parent(lamp, None)
    world.set_parent(post, lamp)
    world.set_parent(lamp, group)
    net.catch_up()
    assert (there.ancestors(post), there.has(post, MeshRenderer)) == ([lamp, group], False)
    assert there.get(lamp, Light).intensity == 5

    world.set_parent(post, None)
    world.despawn(group)
    net.catch_up()
    assert [there.alive(each) for each in (group, lamp, post)] == [False, False, True]


def test_random_changes_leave_early_and_late_clients_with_the_servers_world(net):
    world, early = watched(net, yard())
    random, mine = np.random.default_rng(5), []
    for turn in range(240):
        mine = list(filter(world.alive, mine))
        one, other = (int(random.choice(mine)) for _ in "ab") if mine else (None, None)
        kind = [Light, MeshRenderer, Collider, ServerOnly, Transform][random.integers(5)]
        match random.integers(7) if mine else 0:
            case 0 | 1:
                mine.append(
                    world.spawn(
                        Transform(random.normal(20, 3, 3)), kind() if kind is Light else MeshRenderer()
                    )
                )
            case 2 if turn % 3 == 0:
                world.despawn(one)
            case 3 if one != other and one not in world.ancestors(other):
                world.set_parent(one, other if turn % 4 else None)
            case 4 if world.has(one, kind):
                world.remove(one, kind)
            case 4 | 5:
                world.add(one, Transform(random.normal(20, 3, 3)) if kind is Transform else kind())
            case 6 if world.has(one, Transform):
                world.get(one, Transform).position += 1
        net.step(int(random.integers(2)))
    late = net.join()
    net.catch_up()

    def shown(each):
        return not any(world.has(above, ServerOnly) for above in (each, *world.ancestors(each)))

    for entity in filter(world.alive, mine):
        for client in (early, late):
            if not (shown(entity) and world.has(entity, Transform)):
                assert shown(entity) or not client.world.alive(entity)
                continue
            assert client.world.parent(entity) == world.parent(entity)
            assert position(client, entity) == pytest.approx(position(net.app, entity), abs=1e-4)
            for kind in (Light, MeshRenderer, Collider):
                assert client.world.try_get(entity, kind) == world.try_get(entity, kind)
    assert early.warnings == late.warnings == []


def test_materials_tweens_and_text_arrive(net):
    world, client = watched(net)
    net.app.materials["paint"] = Material(color="#ff0000")
    box = world.spawn(MeshRenderer(material_id="paint"), Tween("Transform.scale", (3, 3, 3), 0.1))
    net.app.hud.write("score", "1 : 0", "top")
    net.catch_up()
    net.app.materials["paint"].color = "#00ff00"
    world.get(box, MeshRenderer).material = Material(opacity=0.5)
    net.catch_up()
    assert client.materials["paint"].color == "#00ff00"
    assert client.world.get(box, MeshRenderer).material.opacity == 0.5
    assert client.world.get(box, Transform).scale.tolist() == [3, 3, 3]
    assert client.hud.texts() == {"top": "1 : 0"}
    del net.app.materials["paint"]
    net.app.hud.clear("score")
    net.catch_up()
    assert ("paint" in client.materials, client.hud.texts()) == (False, {})


def test_a_clip_plays_on_the_client_and_costs_no_traffic(net):
    world, client = watched(net)
    figure = world.spawn(MeshRenderer(model_path=EXPLORER), Animator("Idle"))
    net.app.update()
    node = net.app.node(figure, load_model(EXPLORER).node_names[-1])
    net.catch_up()
    world.get(figure, Animator).play("Run", fade=0.1)
    world.get(node, Transform).position += (0, 0.5, 0)
    net.catch_up()
    assert sum(map(len, sent_during(net, client, 30))) < 40
    net.app.paused = True
    net.catch_up()
    there, here = client.world.get(figure, Animator), world.get(figure, Animator)
    assert (there.clip, there.actions) == ("Run", ())
    assert there.time == pytest.approx(here.time, abs=0.07)
    there.time = here.time
    assert disagreement(net.app, client) < 1e-5


def test_particles_that_are_emitted_once_arrive(net):
    world, client = watched(net)
    sparks = world.spawn(ParticleEmitter(lifetime=100))
    net.catch_up()
    for _ in range(4):
        world.get(sparks, ParticleEmitter).emit(5)
        net.step()
    net.catch_up()
    assert len(client.world.resource(SpriteSystems).save().particles) == 20


def test_a_sound_starts_again_and_stops_and_meanwhile_costs_no_traffic(net, tmp_path):
    world, client = watched(net)
    write_wav(tmp_path / "hum.wav", np.zeros(40_000), rate=8000)
    radio = world.spawn(Sound(tmp_path / "hum.wav", autoplay=True))
    net.catch_up()
    assert sum(map(len, sent_during(net, client, 50))) < 40
    there = client.world.get(radio, Sound)
    assert (there.is_playing, there.duration) == (True, 5)
    assert there.current_time > 0.8
    world.get(radio, Sound).play()
    net.catch_up()
    assert there.current_time < 0.3
    world.get(radio, Sound).stop()
    net.catch_up()
    assert not there.is_playing


def test_a_games_own_components_and_events_arrive_if_they_are_marked(net):
    world, client = watched(net, components=[Health, Bag, Heat], events=[Scored])
    plain, heard = net.join(), []
    client.world.events.subscribe(Scored, heard.append)
    hero = world.spawn(Health(), Bag(["rope"]), Heat(), Secret())
    net.catch_up()
    world.get(hero, Health).hurt_by = floor = world.find("Floor")
    world.get(hero, Bag).things.append("lamp")
    world.columns(Heat).degrees += 5
    world.events.emit(Scored(hero, 3))
    net.catch_up()
    there = client.world
    assert (there.get(hero, Health), there.get(hero, Bag)) == (Health(10, floor), Bag(["rope", "lamp"]))
    assert (there.get(hero, Heat).degrees, heard) == (25, [Scored(hero, 3)])
    assert plain.world.components(hero) == []
    assert not any(b"swordfish" in each or b"Secret" in each for each in net.link_of(client).down.log)


def test_a_value_that_cannot_be_sent_is_the_servers_error(net):
    world, _ = watched(net, components=[Bag])
    world.spawn(Bag([object()]))
    with pytest.raises(InvalidValueError, match=r"Bag\.things cannot be sent"):
        net.catch_up()


def test_the_hosts_menus_stay_at_the_server(net):
    world, client = watched(net)
    net.app.ui.menu("Paused", {"Quit": print})
    world.spawn(UiText("Round 1"))
    net.catch_up()
    assert [text.text for _, text in client.world.query(UiText)] == ["Round 1"]


def test_voxel_edits_go_as_differences_and_a_late_client_gets_them_too(net):
    app = yard(player=False)
    land = app.world.spawn(CubeObject(terrain=VoxelTerrain(size=(96, 40, 96))))
    world, early = watched(net, app)
    voxels = world.get(land, CubeObject)
    expected = voxels.box.to_dense()
    for x in range(5):
        voxels.box, expected[20 * x, 3, 7] = voxels.box.set((20 * x, 3, 7), None), 0
        assert 0 < sum(map(len, sent_during(net, early, 3))) < 200
    late = net.join()
    net.catch_up()
    for client in (early, late):
        assert np.array_equal(client.world.get(land, CubeObject).box.to_dense(), expected)
    voxels.box = CubeBox.empty((3, 3, 3)).set((1, 1, 1), "#ff0000")
    net.catch_up()
    assert early.world.get(land, CubeObject).box.count == 1


def test_a_difference_is_the_exclusive_or_of_the_cells():
    random = np.random.default_rng(2)
    one, other = (random.integers(0, 3, (9, 10, 9)).repeat(8, axis=0).repeat(5, axis=2) for _ in "ab")
    other[:40] = one[:40]
    found = difference(CubeBox.from_dense(one), CubeBox.from_dense(other))
    assert np.array_equal(found.to_dense(), one ^ other)
    assert difference(CubeBox.from_dense(one), found) == CubeBox.from_dense(other)


def test_what_sleeps_costs_no_traffic(net):
    _, client = watched(net, yard(*((2 * x, 3) for x in range(10))))
    net.step(150)
    heartbeats = sent_during(net, client, 120)
    assert len(heartbeats) == 2
    assert max(map(len, heartbeats)) < 24
    assert disagreement(net.app, client) < 1e-3


def test_a_parked_car_costs_none_either(net):
    app = yard(player=False)
    car = app.world.spawn(
        Transform((0, 0.5, 0), (0, 30, 0)), Vehicle(), Collider(size=ColliderSize(height=0.2))
    )
    for x, z in ((-1, -1), (-1, 1.2), (1, -1), (1, 1.2)):
        app.world.spawn(Transform((x, -0.1, z)), Wheel(radius=0.3), parent=car)
    _, client = watched(net, app)
    net.step(300)
    assert len(sent_during(net, client, 120)) == 2


def test_a_moving_pose_takes_15_bytes_and_is_within_half_a_millimetre():
    random = np.random.default_rng(3)
    given = np.hstack([random.uniform(4200, 5800, (200, 3)), poses.unit(random.normal(size=(200, 4)))])
    given = np.hstack([given, np.ones((200, 3))])
    given[7, 1] = -1e9  # it has fallen off the world
    entities = random.permutation(200) + 1
    packed = poses.pack(entities, given, np.zeros(200, bool))
    assert len(encode(packed)) < 199 * 15 + 84 + 50
    found = poses.unpack(packed)
    assert found.entities.tolist() == list(range(1, 201))
    errors = np.abs(found.values[entities - 1, :7] - given[:, :7])
    assert errors.max() <= 0.5 / 1024


def test_a_pose_that_is_not_finite_is_not_sent(net):
    world, client = watched(net)
    thing = world.spawn(Transform((1, 2, 3)))
    net.catch_up()
    world.get(thing, Transform).position[0] = np.nan
    net.catch_up()
    assert position(client, thing).tolist() == [1, 2, 3]


def test_a_change_of_scene_arrives_with_its_assets(net, tmp_path):
    level = [
        {"name": "Statue", "components": {"MeshRenderer": {"modelPath": str(EXPLORER)}}},
        {
            "name": "Flier",
            "components": {"Transform": {"position": [0, 9, 0]}, "Drone": {}, "MeshRenderer": {}},
        },
    ]
    (tmp_path / "two.json").write_text(json.dumps({"entities": level}))
    world, client = watched(net, yard())
    heard = []
    client.world.events.subscribe(SceneChanged, heard.append)
    net.app.change_scene(tmp_path / "two.json")
    net.step(30)
    assert heard == [SceneChanged(Path("two.json"))]
    assert client.world.name(client.player.entity) == "Flier"
    assert client.bounds(client.find("Statue")) == net.app.bounds(world.find("Statue"))
    assert client.player.entity in client.render((32, 24)).ids
    assert client.warnings == []


def test_restoring_a_snapshot_on_the_server_sends_the_world_anew(net):
    net.serve(app := yard((3, 3)))
    before, client = app.snapshot(), net.join()
    app.world.despawn(app.find("Crate"))
    net.catch_up()
    app.restore(before)
    net.step(60)
    assert client.world.name(client.player.entity) == "Walker"
    assert sorted(client.world.entities()) == sorted(app.world.entities())
    assert disagreement(app, client) < 1e-3

"""A save is whole, stands alone, and goes on as the live world does."""

import json
import multiprocessing
import os
import random
import shutil
import signal
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from cubelet import (
    App,
    AssetError,
    Camera,
    CharacterController,
    Collider,
    CubeBox,
    CubeObject,
    Joint,
    MeshRenderer,
    PhysicsSettings,
    RigidBody,
    SceneError,
    Transform,
    VoxelTerrain,
)
from cubelet_core.physics.backends import installed_engines
from tests.posix import IS_WINDOWS
from tests.scenes.making import write_box

FALL = 9.81 / 2  # metres in a second


def block(side):
    return CubeBox.empty((side,) * 3).fill_box((0, 0, 0), (side,) * 3, "#ff0000")


def counts(path):
    with App.load(path, threads=1) as app:
        return [voxels.box.count for _, voxels in app.world.query(CubeObject)]


def height(app, name):
    return app.world.get(app.find(name), Transform).world_position[1]


@pytest.fixture(params=installed_engines())
def app(request):
    with App(physics=request.param, size=(32, 24)) as app:
        yield app


@pytest.fixture
def twins(app, tmp_path):
    """A function that gives the live App and its reloaded save."""

    def both():
        app.save(tmp_path / "save.json")
        return app, App.load(tmp_path / "save.json", physics=app.physics.engine, size=app.size)

    return both


def test_a_copy_of_a_save_outlasts_later_saves(tmp_path):
    app = App()
    first, _ = (app.world.spawn(CubeObject(box=block(side))) for side in (2, 4))
    app.save(tmp_path / "game.json")
    shutil.copy(tmp_path / "game.json", tmp_path / "backup.json")
    app.world.despawn(first)
    app.save(tmp_path / "game.json")
    assert (counts(tmp_path / "backup.json"), counts(tmp_path / "game.json")) == ([8, 64], [64])
    assert len(list(tmp_path.iterdir())) == 2


def test_a_full_disk_leaves_the_old_save(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    app = App()
    voxels = app.world.get(app.world.spawn(CubeObject(box=block(2))), CubeObject)
    app.save(tmp_path / "game.json")
    voxels.box = block(3)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(AssetError, match="No space left"):
        app.save(tmp_path / "game.json")
    assert [counts(path) for path in tmp_path.iterdir()] == [[8]]


def save_for_ever(path):
    """Save number n has cubes with the sides n, n + 1 and n + 2."""
    app = App(threads=1)
    every = [app.world.get(app.world.spawn(CubeObject()), CubeObject) for _ in range(3)]
    while True:
        for number in range(1, 6):
            for side, voxels in enumerate(every, number):
                voxels.box = block(side)
            app.save(path)


def kill_saves(folder, times):
    path, chance = folder / "game.json", random.Random(0)
    for _ in range(times):
        before = path.stat().st_mtime_ns if path.exists() else None
        saver = multiprocessing.get_context("spawn").Process(target=save_for_ever, args=(path,))
        saver.start()
        while saver.is_alive() and (not path.exists() or path.stat().st_mtime_ns == before):
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.03))
        saver.kill()
        saver.join()
        assert saver.exitcode == -(signal.SIGTERM if IS_WINDOWS else signal.SIGKILL)
        assert counts(path) in [[side**3 for side in range(number, number + 3)] for number in range(1, 6)]
        assert len(list(folder.iterdir())) <= 3
    App().save(path)
    assert list(folder.iterdir()) == [path]


def test_a_killed_save_opens_whole_and_its_litter_goes(tmp_path):
    """`python -m tests.app.test_saves COUNT` kills it more often."""
    kill_saves(tmp_path, 3)


def test_a_released_save_needs_its_folder_no_more_once_saved_again(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "compatibility/0.1.0", tmp_path / "old")
    App.load(folder / "scene.json").save(folder / "scene.json")
    shutil.rmtree(folder / "scene.json.voxels")
    assert counts(folder / "scene.json") == [4 * 3 - 1 + 1]


@pytest.mark.parametrize(
    ("data", "index", "cause"),
    [
        ([], 0, "has no entry 0"),
        (["AAAA"], 0, "not a .cubebox"),
        ([7], 0, "expected text"),
        (["é"], 0, "ASCII"),
    ],
)
def test_damaged_voxel_data_is_named(tmp_path, data, index, cause):
    scene = {"voxelData": data, "entities": [{"components": {"CubeObject": {"voxelData": index}}}]}
    (tmp_path / "game.json").write_text(json.dumps(scene))
    with pytest.raises(SceneError, match=cause):
        App.load(tmp_path / "game.json")


def test_a_terrain_that_was_changed_since_the_last_update_is_saved(tmp_path):
    app = App()
    voxels = app.world.get(app.world.spawn(CubeObject(terrain=VoxelTerrain((4, 4, 4), (2, 2)))), CubeObject)
    app.update()
    voxels.terrain.size = (8, 4, 4)
    app.save(tmp_path / "game.json")
    assert counts(tmp_path / "game.json") == [8 * 2 * 4]


@pytest.mark.parametrize("assets", [False, True])
def test_a_save_elsewhere_finds_the_game_where_it_was_or_where_it_went(tmp_path, assets):
    write_box(tmp_path / "v1/coin.glb", (0, 0, 0), (1, 2, 3))
    write_box(tmp_path / "home/coin.glb", (0, 0, 0), (9, 9, 9))  # another file of that name
    level = {"entities": [{"name": "Coin", "components": {"MeshRenderer": {"modelPath": "coin.glb"}}}]}
    (tmp_path / "v1/level.json").write_text(json.dumps(level))
    save = tmp_path / "home/save.json"
    App.load(tmp_path / "v1/level.json", assets=tmp_path / "v1" if assets else None).save(save)
    in_place = App.load(save)
    (tmp_path / "v1").rename(tmp_path / "v2")
    for loaded in (in_place, App.load(save, assets=tmp_path / "v2")):
        assert (loaded.bounds(loaded.find("Coin")).size.tolist(), loaded.warnings) == ([1, 2, 3], [])


@pytest.mark.parametrize("loss", ["despawned", "body removed"])
def test_a_joint_that_lost_a_body_holds_nothing(app, twins, loss):
    frame = app.world.spawn(RigidBody("fixed"), MeshRenderer())
    app.world.spawn(Transform((2, 0, 0)), RigidBody(), Collider(), Joint(connected_body=frame), name="Door")
    app.step()
    app.world.despawn(frame) if loss == "despawned" else app.world.remove(frame, RigidBody)
    for each in twins():
        each.step(60)
        assert (height(each, "Door"), each.warnings) == (pytest.approx(-FALL, abs=0.15), [])


def test_a_joint_follows_its_entity_to_another_body(app, twins):
    first, second = (
        app.world.spawn(Transform((x, 0, 0)), RigidBody(), Collider(), name=name)
        for x, name in ((0, "A"), (5, "B"))
    )
    pin = app.world.spawn(Joint(), parent=first)
    app.step()
    app.world.set_parent(pin, second)
    for each in twins():
        each.step(60)
        assert (height(each, "A"), height(each, "B")) == pytest.approx((-FALL, 0), abs=0.15)


def test_a_hinges_limits_stay_where_they_were(tmp_path):
    app = App(physics="rapier")
    hinge = Joint("hinge", limits=(-20, 45), motor_speed=1)
    app.world.spawn(RigidBody(can_sleep=False), Collider(), hinge, name="Door")
    app.step(30)
    app.save(tmp_path / "save.json")
    loaded = App.load(tmp_path / "save.json", physics="rapier")
    loaded.step(90)
    assert loaded.world.get(loaded.find("Door"), Transform).euler[1] == pytest.approx(45, abs=1)


def test_a_force_and_a_disabled_bodys_velocity_are_kept(app, twins):
    app.world.resource(PhysicsSettings).gravity = (0, 0, 0)
    pushed = app.world.spawn(RigidBody(mass=2), Collider(), name="Pushed")
    paused = app.world.spawn(Transform((5, 0, 0)), body := RigidBody(), Collider(), name="Paused")
    app.physics.set_velocity(paused, (0, 3, 0))
    body.enabled = False
    app.physics.apply_force(pushed, (120, 0, 0))
    for each in twins():
        each.world.get(each.find("Paused"), RigidBody).enabled = True
        each.step()
        speeds = each.physics.velocity(each.find("Pushed"))[0], each.physics.velocity(each.find("Paused"))[1]
        assert speeds == pytest.approx((1, 3), abs=1e-4)


def test_a_removed_requirement_stays_away_after_loading_and_restoring(app, twins):
    entity = app.world.spawn(MeshRenderer(), name="Hidden")
    app.world.remove(entity, Transform)
    snapshot = app.snapshot()
    app.world.despawn(entity)
    app.restore(snapshot)
    for each in twins():
        assert (each.world.has(each.find("Hidden"), Transform), each.render().boxes) == (False, {})


def test_what_a_game_set_on_a_characters_body_is_kept(app, twins):
    hero = app.world.spawn(CharacterController(), name="Hero")
    app.step()
    app.world.get(hero, RigidBody).body_type = "kinematic"
    app.restore(app.snapshot())
    for each in twins():
        each.step()
        assert each.world.get(each.find("Hero"), RigidBody).body_type == "kinematic"


def test_a_smoothed_camera_is_where_it_was(app, twins):
    target = app.world.spawn(transform := Transform())
    app.world.spawn(
        Camera(mode="third_person", follow_target=target, enable_smoothing=True, smoothing_speed=6)
    )
    app.step()
    transform.position[0] = 10
    app.step()
    for each in twins():
        assert each.render().world_from_camera[:3, 3] == pytest.approx((1, 5, -10))


def test_the_editors_export_has_quoted_ids(tmp_path):
    entities = [
        {"id": "2", "name": "1", "parentId": "1", "components": {"Transform": {"position": [0, 1, 0]}}},
        {"id": "1", "name": "Table", "parentId": None, "components": {"Transform": {"position": [5, 0, 0]}}},
        {"id": "eye-a", "name": "Eye", "components": {"Camera": {"followTarget": 2}}},
        {"name": "Lens", "parentId": "eye-a"},
    ]
    scene = {"timestamp": "2025-11-01T00:00:00.000Z", "totalEntities": 4, "entities": entities}
    (tmp_path / "scene.json").write_text(json.dumps(scene))
    App.load(tmp_path / "scene.json").save(tmp_path / "again.json")
    for name in ("scene.json", "again.json"):
        app = App.load(tmp_path / name)
        cup, _, eye, lens = app.world.entities()
        assert app.world.get(cup, Transform).world_position.tolist() == [5, 1, 0]
        assert (app.world.get(eye, Camera).follow_target, app.world.parent(lens), app.warnings) == (
            cup,
            eye,
            [],
        )


@pytest.mark.parametrize("engine", installed_engines())
def test_the_engine_can_be_chosen_until_the_first_body(engine):
    app = App()
    app.step()
    settings = app.world.resource(PhysicsSettings)
    settings.engine = engine
    app.world.spawn(RigidBody(), Collider())
    app.step()
    assert (app.physics.engine, app.warnings) == (engine, [])
    settings.engine = "rapier" if engine == "bullet" else "bullet"
    app.step()
    assert (app.physics.engine, "before the first body" in app.warnings[0]) == (engine, True)


def test_one_faulty_body_does_not_cost_the_others_their_velocities(tmp_path):
    app = App()
    app.world.spawn(RigidBody(), Collider(), name="Falling")
    app.step(30)
    app.world.spawn(Transform((5, 0, 0), scale=0), RigidBody(velocity=(1, 0, 0)), Collider(), name="Flat")
    app.save(tmp_path / "save.json")
    loaded = App.load(tmp_path / "save.json")
    velocities = [loaded.world.get(loaded.find(name), RigidBody).velocity for name in ("Falling", "Flat")]
    assert np.allclose(velocities, [(0, -9.81 / 2, 0), (1, 0, 0)], atol=0.01)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        kill_saves(Path(scratch), int(sys.argv[1]))
    print(f"{sys.argv[1]} killed saves opened whole")

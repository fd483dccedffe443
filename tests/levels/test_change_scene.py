import numpy as np
import pytest

from cubelet import (
    App,
    Camera,
    ContactBegan,
    CubeletError,
    EntityError,
    Material,
    MeshRenderer,
    PointerMoved,
    Recording,
    SceneChanged,
    Transform,
)
from tests.animation import rigs
from tests.display.test_play import Scripted
from tests.levels.parts import FLOOR, Bag, at, names, place

BALL = {"MeshRenderer": {"meshId": "sphere"}, "RigidBody": {}}
EYE = at(0, 3, -10, Camera={"lookAt": [0, 0, 0]})


@pytest.fixture
def levels(scene):
    hero = at(0, 0.5, 0, MeshRenderer={"materialId": "skin"}, CharacterController={})
    materials = [{"id": "skin", "color": "#f00"}, {"id": "moss"}]
    first = {"Floor": FLOOR, "Hero": hero, "Hat": {"parent": "Hero"}, "Ball": at(5, 1, 0, **BALL), "Eye": EYE}
    follower = {"Camera": {"followTarget": "Hero", "mode": "third_person"}}
    scene(
        "game/two.json",
        {"Floor": FLOOR, "Rock": at(3, 2, 3, **BALL), "Eye": follower},
        materials=[{"id": "skin", "color": "#00f"}],
        prefabs=[{"id": "ball", "root": {"components": BALL}}],
    )
    return scene("game/one.json", first, materials=materials)


def load(path, **options):
    return App.load(path, size=(16, 12), threads=1, components=[Bag], **options)


def state(app):
    app.update()
    poses = [transform.world_from_local.tobytes() for _, transform in app.world.query(Transform)]
    return names(app), app.time, poses, app.render().color.tobytes()


def test_a_level_or_a_save_goes_on_as_if_it_had_been_loaded(levels, engine, tmp_path):
    with load(levels, physics=engine) as app:
        app.input.set("forward")
        app.step(20)
        app.save(tmp_path / "saves/a.json")
        app.input.set("forward", None)
        for path in (levels.with_name("two.json"), tmp_path / "saves/a.json", "cottage"):
            app.change_scene(path)
            with load(path, physics=engine) as fresh:
                app.step(15), fresh.step(15)
                assert state(app) == state(fresh)
                assert (app.scene, list(app.materials)) == (fresh.scene, list(fresh.materials))


def test_kept_entities_keep_their_ids_children_motion_and_looks(levels, engine):
    with load(levels, physics=engine) as app:
        hero, ball = app.find("Hero"), app.find("Ball")
        app.materials["mine"] = Material()
        app.step(5)
        falling, was = app.physics.velocity(ball), place(app, ball)
        app.change_scene("two.json", keep=[hero, ball])
        assert names(app) == ["Hero", "Hat", "Ball", "Floor", "Rock", "Eye"]
        assert (app.physics.velocity(ball), place(app, ball)) == (pytest.approx(falling), was)
        assert app.world.get(app.find("Eye"), Camera).follow_target == hero
        assert app.materials[app.world.get(hero, MeshRenderer).material_id].color == "#f00"
        assert (set(app.materials), app.materials["skin"].color) == ({"mine", "skin", "one:skin"}, "#00f")
        app.input.set("forward")
        app.step(30)
        assert place(app, hero)[1:] == [pytest.approx(0.5, abs=0.02), pytest.approx(2.75, abs=0.2)]
        assert app.warnings == []


def test_a_kept_entity_takes_the_place_of_its_namesake(scene):
    family = {"Hero": at(1, 0, 0), "Hat": at(0, 2, 0, parent="Hero"), "Fan": {"Bag": {"owner": "Hat"}}}
    app = load(scene("a.json", family))
    hero, hat = app.find("Hero"), app.find("Hat")
    app.change_scene(app.scene, keep=[hero])
    assert (names(app), app.world.get(app.find("Fan"), Bag).owner) == (["Hero", "Hat", "Fan"], hat)
    app.change_scene(app.scene, keep=[hat])
    assert (names(app), app.world.parent(hat), place(app, hat)) == (["Hat", "Hero", "Fan"], None, [1, 2, 0])


@pytest.mark.parametrize("phase", ["interface", "control", "prepare", "react", "frame"])
def test_from_a_system_the_change_waits_until_no_system_runs(levels, phase):
    app, seen = load(levels), []

    def leave(world, dt):
        app.remove_system(leave)
        app.change_scene("one.json")
        app.change_scene("two.json")
        seen.append("Ball" in names(app))

    app.add_system(leave, phase)
    app.world.events.subscribe(
        SceneChanged, lambda event: seen.append((event.path.name, names(app), app.time))
    )
    app.run("none", frames=2, fps=0)
    assert seen == [True, ("two.json", ["Floor", "Rock", "Eye"], 0)]
    assert app.time > 0


@pytest.mark.parametrize("hook", ["on_remove", "on_add"])
def test_a_hook_that_raises_does_not_leave_the_change_half_done(levels, hook):
    app, changes = load(levels), []
    app.world.events.subscribe(SceneChanged, changes.append)
    getattr(app.world, hook)(MeshRenderer, lambda entity, looks: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        app.change_scene("two.json")
    assert (names(app), [change.path.name for change in changes]) == (["Floor", "Rock", "Eye"], ["two.json"])
    app.step(30)
    assert place(app, "Rock")[1] < 1.5
    with pytest.raises(ZeroDivisionError):  # at other times it is raised at once
        app.world.add(app.find("Rock"), MeshRenderer())


def test_handlers_and_hooks_stay_and_debris_of_the_old_level_does_not(levels):
    app, touched = load(levels), []

    def on_contact(event):
        touched.append(app.scene.name)
        if app.scene.name == "one.json":
            app.change_scene("two.json")

    app.world.events.subscribe(ContactBegan, on_contact)
    app.world.on_remove(Camera, lambda entity, camera: app.world.spawn(name="Debris"))
    app.step(80)
    assert (touched[:2], names(app)) == (["one.json", "two.json"], ["Floor", "Rock", "Eye"])


@pytest.mark.parametrize(
    "fault",
    [
        {"Camera": {"fov": 500}},
        {"Camera": {"near": 5, "far": 1}},
        {"MeshRenderer": {"modelPath": "bad.glb"}},
        {"RigidBody": {}, "Transform": {"position": [1e25, 0, 0]}},
        {"parent": "Fault"},
    ],
)
def test_a_faulty_level_leaves_the_present_one_as_it_was(levels, scene, fault):
    path = scene("game/bad.json", {"Fault": fault}, materials=[{"id": "skin"}], clock={"time": 5})
    path.with_name("bad.glb").write_bytes(b"glTF?")
    app, twin = load(levels), load(levels)
    app.step(3), twin.step(3)
    with pytest.raises(CubeletError, match=r"bad\.json"):
        app.change_scene("bad.json")
    app.step(3), twin.step(3)
    assert (state(app), app.scene, app.warnings) == (state(twin), levels, [])


def test_bad_arguments_are_refused(levels):
    app = load(levels)
    for path, keep in [
        ("three.json", ()),
        ("two.json", [99]),
        ("two.json", 2),
        ("two.json", ["Hero"]),
        (None, ()),
    ]:
        with pytest.raises(EntityError if keep else CubeletError):
            app.change_scene(path, keep)
    assert app.scene == levels


def test_a_level_in_another_folder_has_its_own_files_and_the_game_keeps_its(scene, tmp_path):
    crane = {"MeshRenderer": {"modelPath": "model.glb"}}
    first, second = scene("game/one.json", {"Own": crane}), scene("mod/two.json", {"Other": crane})
    rigs.write(rigs.crane(), first.parent), rigs.write(rigs.skinned()[0], second.parent)
    app = load(first)
    app.change_scene(second, keep=[app.find("Own")])
    app.world.spawn(MeshRenderer(model_path="model.glb"), name="Later")
    app.save(tmp_path / "saves/a.json")
    for each in (app, load(tmp_path / "saves/a.json")):
        assert [each.bounds(each.find(name)).size[0] for name in ("Own", "Other", "Later")] == [3, 6, 3]
    app.change_scene("one.json")
    app.change_scene("model.glb")
    assert (names(app), app.warnings) == (["model", "Camera"], [])


def test_a_snapshot_goes_back_to_an_earlier_level(levels, engine):
    with load(levels, physics=engine) as app:
        app.step(5)
        before = app.snapshot()
        app.restore(before)
        app.step(10)
        wanted = state(app)
        app.change_scene("two.json")
        app.step(3)
        app.restore(before)
        app.step(10)
        assert (state(app), app.scene) == (wanted, levels)
        with pytest.raises(CubeletError, match="no prefab"):
            app.instantiate("ball")


def test_a_game_that_pauses_and_changes_level_replays_exactly(levels, tmp_path):
    def game():
        app = load(levels)
        for action, key in {"menu": "escape", "next": "enter", "drop": "mouse_left"}.items():
            app.input.bind(action, key)

        def menu(world, dt):
            app.paused ^= app.input.pressed("menu")
            if app.paused and app.input.pressed("next"):
                app.change_scene("two.json", keep=[app.find("Hero")])
                app.time_scale = 2.5

        def drop(world, dt):
            if app.input.pressed("drop") and (hit := app.pick()):
                app.instantiate("ball", np.add(hit.point, (0, 1, 0)))

        app.add_system(menu, "interface")
        app.add_system(drop)
        return app

    app, aim = game(), [PointerMoved(0.3, 0.8, 0, 0)]
    recording = app.input.record()
    app.input.set("forward")
    settle = lambda: app.step(2)  # noqa: E731
    script = [item for key in ("escape", "enter", "escape", aim, "mouse_left") for item in ([], key, settle)]
    app.run(Scripted(*script, [], []), fps=100, viewer_keys=False)
    recording.save(tmp_path / "run.json")

    again = game()
    again.input.replay(Recording.load(tmp_path / "run.json"))
    again.step(recording.steps)
    assert state(again) == state(app)
    assert names(app) == ["Hero", "Hat", "Floor", "Rock", "Eye", "ball"]


def test_a_kept_mechanism_keeps_swinging_and_a_joint_to_the_old_level_lets_go(scene, engine):
    def hanging(x, above):
        return at(
            x,
            5,
            0,
            **BALL,
            Joint={"jointType": "hinge", "anchor": [-1, 0, 0], "axis": [0, 0, 1], "connectedBody": above},
        )

    post = {"RigidBody": {"bodyType": "fixed"}}
    path = scene(
        "a.json",
        {"A": at(0, 9, 0, **post), "B": hanging(1, "A"), "C": at(9, 9, 0, **post), "D": hanging(10, "C")},
    )
    with load(path, physics=engine) as app, load(path, physics=engine) as twin:
        app.step(20), twin.step(20)
        app.change_scene(scene("b.json", {}), keep=[app.find(name) for name in "ABD"])
        app.step(30), twin.step(30)
        assert place(app, "B") == pytest.approx(place(twin, "B"), abs=0.02)
        assert (place(twin, "D")[1] > 3.9, place(app, "D")[1] < 3) == (True, True)


def test_a_game_that_has_moved_loads_its_saves_and_tells_them_from_its_levels(scene, tmp_path):
    scene("game/levels/one.json", {"Crane": {"MeshRenderer": {"modelPath": "model.glb"}}})
    rigs.write(rigs.crane(), tmp_path / "game/levels")
    app = App(assets=tmp_path / "game")
    app.change_scene("levels/one.json")
    app.save(save := tmp_path / "home/levels/one.json")
    app = App(assets=(tmp_path / "game").rename(tmp_path / "moved"))
    app.change_scene(save)
    assert (app.bounds(app.find("Crane")).size[0], app.warnings) == (3, [])
    app.save(tmp_path / "home/quick.json")
    app.change_scene(tmp_path / "home/quick.json")
    app.change_scene("levels/one.json")
    assert app.scene == tmp_path / "moved/levels/one.json"

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cubelet import AnimationEnded, Animator, App, InvalidValueError, MeshRenderer, Transform, load_model
from ecs.schedule import Schedule
from systems.interpolation import Interpolation
from tests.animation import rigs
from tests.animation.rigs import animated, pixel, where
from tests.systems.placing import count_calls


@pytest.mark.parametrize(
    ("interpolation", "values", "height"),
    [
        ("STEP", [1, 5], 1),
        ("LINEAR", [1, 5], 2),
        # Hermite at a quarter of a 2 s span: 27/32 of 1, 5/32 of 5, 9/64 of 2 * 3, and -3/64 of 2 * -1.
        ("CUBICSPLINE", [99, 1, 3, -1, 5, 99], (27 + 25 + 27 + 3) / 32),
    ],
)
def test_interpolation(tmp_path, interpolation, values, height):
    gltf = rigs.crane()
    rigs.add_clip(
        gltf, "Own", (1, "translation", [1, 3], [[0, y, 0] for y in values]), interpolation=interpolation
    )
    app, entity, animator = animated(rigs.write(gltf, tmp_path), "Own", speed=0, loop=False)
    for time, expected in ((0, 1), (1.5, height), (9, 5)):
        animator.time = time
        assert where(app, entity, "arm")[1] == pytest.approx(expected)


def test_rotations_go_at_an_even_pace_the_short_way(tmp_path):
    gltf = rigs.crane()
    rigs.add_clip(gltf, "Own", (1, "rotation", [0, 3], [rigs.AT_REST, np.negative(rigs.QUARTER_TURN)]))
    app, entity, _ = animated(rigs.write(gltf, tmp_path), "Own", time=1)
    assert_allclose(where(app, entity, "hook"), (2 + 0.75**0.5, 0.5, 0), atol=1e-6)


@pytest.mark.parametrize(
    ("speed", "loop", "time"),
    [(1, True, 0.25), (-1, True, 0.75), (0, True, 0), (0.4, False, 0.5), (2, False, 1)],
)
def test_steps_move_time_on_and_pictures_do_not(crane, speed, loop, time):
    app, entity, animator = animated(crane, "Lift", speed=speed, loop=loop)
    app.step(75)
    app.render()
    assert (animator.time, app.bounds(entity).max[1]) == pytest.approx((time, 1 + 4 * time))


@pytest.mark.parametrize("speed", [1, -1])
def test_a_clip_ends_once_and_can_be_played_again(crane, speed):
    app, entity, animator = animated(crane)
    ended = []
    app.world.events.subscribe(AnimationEnded, lambda event: ended.append((event, app.time)))
    for _ in range(2):
        for _ in range(59):
            animator.play("Lift", loop=False, speed=speed)
            app.step()
        assert not animator.finished
        app.step(31)
        assert animator.finished
    assert ended == [(AnimationEnded(entity, "Lift"), pytest.approx(steps / 60)) for steps in (59, 149)]


def test_a_cross_fade_is_linear_and_leaves_nothing_behind(crane):
    app, entity, animator = animated(crane, "Drive")
    for _ in range(15):
        animator.play("Lift", fade=0.5)
        app.step()
    # Half of Drive's (4, 0, 6), and half of Lift's (2, 1, 0), which leaves the base to the rest pose.
    assert_allclose(where(app, entity, "arm"), (3, 0.5, 3), atol=1e-6)
    app.step(15)
    assert_allclose(where(app, entity, "arm"), (2, 2, 0), atol=1e-6)
    assert (animator.weight, animator.fade, animator.actions) == (1, 0, ())


def test_turning_back_in_a_fade_does_not_jump(crane):
    app, entity, animator = animated(crane, "Drive")
    animator.play("Lift", fade=0.5)
    app.step(10)
    before = where(app, entity, "arm")
    animator.play("Drive", fade=0.5)
    assert_allclose(where(app, entity, "arm"), before, atol=1e-6)


@pytest.mark.parametrize(
    ("weights", "arm"),
    [
        ({"Drive": 0.5}, (3, 0, 3)),
        ({"Lift": 0.75, "Drive": 0.25}, (2.5, 0, 1.5)),
        ({0: 1, 2: 1}, (3, 0, 6)),
        ({}, (2, 0, 0)),
    ],
)
def test_blending_by_weight(crane, weights, arm):
    app, entity, animator = animated(crane, "Turn")
    animator.blend(weights)
    assert_allclose(where(app, entity, "arm"), arm, atol=1e-6)


def test_a_layer_covers_only_its_nodes_until_it_is_stopped(crane):
    app, entity, animator = animated(crane, "Lift", time=0.5, speed=0)
    animator.play_layer("Drive", "arm", fade=0.5)
    app.step(15)
    assert_allclose(where(app, entity, "arm"), (3, 1, 0), atol=1e-6)
    animator.stop("Drive")
    assert_allclose(where(app, entity, "arm"), (2, 2, 0), atol=1e-6)
    animator.stop(fade=0.1)
    app.step(6)
    assert_allclose(where(app, entity, "arm"), (2, 0, 0), atol=1e-6)


@pytest.mark.parametrize(("joints", "influences"), [(2, 2), (300, 4), (9, 7)])
def test_skins_and_morphs_by_the_formulas(tmp_path, joints, influences):
    gltf, posed = rigs.skinned(joints, influences)
    app, entity, animator = animated(rigs.write(gltf, tmp_path), "Bend", time=0.7, speed=0)
    for morphs in (None, (-2, 0.35)):
        corners, box = posed(0.7, morphs)[0], app.bounds(entity)
        assert_allclose([box.min, box.max], [corners.min(axis=0), corners.max(axis=0)], atol=1e-5)
        animator.morph_weights["Smile"] = -2
    assert app.warnings == []


@pytest.mark.parametrize("clip", ["Wave", "mixamo", 3])
def test_clips_of_another_file_go_by_node_names(crane, tmp_path, clip):
    other = rigs.Gltf()
    stranger, arm = other.root(name="tail"), other.root(name="arm")
    rigs.add_clip(
        other, "Wave", (arm, "translation", [0], [[1, 2, 3]]), (stranger, "scale", [0], [[0, 0, 0]])
    )
    app, entity, _ = animated(crane, clip, clip_paths=(rigs.write(other, tmp_path, "mixamo.glb"),))
    assert_allclose(where(app, entity, "hook"), (2, 2, 3))
    assert app.warnings == []


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"clip": "Lfit"}, "no clip 'Lfit'; did you mean 'Lift'"),
        ({"clip": 7}, "no clip 7; its clips are Lift, Turn, Drive"),
        ({"clip": 0, "clip_paths": ("gone.glb",)}, "'gone.glb' is not found"),
        ({"morph_weights": {"Smile": 1}}, "no morph target 'Smile'"),
    ],
)
def test_what_is_not_there_is_told_once(crane, fields, words):
    app, entity, _ = animated(crane, **fields)
    app.step(2)
    assert pixel(app.render().ids, 0.5, 0.5) == entity
    assert [words in warning for warning in app.warnings] == [True]


def test_faulty_values_are_refused(crane):
    app, _, animator = animated(crane, "Lift")
    app.step()
    for faulty in (lambda: animator.play("Turn", fade=-1), lambda: animator.blend({"Turn": 2})):
        with pytest.raises(InvalidValueError):
            faulty()
    animator.morph_weights["Smile"] = float("nan")
    with pytest.raises(InvalidValueError, match="morph_weights"):
        app.step()
    app.step()
    assert animator.clip == "Lift"


def test_a_faulty_clip_does_not_cost_the_others(tmp_path):
    gltf = rigs.crane()
    gltf["animations"][0]["samplers"][0]["output"] = 999
    app, entity, _ = animated(path := rigs.write(gltf, tmp_path), 2)
    assert where(app, entity, "arm").tolist() == [4, 0, 6]
    assert ["animations[0]" in warning for warning in app.warnings] == [True]
    assert [(clip.name, clip.duration) for clip in load_model(path).clips] == [
        ("Lift", 0),
        ("Turn", 2),
        ("Drive", 1),
    ]


def test_a_display_between_two_steps_shows_the_pose_between(crane):
    app, entity, _ = animated(crane, "Lift", speed=30)  # 2 m a step
    app.world.resource(Interpolation).advance(app.world.resource(Schedule), 1.25 / 60)
    column = app.render().ids[:, 55]
    assert np.flatnonzero(column == entity).tolist() == list(range(25, 35))  # y from 0.5 to 1.5


def test_saves_and_snapshots_go_on_alike(crane, tmp_path):
    app, entity, animator = animated(crane, "Turn", time=0.3)
    app.world.get(app.node(entity, "arm"), Transform).rotate((0, 1, 0), 30)
    animator.play("Lift", fade=1)
    animator.play_layer("Drive", "hook", loop=False)
    app.step(20)
    app.world.get(app.node(entity, "base"), Transform).position[0] -= 3
    app.save(tmp_path / "save.json")
    snapshot = app.snapshot()

    def future(app):
        app.step(25)
        return [*where(app, app.find("Model"), "hook"), *app.render().depth.clip(0, 99).ravel()]

    expected = future(app)
    app.world.get(app.node(entity, "base"), Transform).position[1] += 1
    app.step(60)
    app.restore(snapshot)
    assert_allclose(future(app), expected, atol=1e-9)
    assert_allclose(future(App.load(tmp_path / "save.json", size=app.size)), expected, atol=1e-5)


def test_python_calls_do_not_grow_with_the_number_of_animators(crane):
    def calls(count):
        app, _, _ = animated(crane, "Lift")
        for entity in app.world.spawn_batch(count, MeshRenderer(model_path=crane), Animator("Turn")):
            app.node(entity, "hook")
        for _ in range(2):
            app.step()
            app.render()
        return count_calls(lambda: (app.step(), app.render()))

    assert calls(60) == calls(3)


def test_removing_the_animator_or_the_entity(crane):
    app, entity, _ = animated(crane, "Lift", time=0.5, speed=0)
    other = app.world.spawn(Transform((-6, 0, 0)), MeshRenderer(model_path=crane), Animator("Lift", 0.75, 0))
    assert pixel(app.render().ids, 2.5, 2.5) == entity
    app.world.remove(entity, Animator)
    ids = app.render().ids
    assert [pixel(ids, *at) for at in ((2.5, 2.5), (2.5, 0.5), (-3.5, 3.5))] == [-1, entity, other]
    assert app.bounds(entity).max.tolist() == [3, 1, 0]
    app.world.despawn(other)
    app.step()
    assert pixel(app.render().ids, -3.5, 3.5) == -1

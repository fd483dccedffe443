"""`render_many` gives the very arrays that single renders give."""

import pickle
from contextlib import ExitStack

import numpy as np
import pytest

from cubelet import (
    Animator,
    App,
    Camera,
    CubeletError,
    CubeObject,
    Environment,
    InvalidValueError,
    Light,
    MeshRenderer,
    Rect,
    Transform,
    VoxelTerrain,
    render_many,
)
from cubelet_core.raster import compiled
from cubelet_core.raster.calibration import PosedViews
from cubelet_core.raster.view import View
from tests.animation import rigs
from tests.systems.test_labels import looking

SIZE = (45, 34)
STILL = ("color", "depth", "ids", "normals", "part_ids")
POSES = np.array([looking((r * np.sin(r), 3, r * np.cos(r))) for r in np.linspace(3, 14, 9)])
K = np.array([[40, 0, 20.5], [0, 44, 18], [0, 0, 1]])


def assert_equal(frames, singles, outputs=STILL):
    assert (len(frames), frames.outputs) == (len(singles), outputs)
    for name in outputs:
        np.testing.assert_array_equal(getattr(frames, name), [getattr(one, name) for one in singles], name)
    for frame, single in zip(frames, singles, strict=True):
        if single.view:
            np.testing.assert_array_equal(frame.world_from_camera, single.world_from_camera)
            np.testing.assert_array_equal(frame.intrinsics, single.intrinsics)


def stage(kind, folder=None, **options):
    app = App(size=SIZE, **options)
    world = app.world
    environment = Environment(background=True, rotation=30) if kind == "environment" else None
    world.spawn(
        Camera(far=30, antialias=kind == "environment", environment=environment), Transform((0, 1, -6))
    )
    world.spawn(MeshRenderer(), Transform((0, -1, 0), scale=(60, 0.1, 60)))
    world.spawn(MeshRenderer("sphere"), Transform(scale=2), name="Ball")
    world.spawn(Light(direction_x=0.4, cast_shadow=kind in ("shadows", "animated"), shadow_map_size=128))
    world.spawn(
        Light("point", intensity=9, cast_shadow=kind == "shadows", shadow_map_size=64), Transform((2, 3, 0))
    )
    if kind.startswith("animated"):
        for x in (2, -40):
            world.spawn(
                MeshRenderer(model_path=rigs.write(rigs.crane(), folder)),
                Animator("Lift", 0.3),
                Transform((x, 0, 0)),
            )
    if kind == "voxels":
        world.spawn(
            CubeObject(terrain=VoxelTerrain(size=(600, 8, 600)), voxel_size=0.25), Transform((0, -1, 0))
        )
    if kind == "overlay":
        app.overlays = ["bounds"]
    if kind == "inset":
        world.spawn(Camera(viewport_rect=Rect(0, 0, 0.5, 0.5)), Transform((0, 0, -3)))
    return app


@pytest.mark.parametrize(
    "kind", ["plain", "environment", "shadows", "animated", "animated without shadows", "voxels", "overlay"]
)
def test_many_poses_equal_single_renders(tmp_path, kind):
    with stage(kind, tmp_path, threads=3) as app, stage(kind, tmp_path, threads=1) as alone:
        frames = app.render_many(world_from_camera=POSES, outputs=STILL)
        assert_equal(frames, [alone.render(outputs=STILL, world_from_camera=pose) for pose in POSES])
    assert len({plane.tobytes() for plane in frames.color}) == len(POSES)


@pytest.mark.parametrize("variant", compiled.variants())
@pytest.mark.parametrize("size", [(1, 1), (260, 130)])
def test_rounded_poses_and_a_calibration_at_any_size(monkeypatch, variant, size):
    monkeypatch.setattr(compiled, "DEFAULT_VARIANT", variant)
    poses = [POSES[0], *POSES[1:].round(3)]
    with stage("plain", threads=2) as app:
        for count in (2, 9):
            frames = app.render_many(size, outputs=STILL, intrinsics=K, world_from_camera=poses[:count])
            singles = [
                app.render(size, None, STILL, intrinsics=K, world_from_camera=one) for one in poses[:count]
            ]
            assert_equal(frames, singles)


def test_each_view_may_have_its_own_camera_and_intrinsics():
    with stage("environment") as app:
        cameras = [app.world.spawn(Camera(fov=fov), Transform((0, 0, -4))) for fov in (30, 90)]
        assert_equal(app.render_many(None, cameras, STILL), [app.render(None, one, STILL) for one in cameras])
        lenses = [K, K * [[2], [2], [1]]]
        frames = app.render_many(outputs=STILL, intrinsics=lenses, world_from_camera=POSES[:2])
        views = zip(lenses, POSES, strict=False)
        assert_equal(
            frames, [app.render(None, None, STILL, intrinsics=k, world_from_camera=at) for k, at in views]
        )


def assert_many_worlds_equal_single_renders(folder, renderer):
    with ExitStack() as stack:
        kinds = ["shadows", "plain", "inset", "animated", "overlay", "environment"]
        apps = [stack.enter_context(stage(kind, folder, threads=2)) for kind in kinds]
        apps[1] = stack.enter_context(stage("plain", renderer=renderer))
        for shift in (0, 1):
            for app in apps:
                app.world.get(app.find("Ball"), Transform).position = (shift, 0, 0)
                app.step()
            assert_equal(render_many(iter(apps), outputs=STILL), [app.render(outputs=STILL) for app in apps])
        frames = apps[1].render_many(world_from_camera=POSES[:2], outputs=STILL)
        assert_equal(frames, [apps[1].render(outputs=STILL, world_from_camera=pose) for pose in POSES[:2]])


def test_many_worlds_equal_single_renders(tmp_path):
    assert_many_worlds_equal_single_renders(tmp_path, "cpu")


def test_a_frame_system_runs_once_and_a_view_s_system_for_each_view():
    with stage("plain") as app:
        calls = []
        for phase in ("frame", "raster"):
            app.add_system(lambda world, dt, phase=phase: calls.append(phase), phase)
        app.render_many(world_from_camera=POSES[:3])
    assert calls == ["frame", "raster", "raster", "raster"]


def test_it_draws_into_the_caller_s_arrays_and_nowhere_else():
    with stage("plain") as app:
        buffer, wanted = np.full((4, 34, 45, 4), 7, np.uint8), app.render_many(world_from_camera=POSES[:2])
        frames = app.render_many(world_from_camera=POSES[:2], out={"color": buffer[1:3]})
        assert (frames.outputs, frames.color.base is buffer) == (("color",), True)
        np.testing.assert_array_equal(buffer[1:3], wanted.color)
        assert (buffer[[0, 3]] == 7).all()
        kept = pickle.loads(pickle.dumps(wanted))
        assert app.render_many(world_from_camera=POSES[1::-1], out=wanted).depth is wanted.depth
        np.testing.assert_array_equal(wanted.depth, kept.depth[::-1])
        np.testing.assert_array_equal(kept[-1].points, wanted[0].points)
        with pytest.raises(CubeletError, match="add 'ids'"):
            _ = frames.ids


def test_frames_have_stacked_cameras_and_can_be_sliced():
    with stage("plain") as app:
        frames = app.render_many(intrinsics=K, world_from_camera=POSES)
    some = frames[7:2:-2]
    np.testing.assert_allclose(some.world_from_camera, POSES[[7, 5, 3]], atol=1e-12)
    np.testing.assert_allclose(some.intrinsics, [K] * 3)
    np.testing.assert_array_equal(some.depth, frames.depth[[7, 5, 3]])


@pytest.mark.parametrize("noise", [0, 1e-12, 1e-7, 1e-3])
def test_rounded_poses_are_made_exact_all_at_once_as_one_by_one(noise):
    poses = np.tile(POSES, (20, 1, 1))
    poses[:, :3] += np.random.default_rng(0).uniform(-noise, noise, (len(poses), 3, 4))
    views = PosedViews(View(np.zeros(3), np.eye(3), 1), poses)
    np.testing.assert_array_equal(views.matrices(), [np.c_[view.rotation, view.position] for view in views])


def test_no_poses_give_no_frames():
    with stage("plain") as app:
        assert app.render_many(world_from_camera=[]).color.shape == (0, 34, 45, 4)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"world_from_camera": None}, "give the views"),
        ({"world_from_camera": POSES[0]}, r"\(N, 4, 4\)"),
        ({"world_from_camera": [POSES[0], POSES[1] * (2, 2, 2, 1)]}, "view 1: .*not scale"),
        ({"world_from_camera": [POSES[0], POSES[1] * (1, 1, 1, np.nan)]}, "view 1: .*finite"),
        ({"intrinsics": [K] * 3}, "intrinsics has 3, world_from_camera has 2"),
        ({"intrinsics": [K, -K]}, "view 1: intrinsics"),
        ({"out": np.zeros((2, 34, 45, 4), np.uint8)}, "or a dict"),
        ({"out": {"color": np.zeros((2, 34, 45, 3), np.uint8)}}, r"uint8 \(2, 34, 45, 4\), not"),
        ({"out": {"depth": np.zeros((2, 34, 45))}}, "float32"),
        ({"out": {"ids": np.zeros((2, 34, 90), np.int32)[..., ::2]}}, "contiguous"),
        ({"out": {"colour": None}}, r"outputs are .* not \('colour',\)"),
        ({"out": dict.fromkeys(("ids", "part_ids"), np.zeros((2, 34, 45), np.int32))}, "overlap"),
        ({"size": (4, (3, 3))}, "a size is"),
    ],
)
def test_faulty_views_are_refused(arguments, said):
    with stage("plain") as app, pytest.raises(InvalidValueError, match=said):
        app.render_many(**{"world_from_camera": POSES[:2]} | arguments)


def test_worlds_need_one_size():
    with App(size=(8, 8)) as small, App() as large:
        assert render_many([small, large], (3, 2)).ids.shape == (2, 2, 3)
        for apps, said in (([small, large], "sizes differ"), ([], "at least one"), ([small, small], "twice")):
            with pytest.raises(InvalidValueError, match=said):
                render_many(apps)

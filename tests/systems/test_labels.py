"""Shading normals, part ids and optical flow, against arithmetic."""

import numpy as np
import pytest

from cubelet import (
    Animator,
    App,
    Camera,
    CubeletError,
    CustomMesh,
    Material,
    Mesh,
    MeshRenderer,
    Model,
    Part,
    Rect,
    Surface,
    Transform,
)
from cubelet_core.geometry.primitives import sphere
from cubelet_core.geometry.rotations import look_matrix
from cubelet_core.raster import compiled
from tests.animation import rigs
from tests.animation.rigs import pixel

LABELS = ("normals", "part_ids", "flow")
ALL = ("color", "depth", "ids", *LABELS)
SQUARE = Mesh(rigs.square(), np.arange(6).reshape(2, 3))


@pytest.fixture(params=compiled.variants())
def app(request, monkeypatch):
    monkeypatch.setattr(compiled, "DEFAULT_VARIANT", request.param)
    with App(size=(101, 75)) as app:
        yield app


def looking(eye, target=(0, 0, 0)):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = look_matrix(np.subtract(target, eye)) * (-1, -1, 1), eye
    return pose


def projected(points, frame):
    """Where the frame's camera sees these points of the world, in pixels."""
    pose = frame.world_from_camera
    x, y, z = np.moveaxis((points - pose[:3, 3]) @ pose[:3, :3], -1, 0)
    (fx, _, cx), (_, fy, cy), _ = frame.intrinsics
    z = z if frame.view.perspective else 1
    return np.stack([fx * x / z + cx, fy * y / z + cy], axis=-1)


def test_normals_are_the_smooth_ones_of_a_coarse_stretched_ball(app):
    model, scale = Model.from_parts([Part(sphere(1, 12, 8))]), np.array([2, 1, 1.5])
    app.world.spawn(CustomMesh(model), Transform(scale=scale))
    frame = app.render(outputs=ALL, world_from_camera=looking((3, 2, -5)))
    hit = frame.ids >= 0
    expected = frame.points[hit] / scale**2  # the vertex normals are the positions, so their blend is too
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert hit.sum() > 500
    np.testing.assert_allclose(frame.normals[hit], expected, atol=2e-3)
    assert np.isnan(frame.normals[~hit]).all()
    faces = app.render(world_from_camera=looking((3, 2, -5)))
    assert np.abs(faces.normals[hit] - expected).max() > 0.1
    assert faces.outputs == ("color", "depth", "ids")


def test_normals_follow_a_normal_map_and_face_the_camera(app):
    leaning = np.full((2, 2, 3), (204, 128, 230), np.uint8)  # (0.6, 0, 0.8)
    app.world.spawn(MeshRenderer("plane", material=Material(normal_texture=leaning, double_sided=True)))
    front, back = (app.render(outputs="normals", world_from_camera=looking((0.3, 0, z))) for z in (2, -2))
    np.testing.assert_allclose(front.normals[37, 50], (0.6, 0, 0.8), atol=0.01)
    assert back.normals[37, 50, 2] == pytest.approx(-0.8, abs=0.01)


def test_part_ids_are_places_in_the_model_s_parts():
    app, entity = rigs.stage("")
    shifts = [np.eye(4) + np.outer((x, 0, z, 0), (0, 0, 0, 1)) for x, z in ((0, 0), (2, 0), (4, 0), (2, -1))]
    parts = [
        Part(SQUARE, model_from_mesh=np.zeros((0, 4, 4))),
        Part(SQUARE, model_from_mesh=np.array(shifts[:2])),
        Part(SQUARE, Surface((1, 1, 1, 0.6), alpha_mode="blend"), shifts[2][None]),
        Part(SQUARE, Surface((1, 1, 1, 0.4), alpha_mode="blend"), shifts[3][None]),
    ]
    app.world.despawn(entity)
    app.world.spawn(CustomMesh(Model(tuple(parts), Model.from_parts(parts).bounds)))
    found = app.render(outputs="part_ids").part_ids
    assert [pixel(found, x, 0.5) for x in (0.5, 1.5, 2.5, 4.5)] == [1, -1, 1, 2]


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_flow_leads_back_to_where_each_point_was_seen(app, projection):
    world = app.world
    camera = world.get(world.spawn(Camera(projection_type=projection, orthographic_size=3)), Camera)
    litter = world.spawn(MeshRenderer(), Transform((0, 50, 0)))
    world.spawn(MeshRenderer(), Transform((0, -1, 0), scale=(40, 0.1, 40)))  # it crosses the near plane
    box = world.spawn(MeshRenderer(), Transform(scale=1.5))
    first = app.render(outputs=ALL, world_from_camera=looking((1, 2, -5)))
    assert (first.flow[first.ids >= 0] == 0).all()
    assert np.isnan(first.flow[first.ids < 0]).all()

    place = world.get(box, Transform)
    before = world.columns(Transform).world_from_local[place.row].copy()
    place.position, place.rotation, camera.fov = (0.4, 0.1, 0), (5, 20, 0), 55
    world.despawn(litter)  # which frees a row for another entity
    world.spawn(MeshRenderer(), Transform((-2, 0, 0)))
    app.render()  # a frame without flow is no previous frame
    second = app.render(outputs=ALL, world_from_camera=looking((1.3, 2.1, -4.8), (0.2, 0, 0)))

    points, back = (
        second.points.copy(),
        before @ np.linalg.inv(world.columns(Transform).world_from_local[place.row]),
    )
    points[second.ids == box] = points[second.ids == box] @ back[:3, :3].T + back[:3, 3]
    assert len(np.unique(second.ids[second.ids >= 0])) == 3
    np.testing.assert_allclose(
        second.flow, projected(second.points, second) - projected(points, first), atol=0.02
    )


def test_flow_follows_a_skin_and_its_morph_targets(tmp_path, app):
    gltf, posed = rigs.skinned(5, 3)
    app.world.spawn(MeshRenderer(model_path=rigs.write(gltf, tmp_path)), Animator("Bend", 0.25))
    view = {"outputs": ALL, "world_from_camera": looking((3, 0.5, -6), (3, 0.5, 0))}
    app.render(**view)
    app.step(30)
    frame = app.render(**view)
    before, now = (posed(time)[0].reshape(-1, 3, 3) for time in (0.25, 0.75))
    points = frame.points[frame.ids >= 0]
    # Each point's weights in each triangle; it lies in the one that it is nearest to.
    edges = now[:, 1:] - now[:, :1]
    weights = np.einsum("ptj,tjk->ptk", points[:, None] - now[:, 0], np.linalg.pinv(edges))
    weights = np.concatenate([1 - weights.sum(axis=2, keepdims=True), weights], axis=2)
    misses = np.linalg.norm(np.einsum("ptk,tkj->ptj", weights, now) - points[:, None], axis=2)
    nearest = (misses + np.maximum(-weights.min(axis=2), 0)).argmin(axis=1)
    earlier = np.einsum("pk,pkj->pj", weights[np.arange(len(points)), nearest], before[nearest])
    expected = projected(points, frame) - projected(earlier, frame)
    assert np.abs(expected).max() > 2
    np.testing.assert_allclose(frame.flow[frame.ids >= 0], expected, atol=0.03)


def test_flow_knows_the_pose_of_what_was_out_of_sight(tmp_path):
    app, entity = rigs.stage(rigs.write(rigs.crane(), tmp_path), Transform((0, -30, 0)), Animator("Lift"))
    app.step(15)
    app.render(outputs="flow")
    app.step(30)
    app.world.get(entity, Transform).position = (0, -1, 0)
    frame = app.render(outputs=("flow", "part_ids"))
    # The base rose 29 m, and the arm 2 m more, at ten pixels a metre.
    np.testing.assert_allclose(
        [pixel(frame.flow, 0.5, -0.5), pixel(frame.flow, 2.5, 2.5)], [(0, -290), (0, -310)], atol=0.01
    )
    assert pixel(frame.part_ids, 2.5, 2.5) == 0


def test_each_camera_and_each_of_many_views_has_its_own_previous_frame():
    app, entity = rigs.stage("")
    inset = Camera(projection_type="orthographic", orthographic_size=4, viewport_rect=Rect(0, 0, 0.25, 0.25))
    app.world.spawn(inset, Transform((0, 0, -20)))
    poses = [looking((0, 0, -9)), looking((0, 0, 9))]
    app.render(outputs="flow")
    app.render_many(world_from_camera=poses, outputs="flow")
    app.world.get(entity, Transform).position = (0.2, 0, 0)
    flow = app.render(outputs="flow").flow
    np.testing.assert_allclose([flow[40, 78], flow[70, 19]], [(-2, 0), (-0.5, 0)], atol=1e-3)
    flows = app.render_many(world_from_camera=poses, outputs="flow").flow
    np.testing.assert_allclose(flows[:, 40, 80], [(-2, 0), (2, 0)], atol=1e-3)


def assert_labels_do_not_depend_on_the_other_planes(renderer):
    with App(size=(101, 75), renderer=renderer) as app:
        camera = app.world.get(app.world.spawn(Camera(), Transform((0, 0, -3))), Camera)
        app.world.spawn(MeshRenderer("sphere"), Transform(scale=2))
        app.world.spawn(MeshRenderer(material=Material(opacity=0.7)), Transform((1, 0, -1), (10, 20, 30)))
        alone = {name: getattr(app.render(outputs=name), name) for name in LABELS}
        camera.antialias = True
        whole = app.render(outputs=ALL)
        with pytest.raises(CubeletError, match="add 'flow'"):
            _ = app.render().flow
    assert whole.outputs == ALL
    assert ((whole.ids >= 0) != (whole.part_ids >= 0)).sum() <= (renderer == "gpu") * 5
    for name in LABELS:
        np.testing.assert_allclose(getattr(whole, name), alone[name], atol=1e-4)


def test_labels_do_not_depend_on_the_other_planes():
    assert_labels_do_not_depend_on_the_other_planes("cpu")

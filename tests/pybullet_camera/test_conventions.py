"""The camera takes PyBullet's arguments and gives its values. TinyRenderer is the model."""

import math
import subprocess
import sys

import numpy as np
import pytest

from cubelet import App, InvalidValueError, LimitError, MeshRenderer, PyBulletCamera, Transform
from tests.pybullet_camera.studio import FAR, LINKS, NEAR, SIZE, both, box, from_above, matrices, middle


def test_the_five_values_have_pybullets_shapes_and_background(bullet, camera):
    width, height, color, depth, mask = camera.getCameraImage(5, 3, *matrices(bullet))
    assert (width, height) == (5, 3)
    assert [(plane.shape, plane.dtype) for plane in (color, depth, mask)] == [
        ((3, 5, 4), np.uint8),
        ((3, 5), np.float32),
        ((3, 5), np.int32),
    ]
    assert [np.unique(plane).tolist() for plane in (color, depth, mask)] == [[255], [1], [-1]]


def test_depth_is_opengls_and_the_frames_is_in_metres(bullet, camera):
    body = box(bullet)
    _, depth, _ = from_above(bullet, camera)
    assert middle(depth) == pytest.approx(FAR * (2.5 - NEAR) / (2.5 * (FAR - NEAR)), abs=1e-6)
    assert middle(camera.frame.depth) == pytest.approx(2.5, abs=1e-4)
    assert list(camera.frame.boxes) == [camera.entity(body)]
    assert camera.frame.points[camera.frame.ids >= 0][:, 2] == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("off_centre", [False, True])
def test_a_box_has_tinyrenderers_pixels_and_depths(bullet, camera, off_centre):
    box(bullet, (0.1, 0.2, 0), halves=(0.5, 0.3, 0.2))
    view, projection = matrices(bullet)
    if off_centre:
        projection = bullet.computeProjectionMatrix(-0.02, 0.07, -0.05, 0.02, NEAR, FAR)
    (_, their_depth, theirs), (_, our_depth, ours) = both(bullet, camera, (view, projection))
    assert (theirs >= 0).sum() > 500
    assert (theirs != ours).sum() <= 2
    assert np.abs(their_depth - our_depth)[theirs == ours].max() < 1e-4


def test_without_matrices_the_view_is_pybullets_default(fresh):
    box(fresh, halves=(0.3, 0.5, 0.2))
    with PyBulletCamera(fresh) as camera:
        theirs, ours = (np.ravel(each.getCameraImage(*SIZE)[4]) for each in (fresh, camera))
    assert (theirs >= 0).sum() > 300
    assert (theirs != ours).sum() <= 2


@pytest.mark.parametrize("near", [1, -4])
def test_an_orthographic_projection_has_linear_depths(bullet, camera, near):
    box(bullet)
    view, far = matrices(bullet, (0, 0, 3), up=(0, 1, 0))[0], 6
    projection = np.diag([1 / 2, 1 / 1.5, -2 / (far - near), 1])
    projection[3, 2] = -(far + near) / (far - near)
    *_, depth, mask = camera.getCameraImage(*SIZE, view, projection.ravel())
    assert (mask >= 0).sum() == 32 * 32  # a metre is 32 pixels
    assert middle(depth) == pytest.approx((2.5 - near) / (far - near), abs=1e-5)
    assert depth[0, 0] == 1


def test_the_mask_holds_bodies_or_links_or_nothing(bullet, camera):
    box(bullet, (9, 9, 9))
    robot = bullet.loadURDF("cartpole.urdf")
    view = matrices(bullet)
    bodies, links, nothing = (
        np.unique(camera.getCameraImage(*SIZE, *view, flags=flags)[4]).tolist()
        for flags in (0, LINKS, bullet.ER_NO_SEGMENTATION_MASK)
    )
    assert bodies == [-1, robot]
    assert links == [-1, robot, robot + (1 << 24), robot + (2 << 24)]
    assert nothing == [-1]


def test_an_entity_of_your_own_is_drawn_and_has_no_label(bullet, camera):
    box(bullet)
    camera.sync()
    own = camera.app.world.spawn(Transform((0, 0, 1)), MeshRenderer())
    assert middle(from_above(bullet, camera)[2]) == -1
    assert middle(camera.frame.ids) == own


@pytest.mark.parametrize(
    "light",
    [
        {},
        {"lightDirection": (1, 0, 0.2)},
        {"lightDirection": (0, -1, 1), "lightColor": (1, 0.5, 0.1)},
        {"lightAmbientCoeff": 0.3, "lightDiffuseCoeff": 0.6, "lightDirection": (0, 0, 1)},
    ],
)
def test_colours_are_near_tinyrenderers(fresh, light):
    box(fresh, color=(0.9, 0.6, 0.4, 1))
    with PyBulletCamera(fresh) as camera:
        (theirs, _, mask), (ours, _, our_mask) = both(fresh, camera, **light)
    assert np.abs(theirs.astype(int) - ours)[(mask >= 0) & (our_mask >= 0)].mean() < 6


def test_a_shadow_falls_away_from_the_light_and_settings_hold(bullet, camera):
    box(bullet, (0, 0, -0.5), (1, 1, 1, 1), halves=(3, 3, 0.5))
    box(bullet, (1, 0, 1), halves=(0.2, 0.2, 0.2))
    lit = middle(from_above(bullet, camera, lightDirection=(1, 0, 1))[0])
    shaded = middle(from_above(bullet, camera, shadow=1)[0])
    assert lit[0] == pytest.approx(255 * (0.6 + 0.375 * math.sqrt(0.5)), abs=8)
    assert shaded[0] == pytest.approx(255 * 0.6, abs=3)
    assert middle(from_above(bullet, camera, shadow=-1)[0]) == shaded
    assert middle(from_above(bullet, camera, shadow=0)[0]) == lit


def test_a_picture_stays_as_it_is_after_the_next(bullet, camera):
    body = box(bullet)
    first = from_above(bullet, camera)
    copies = [plane.copy() for plane in first]
    bullet.removeBody(body)
    from_above(bullet, camera)
    assert all(map(np.array_equal, first, copies))


def test_each_camera_sees_its_own_client_beside_cubelets_physics(bullet, fresh):
    box(bullet, color=(1, 0, 0, 1))
    box(fresh, color=(0, 0, 1, 1))
    with (
        App.load("drone", physics="bullet") as app,
        PyBulletCamera(bullet) as by_client,
        PyBulletCamera(fresh._client) as by_id,
    ):
        app.step()
        assert np.argmax(middle(from_above(bullet, by_client)[0])[:3]) == 0
        assert np.argmax(middle(from_above(fresh, by_id, physicsClientId=fresh._client)[0])[:3]) == 2
        with pytest.raises(InvalidValueError, match=f"for PyBullet's client {fresh._client}"):
            from_above(fresh, by_id, physicsClientId=bullet._client)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"width": 0}, "positive width and height"),
        ({"viewMatrix": np.eye(4)}, "viewMatrix must be 16 finite numbers"),
        ({"viewMatrix": [math.nan] * 16}, "viewMatrix must be 16 finite numbers"),
        ({"viewMatrix": (2 * np.eye(4)).ravel()}, "viewMatrix must only turn and move"),
        ({"viewMatrix": np.diag([-1, 1, 1, 1]).ravel()}, "viewMatrix must only turn and move"),
        ({"projectionMatrix": "wide"}, "projectionMatrix must be 16 finite numbers"),
        ({"projectionMatrix": np.eye(4).ravel()}, "projectionMatrix must be OpenGL's"),
        ({"projectionMatrix": np.diag([1, -1, -1, 1]).ravel()}, "must not mirror"),
        ({"lightDirection": (1, 2)}, "lightDirection must be three finite numbers"),
        ({"lightAmbientCoeff": math.inf}, "lightAmbientCoeff must be a finite number"),
        ({"flags": "links"}, "flags is a sum"),
    ],
)
def test_a_bad_argument_is_named(bullet, camera, arguments, message):
    good = dict(zip(("viewMatrix", "projectionMatrix"), matrices(bullet), strict=True), width=8, height=8)
    with pytest.raises(InvalidValueError, match=message):
        camera.getCameraImage(**good | arguments)
    assert camera.getCameraImage(**good)[0] == 8


def test_a_huge_picture_is_refused(bullet, camera):
    with pytest.raises(LimitError):
        camera.getCameraImage(10**6, 10**6, *matrices(bullet))


def test_a_client_must_be_one_and_be_connected(fresh):
    with pytest.raises(InvalidValueError, match="a client is the id"):
        PyBulletCamera("direct")
    camera = PyBulletCamera(fresh._client)
    fresh.__del__()
    with pytest.raises(InvalidValueError, match="is not connected"):
        camera.getCameraImage(8, 8)


def test_naming_the_camera_imports_neither_pybullet_nor_trimesh():
    code = "import sys; from cubelet import PyBulletCamera; print({'pybullet', 'trimesh'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

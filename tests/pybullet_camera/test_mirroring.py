"""The camera shows what is in PyBullet, follows its changes, and says what it cannot read."""

import math

import numpy as np
import pytest

from cubelet import AssetError, InvalidValueError, Mesh, PyBulletCamera, Transform
from cubelet_core.assets.images import save_image
from tests.assets.mesh_samples import collada
from tests.pybullet_camera.studio import both, box, from_above, matrices, middle, overlap

RED, GREEN, BLUE = range(3)
SQUARE = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
TILT = (0.2, 0.3, 0.1, math.sqrt(0.86))


def hue(bullet, camera):
    return np.argmax(middle(from_above(bullet, camera)[0])[:3])


def bend(bullet, body):
    for joint in range(bullet.getNumJoints(body)):
        if bullet.getJointInfo(body, joint)[2] == bullet.JOINT_REVOLUTE:
            bullet.resetJointState(body, joint, 0.4 * math.sin(joint + 1))


# TinyRenderer's spheres, cylinders and capsules are coarse, and so a little smaller than the true ones.
@pytest.mark.parametrize(
    ("file", "height", "least"),
    [
        ("kuka_iiwa/model.urdf", 0.6, 0.99),
        ("kuka_iiwa/model.sdf", 0.6, 0.99),
        ("husky/husky.urdf", 0.2, 0.99),
        ("r2d2.urdf", 0, 0.95),
        ("mjcf/ant.xml", 0.7, 0.9),
        ("mjcf/humanoid_symmetric_no_ground.xml", 1, 0.9),
    ],
)
def test_a_bent_robots_links_are_where_tinyrenderer_has_them(bullet, camera, file, height, least):
    load = {"urdf": bullet.loadURDF, "sdf": bullet.loadSDF, "xml": bullet.loadMJCF}[file.split(".")[1]]
    robot = np.ravel(load(file))[-1].item()
    bend(bullet, robot)
    if file.endswith("sdf"):
        bullet.resetBasePositionAndOrientation(robot, (0, 0, 0), TILT)
    assert overlap(bullet, camera, matrices(bullet, (1.5, -1.2, 1.4), (0, 0, height))) > least


@pytest.mark.parametrize(
    ("kind", "size", "halves"),
    [
        ("BOX", {"halfExtents": (0.1, 0.2, 0.3)}, (0.1, 0.2, 0.3)),
        ("SPHERE", {"radius": 0.3}, (0.3, 0.3, 0.3)),
        ("CYLINDER", {"radius": 0.2, "length": 1}, (0.2, 0.2, 0.5)),
        ("CAPSULE", {"radius": 0.2, "length": 1}, (0.2, 0.2, 0.7)),
        ("MESH", {"fileName": "cube.obj", "meshScale": (1, 2, 3)}, (0.5, 1, 1.5)),
    ],
)
def test_a_shape_has_its_size_and_place(bullet, camera, kind, size, halves):
    shape = bullet.createVisualShape(getattr(bullet, f"GEOM_{kind}"), visualFramePosition=(1, 0, 0), **size)
    body = bullet.createMultiBody(baseVisualShapeIndex=shape, basePosition=(0, 2, 0))
    camera.sync()
    bounds = camera.app.bounds(camera.entity(body))
    assert bounds.center == pytest.approx((1, 2, 0), abs=1e-5)
    assert bounds.size / 2 == pytest.approx(halves, abs=1e-5)


def test_an_inertial_frame_does_not_move_the_picture(bullet, camera):
    frame = {"baseInertialFramePosition": (0.3, 0.2, 0.1), "baseInertialFrameOrientation": TILT}
    body = box(bullet, (0, 0.2, 0), halves=(0.6, 0.3, 0.1), baseMass=1, **frame)
    assert overlap(bullet, camera) > 0.99
    assert camera.app.world.get(camera.entity(body), Transform).position == pytest.approx(
        (0, 0.2, 0), abs=1e-6
    )


@pytest.mark.parametrize("kind", ["capsule", "cylinder"])
def test_mjcf_shapes_lie_between_their_ends(bullet, camera, tmp_path, kind):
    (tmp_path / "rods.xml").write_text(
        f"""<mujoco><worldbody><body pos="0 0 1">
        <geom type="{kind}" size="0.01" fromto="0.1 0 0 0.7 0 0"/>
        <geom type="{kind}" size="0.01" fromto="0 0.2 0.1 0 0.56 0.58"/>
        </body></worldbody></mujoco>"""
    )
    (body,) = bullet.loadMJCF(str(tmp_path / "rods.xml"))
    camera.sync()
    bounds = camera.app.bounds(camera.entity(body))
    origin = camera.app.world.get(camera.entity(body), Transform).position
    assert bounds.min - origin == pytest.approx((0, 0, 0), abs=0.011)
    assert bounds.max - origin == pytest.approx((0.7, 0.56, 0.58), abs=0.011)


def test_an_mjcf_body_whose_successor_differs_only_in_its_ends_is_replaced(bullet, camera):
    for name, longest in [("Z", 2), ("X", 0), ("Y", 1)]:
        bullet.resetSimulation()
        _, body = bullet.loadMJCF(f"mjcf/capsule_fromto{name}.xml")
        camera.sync()
        assert np.argmax(camera.app.bounds(entity := camera.entity(body)).size) == longest
        camera.sync()
        assert camera.entity(body) == entity


def test_a_urdf_visual_does_not_follow_a_collision_shape_of_its_size(bullet, camera, tmp_path):
    capsule = '<geometry><capsule radius="0.1" length="0.6"/></geometry>'
    (tmp_path / "post.urdf").write_text(
        f"""<robot name="post"><link name="post">
        <visual>{capsule}</visual><collision><origin xyz="1 0 0"/>{capsule}</collision>
        </link><link name="top"/>
        <joint name="weld" type="fixed"><parent link="post"/><child link="top"/></joint></robot>"""
    )
    body = bullet.loadURDF(str(tmp_path / "post.urdf"))
    camera.sync()
    assert camera.app.bounds(camera.entity(body)).center == pytest.approx((0, 0, 0), abs=1e-6)


def test_a_plane_is_checkered_and_has_its_normal(bullet, camera):
    level = bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_PLANE))
    (theirs, *_), (ours, *_) = both(bullet, camera, matrices(bullet, (0.3, 0.2, 3), up=(0, 1, 0)))
    assert ((theirs[..., RED] < 200) == (ours[..., RED] < 200)).mean() > 0.97
    bullet.removeBody(level)
    wall = bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_PLANE, planeNormal=(1, 0, 0)))
    camera.sync()
    assert camera.app.bounds(camera.entity(wall)).size == pytest.approx((0, 256, 256), abs=1e-6)


def test_an_objs_texture_lies_as_in_tinyrenderer(bullet, camera):
    bullet.loadURDF("sphere2.urdf")
    (theirs, _, mask), (ours, *_) = both(bullet, camera)
    dark = theirs[mask >= 0, RED] < 80
    assert 0.2 < dark.mean() < 0.8
    assert (dark == (ours[mask >= 0, RED] < 80)).mean() > 0.93


def test_collada_is_not_turned_upright(bullet, camera, tmp_path):
    pytest.importorskip("collada")
    (tmp_path / "a.dae").write_text(collada(up="Z_UP", metres=0.5))
    shape = bullet.createVisualShape(bullet.GEOM_MESH, fileName=str(tmp_path / "a.dae"))
    bullet.createMultiBody(baseVisualShapeIndex=shape)
    assert overlap(bullet, camera) > 0.98


def test_it_follows_what_is_added_moved_recoloured_hidden_and_removed(bullet, camera):
    assert middle(from_above(bullet, camera)[2]) == -1
    body = box(bullet)
    assert hue(bullet, camera) == RED
    bullet.changeVisualShape(body, -1, rgbaColor=(0, 1, 0, 0.5))
    assert hue(bullet, camera) == GREEN
    bullet.changeVisualShape(body, -1, rgbaColor=(0, 1, 0, 0))
    assert middle(from_above(bullet, camera)[2]) == -1
    bullet.changeVisualShape(body, -1, rgbaColor=(0, 0, 1, 1))
    bullet.resetBasePositionAndOrientation(body, (0, 0, 1), (0, 0, 0, 1))
    assert hue(bullet, camera) == BLUE
    assert middle(camera.frame.depth) == pytest.approx(1.5, abs=1e-4)
    entity = camera.entity(body)
    bullet.removeBody(body)
    assert middle(from_above(bullet, camera)[2]) == -1
    assert not camera.app.world.alive(entity)


def test_an_id_that_is_used_again_shows_the_new_body(bullet, camera):
    first = box(bullet)
    from_above(bullet, camera)
    bullet.resetSimulation()
    assert box(bullet, color=(0, 0, 1, 1), halves=(0.5, 0.5, 1)) == first
    assert hue(bullet, camera) == BLUE
    assert middle(camera.frame.depth) == pytest.approx(2, abs=1e-4)


def test_a_batchs_bodies_all_show(bullet, camera):
    bodies = box(bullet, halves=(0.2, 0.2, 0.2), batchPositions=[(-1, 0, 0), (0, 0, 0), (1, 0, 0)])
    assert np.unique(from_above(bullet, camera)[2]).tolist() == [-1, *bodies]


def test_links_show_as_they_are_after_the_last_step(bullet, camera):
    pole = bullet.loadURDF("cartpole.urdf", useFixedBase=True)
    bullet.setJointMotorControl2(pole, 1, bullet.VELOCITY_CONTROL, targetVelocity=60, force=1e6)
    bullet.stepSimulation()
    assert overlap(bullet, camera, matrices(bullet, (0, -2, 0.5), (0, 0, 0.5))) > 0.99


def test_taking_pictures_does_not_change_the_simulation(bullet, camera):
    def ending(is_filmed):
        bullet.resetSimulation()
        bullet.setGravity(0, 0, -10)
        ant = bullet.loadMJCF("mjcf/ant.xml")[-1]
        bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_PLANE), basePosition=(0, 0, 0.5))
        for _ in range(40):
            bullet.stepSimulation()
            if is_filmed:
                camera.sync()
        return bullet.getBasePositionAndOrientation(ant), bullet.getJointStates(ant, range(4))

    assert ending(is_filmed=True) == ending(is_filmed=False)


def test_episodes_keep_their_entities_and_warn_of_nothing(fresh):
    import pybullet_data

    fresh.setAdditionalSearchPath(pybullet_data.getDataPath())
    with PyBulletCamera(fresh) as camera:
        entities = set()
        for _ in range(3):
            fresh.resetSimulation()
            entities.add(camera.entity(fresh.loadURDF("plane.urdf")))
            from_above(fresh, camera)
        assert (len(entities), camera.warnings) == (1, [])


def test_a_loaded_texture_is_warned_of_and_can_be_given(fresh, tmp_path):
    green = np.full((2, 2, 4), (0, 255, 0, 255), np.uint8)
    save_image(tmp_path / "green.png", green)
    body = box(fresh, color=(1, 0.9, 1, 1))
    fresh.changeVisualShape(body, -1, textureUniqueId=fresh.loadTexture(str(tmp_path / "green.png")))
    with PyBulletCamera(fresh) as camera:
        from_above(fresh, camera)
        assert ["set_texture" in warning for warning in camera.warnings] == [True]
    with PyBulletCamera(fresh) as camera:
        camera.set_texture(body, -1, tmp_path / "green.png")
        assert hue(fresh, camera) == GREEN
        camera.set_texture(body, -1, np.full((1, 1, 3), (0, 0, 255), np.uint8))
        assert hue(fresh, camera) == BLUE
        camera.set_texture(body, -1, None)
        assert hue(fresh, camera) == RED
        assert camera.warnings == []


def test_a_mesh_from_arrays_is_warned_of_and_can_be_given(bullet, camera):
    triangles = [0, 1, 2, 0, 2, 3]
    shape = bullet.createVisualShape(
        bullet.GEOM_MESH, vertices=SQUARE, indices=triangles, rgbaColor=(0, 1, 0, 1)
    )
    body = bullet.createMultiBody(baseVisualShapeIndex=shape, baseOrientation=TILT)
    assert middle(from_above(bullet, camera)[2]) == -1
    assert any(f"body {body}" in warning and "made from arrays" in warning for warning in camera.warnings)
    camera.set_mesh(body, -1, Mesh(SQUARE, np.reshape(triangles, (-1, 3))))
    assert overlap(bullet, camera) > 0.99
    assert hue(bullet, camera) == GREEN


def test_heightfields_soft_bodies_and_maximal_coordinates_are_warned_of(bullet, camera):
    bullet.resetSimulation(bullet.RESET_USE_DEFORMABLE_WORLD)
    grid = {"heightfieldData": [0, 1, 0, 1], "numHeightfieldRows": 2, "numHeightfieldColumns": 2}
    bullet.createMultiBody(0, bullet.createCollisionShape(bullet.GEOM_HEIGHTFIELD, **grid))
    bullet.loadSoftBody("cloth_z_up.obj")
    cube = bullet.loadURDF("cube.urdf", useMaximalCoordinates=True)
    assert np.unique(from_above(bullet, camera)[2]).tolist() == [-1, cube]
    for words in ("a heightfield", "is soft", "useMaximalCoordinates"):
        assert sum(words in warning for warning in camera.warnings) == 1


def test_a_file_on_pybullets_search_path_needs_the_cameras_too(bullet, camera, tmp_path):
    (tmp_path / "tile.obj").write_text("".join(f"v {x} {y} {z}\n" for x, y, z in SQUARE) + "f 1 2 3 4\n")
    bullet.setAdditionalSearchPath(str(tmp_path))
    body = bullet.createMultiBody(0, -1, bullet.createVisualShape(bullet.GEOM_MESH, fileName="tile.obj"))
    assert middle(from_above(bullet, camera)[2]) == -1
    assert any("tile.obj is not found" in warning for warning in camera.warnings)
    with PyBulletCamera(bullet, search_paths=[tmp_path]) as told:
        assert middle(from_above(bullet, told)[2]) == body


def test_a_body_whose_pose_is_not_a_number_is_not_drawn(bullet, camera):
    lost, kept = box(bullet), box(bullet, (1, 0, 0))
    bullet.resetBasePositionAndOrientation(lost, (math.nan,) * 3, (math.nan,) * 4)
    assert np.unique(from_above(bullet, camera, shadow=1)[2]).tolist() == [-1, kept]


def test_bad_links_textures_and_meshes_are_refused(bullet, camera):
    body = box(bullet)
    with pytest.raises(InvalidValueError, match="has no body 7"):
        camera.entity(7)
    with pytest.raises(InvalidValueError, match="has the links -1 to -1, and not 0"):
        camera.set_mesh(body, 0, None)
    with pytest.raises(InvalidValueError, match="must be a Mesh"):
        camera.set_mesh(body, -1, SQUARE)
    with pytest.raises(InvalidValueError, match="texture: Expected"):
        camera.set_texture(body, -1, [1, 2, 3])
    with pytest.raises(AssetError, match=r"absent\.png is not found"):
        camera.set_texture(body, -1, "absent.png")

"""Fields as things to draw, and as grounds, without a physics engine."""

import itertools

import numpy as np
import pytest

from components.geometry import Geometry
from components.physics import GroundSource
from cubelet import (
    App,
    Camera,
    Fabric,
    FabricCube,
    InvalidValueError,
    Material,
    MeshRenderer,
    PhysicsError,
    SceneError,
    SdfShape,
    Transform,
)
from cubelet_core.geometry.rotations import normalized, rotate
from cubelet_core.physics.poses import Pose
from cubelet_core.physics.shapes import Box, Capsule, Sphere
from tests.voxel.sdf_solids import VOLUMES, ball, open_edges, volume

SCALE = (-3.0, 2.0, 1.5)


@pytest.fixture
def app():
    with App(size=(65, 65)) as app:
        app.world.spawn(Transform((0, 0, -4)), Camera())
        yield app


def ground_of(app, function, scale=(1, 1, 1), **options):
    entity = app.world.spawn(SdfShape(function, resolution=16, **options), name="Mine")
    app.update()
    return app.world.get(entity, GroundSource).make(scale)


def test_a_shape_is_drawn_where_its_function_says_until_it_is_removed(app):
    entity = app.world.spawn(SdfShape(ball, resolution=32))
    frame = app.render()
    assert (frame.ids[32, 32], frame.depth[32, 32]) == (entity, pytest.approx(4 - 0.8, abs=0.003))
    app.world.get(entity, SdfShape).source = lambda points: ball(points, 0.3)
    assert app.render().depth[32, 32] == pytest.approx(4 - 0.3, abs=0.005)
    app.world.remove(entity, SdfShape)
    assert app.render().depth[32, 32] == pytest.approx(4 - 0.5)  # its MeshRenderer's cube
    assert not app.world.has(entity, GroundSource)


def test_colours_come_from_the_function_and_the_material(app):
    renderer = MeshRenderer(material=Material(shader="unlit"))
    entity = app.world.spawn(SdfShape(ball, resolution=12, color=lambda p: (1, 0.4, 0)), renderer)
    assert app.render().color[32, 32, :3] == pytest.approx((255, 102, 0), abs=1)
    app.world.get(entity, SdfShape).color = None
    renderer.material.color = "#0000ff"
    assert app.render().color[32, 32, :3].tolist() == [0, 0, 255]


def test_a_fabric_shows_its_own_field_and_colours_after_saving(app, tmp_path):
    renderer = MeshRenderer(material=Material(shader="unlit"))
    app.world.spawn(Transform((-0.3, 0.3, 0)), Fabric(seed=3, color_depth=1, resolution=24), renderer)
    app.save(tmp_path / "a.json")
    with App.load(tmp_path / "a.json", size=app.size) as loaded:
        frame = loaded.render()
    cube, seen = FabricCube(seed=3), (0.3, -0.3, frame.depth[32, 32] - 4)
    assert cube.sdf(seen) == pytest.approx(0, abs=0.01)
    assert frame.color[32, 32, :3] == pytest.approx(255 * cube.color(seen, 1), abs=2)


def test_equal_fabrics_share_a_model(app):
    entities = [app.world.spawn(Fabric(seed=seed, resolution=6)) for seed in (1, 1, 2)]
    app.update()
    first, second, third = (app.world.get(entity, Geometry).model for entity in entities)
    assert first is second is not third


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (SdfShape(3), "source is a function"),
        (SdfShape(ball, color="#ff0000"), "give its MeshRenderer a material"),
        (SdfShape(ball, resolution=4, color=ball), "color gave shape"),
        (SdfShape(ball, ((1, 1, 1), (-1, -1, -1))), "bounds must span"),
        (SdfShape(ball, ((1e15, 0, 0), (1e15 + 2, 1, 1))), "bounds must be within"),
        (SdfShape(ball, resolution=2000), "past the limit"),
        (SdfShape(lambda p: np.log(p[:, 0])), "is nan at"),
    ],
)
def test_a_faulty_shape_is_reported_by_name_and_others_are_served(app, shape, cause):
    app.world.spawn(shape, name="Mine")
    other = app.world.spawn(SdfShape(ball, resolution=8))
    with pytest.raises(SceneError, match=f"Mine.*{cause}"):
        app.update()
    assert app.bounds(other).size == pytest.approx([1.6] * 3, abs=0.1)


def test_a_fabric_refuses_values_out_of_range(app):
    with pytest.raises(InvalidValueError, match="root_magnitude"):
        app.world.spawn(Fabric(root_magnitude=1.5))


def test_an_empty_field_warns(app):
    entity = app.world.spawn(SdfShape(lambda points: ball(points) + 1, resolution=8))
    assert entity not in app.render().ids
    assert "nowhere negative" in app.warnings[0]


def test_the_patches_of_a_mirrored_and_stretched_field_close_around_it(app):
    ground = ground_of(app, ball, SCALE)
    counts = np.ceil(ground.bounds.size / ground.region_size).astype(int)
    patches = [patch for region in itertools.product(*map(range, counts)) if (patch := ground.patch(region))]
    corners = np.unique(np.concatenate([patch.points[patch.faces] for patch in patches]), axis=0)
    gaps = np.abs(ball(corners / SCALE))
    assert gaps.max() < 0.001
    corners = corners[gaps.max(axis=1) < 1e-7]  # leaves out the fans that lie on other triangles
    assert len(patches) > 8
    assert not open_edges(corners)
    assert volume(corners) == pytest.approx(9 * VOLUMES[ball], rel=0.002)


def test_a_ground_follows_the_pivot_and_the_scale(app):
    entity = app.world.spawn(SdfShape(ball, resolution=32), MeshRenderer(origin_mode="bbox_bottom_center"))
    app.update()
    ground = app.world.get(entity, GroundSource).make(SCALE)
    assert ground.contains(np.array([(0, 0.02, 0), (0, -0.02, 0), (2.3, 1.6, 0)])).tolist() == [1, 0, 1]
    distance, normal = ground.cast_ray((1.2, 9, 0), (0, -1, 0), 20)
    height = np.sqrt(0.8**2 - 0.4**2)
    assert distance == pytest.approx(9 - 2 * (0.8 + height), abs=0.005)
    assert normal == pytest.approx(normalized((0.4 / 3, height / 2, 0)), abs=1e-4)
    assert ground.cast_ray((1.2, 9, 0), (0, -1, 0), 5) is None
    assert ground.cast_ray((0, 1, 0), (0, 1, 0), 20) is None


@pytest.mark.parametrize("shape", [Sphere(0.3), Capsule(0.1, 0.5), Box((0.6, 0.05, 0.3)), Box((2, 2, 2))])
def test_overlaps_with_a_ball_are_those_that_arithmetic_gives(app, shape):
    ground, rng, answers = ground_of(app, ball), np.random.default_rng(4), []
    for _ in range(40):
        middle = normalized(rng.normal(size=3)) * rng.uniform(0.5, 0.9 + shape.bounding_radius)
        pose = Pose(tuple(middle), tuple(normalized(rng.normal(size=4))))
        center = rotate(np.multiply(pose.rotation, (-1, -1, -1, 1)), -middle)
        beyond = (np.abs(center) - getattr(shape, "half_extents", 0)).clip(0)
        gap = (ball(beyond, 0) if isinstance(shape, Box) else shape.distance(center)) - 0.8
        if abs(gap) > 0.003:
            answers.append(ground.overlaps(shape, pose))
            assert answers[-1] == (gap < 0)
    assert set(answers) == {True, False}


def test_a_wide_box_just_over_a_flat_field_does_not_overlap_it(app):
    ground = ground_of(app, lambda p: p[:, 1], bounds=((-50, -9, -50), (50, 9, 50)))
    answers = [ground.overlaps(Box((20, 1, 20)), Pose((0, height, 0))) for height in (1.002, 0.998)]
    assert answers == [False, True]


def test_a_function_that_fails_later_names_its_entity(app):
    radius = [0.8]
    ground = ground_of(app, lambda points: ball(points, radius[0]))
    radius[0] = np.nan
    with pytest.raises(PhysicsError, match=r"Mine.*is nan at"):
        ground.patch((0, 0, 0))

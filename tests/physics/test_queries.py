import numpy as np
import pytest

from components.physics import Collider
from components.transform import Transform
from cubelet_core.geometry.rotations import normalized
from tests.physics.lab import square

DOWN = (0, -1, 0)


def test_an_empty_world_has_nothing_to_hit(lab):
    assert lab.physics.raycast((0, 0, 0), DOWN) is None
    assert lab.physics.overlap_sphere((0, 0, 0), 1) == []
    assert lab.physics.raycast_batch(np.empty((0, 3)), DOWN).points.shape == (0, 3)


@pytest.mark.parametrize("length", [10, 1000, np.inf])
def test_rays_agree_with_arithmetic(lab, length):
    ball = lab.ball((0, 0, 5), 1)
    directions = normalized(np.random.default_rng(1).normal((0, 0, 1), (0.15, 0.15, 0), (300, 3)))
    gap = 1 - 25 * (1 - directions[:, 2] ** 2)
    directions, gap = directions[np.abs(gap) > 0.1], gap[np.abs(gap) > 0.1]  # leave out those that graze
    hits, inside = lab.physics.raycast_batch((0, 0, 0), 3 * directions, length), gap > 0
    distances = 5 * directions[inside, 2] - np.sqrt(gap[inside])
    points = directions[inside] * distances[:, None]
    assert hits.entities.tolist() == np.where(inside, ball, -1).tolist()
    assert hits.distances[inside] == pytest.approx(distances, abs=0.005)
    assert hits.points[inside] == pytest.approx(points, abs=0.005)
    assert hits.normals[inside] == pytest.approx(points - (0, 0, 5), abs=0.01)
    assert np.isinf(hits.distances[~inside]).all()
    assert np.isnan(hits.points[~inside]).all()


def test_a_batch_can_be_larger_than_an_engine_takes_at_once(lab):
    floor = lab.floor()
    heights = np.linspace(1, 9, 17_000)
    hits = lab.physics.raycast_batch(heights[:, None] * (0.3, 1, 0.2), DOWN)
    assert (hits.entities == floor).all()
    assert np.abs(hits.distances - heights).max() < 2e-3


def test_a_ray_has_a_length_and_layers_and_passes_triggers(lab):
    floor, roof = lab.floor(mask=()), lab.block((0, 3, 0), layer=14)
    lab.block((0, 5, 0), is_trigger=True)
    assert lab.physics.raycast((0, 9, 0), DOWN).entity == roof
    assert lab.physics.raycast((0, 9, 0), DOWN, layers=[0]).entity == floor
    assert lab.physics.raycast((0, 9, 0), DOWN, layers=[]) is None
    assert lab.physics.raycast((0, 9, 0), DOWN, 5.4) is None


@pytest.mark.parametrize("kind", ["box", "sphere", "capsule", "cylinder"])
def test_a_ray_leaves_what_it_starts_in(lab, kind):
    floor = lab.floor()
    lab.block((0, 3, 0), collider_type=kind)
    hit = lab.physics.raycast((0.1, 3.1, 0), DOWN)
    assert (hit.entity, hit.distance) == (floor, pytest.approx(3.1, abs=1e-3))


def test_a_ray_can_ignore_a_whole_body(lab):
    floor, player = lab.floor(), lab.box((0, 4, 0))
    hat = lab.block((0, 1, 0), parent=player, collider_type="sphere")
    assert lab.physics.raycast((0.1, 9, 0), DOWN).entity == hat
    hit = lab.physics.raycast((0.1, 9, 0), DOWN, ignore=player)
    assert (hit.entity, hit.distance) == (floor, pytest.approx(9, abs=2e-3))
    assert lab.physics.raycast((0.1, 9, 0), DOWN, 8, ignore=hat) is None


@pytest.mark.parametrize("side", [1, -1])
def test_a_mesh_is_hit_from_both_sides(lab, side):
    lab.spawn(square(), Collider("mesh"))
    assert lab.physics.raycast((0.1, 0.2, side), (0, 0, -side)).normal == pytest.approx((0, 0, side))


@pytest.mark.parametrize("kind", ["fixed", "kinematic", "dynamic"])
def test_queries_see_changes_that_have_not_been_stepped(lab, kind):
    box = lab.box((0, 0, 0), body_type=kind)
    assert lab.physics.overlap_sphere((0, 0, 0), 0.1) == [box]
    lab.step()
    lab.transform(box).position = (9, 0, 0)
    assert lab.physics.overlap_sphere((0, 0, 0), 0.1) == []
    assert lab.physics.raycast((9, 9, 0), DOWN).entity == box
    lab.world.despawn(box)
    assert lab.physics.raycast((9, 9, 0), DOWN) is None


def test_overlaps_go_by_shape_not_by_bounding_box(lab):
    ball, cube = lab.ball((0, 0, 0), 1), lab.block((4, 0, 0), layer=2)
    sheet = lab.spawn(Transform((0, 0, 3)), square(), Collider("mesh"))
    assert lab.physics.overlap_sphere((0.9, 0.9, 0.9), 0.5) == []
    assert lab.physics.overlap_sphere((0.9, 0.9, 0.9), 0.6) == [ball]
    assert lab.physics.overlap_sphere((0, 0, 0), 20) == [ball, cube, sheet]
    assert lab.physics.overlap_box((2, 0, 0), (4, 0.1, 0.1)) == [ball, cube]
    assert lab.physics.overlap_box((2, 0, 0), (4, 0.1, 0.1), layers=(2,)) == [cube]
    assert lab.physics.overlap_box((2, 0, 0), (4, 0.1, 0.1), (0, 0, 60)) == []
    assert lab.physics.overlap_capsule((4, 2, 0), 0.2, 3.1) == [cube]
    assert lab.physics.overlap_capsule((4, 2, 0), 0.2, 2.9) == []
    assert lab.physics.overlap_capsule((0, 0, 2), 0.2, 2.1, (90, 0, 0)) == [ball, sheet]


def test_a_system_of_an_early_phase_may_ask(lab):
    floor, seen = lab.floor(), []
    lab.schedule.add(lambda world, dt: seen.append(lab.physics.raycast((0, 1, 0), DOWN).entity), "bounds")
    lab.step()
    assert set(seen) == {floor}

"""Our own shape tests and region spans, against sampling."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cubelet_core.geometry.rotations import quat_from_euler, rotate
from cubelet_core.physics.overlaps import cut_boxes
from cubelet_core.physics.poses import Pose
from cubelet_core.physics.shapes import Box, Capsule, Sphere
from cubelet_core.physics.voxels import VoxelGround
from systems.regions import live_regions
from tests.physics.lab import DT, Lab
from tests.physics.voxel_lab import block, from_marks, ground

seeds = st.integers(0, 2**32 - 1)


@settings(max_examples=30)
@given(seeds, st.sampled_from([Sphere(0.7), Capsule(0.3, 0.9), Box((0.2, 0.5, 0.9))]), st.booleans())
def test_a_shape_cuts_the_boxes_that_hold_a_point_of_it(seed, shape, upright):
    chance = np.random.default_rng(seed)
    pose = Pose(
        tuple(chance.normal(size=3)), tuple(quat_from_euler(chance.uniform(0, 360, 3) * (not upright)))
    )
    lows = chance.uniform(-1.3, 0.9, (30, 3)) + pose.position
    highs = lows + chance.uniform(0.1, 0.5, (30, 3))
    shares = np.indices((11, 11, 11)).reshape(3, -1).T / 10
    points = lows[:, None] + shares * (highs - lows)[:, None]
    local = np.abs(rotate(np.multiply(pose.rotation, (-1, -1, -1, 1)), points - pose.position))
    if isinstance(shape, Box):
        gaps = (local - shape.half_extents).max(axis=2)
    else:
        gaps = (
            np.linalg.norm((local - (0, getattr(shape, "half_length", 0), 0)).clip(0), axis=2) - shape.radius
        )
    cut, least = cut_boxes(shape, pose, lows, highs), gaps.min(axis=1)
    assert cut[least < 0].all()
    assert not cut[least > 0.044].any()  # half the diagonal between two samples


@settings(max_examples=15)
@given(seeds)
def test_a_body_has_every_region_that_it_sweeps(seed):
    chance, lab = np.random.default_rng(seed), Lab("rapier")
    lab.weightless()
    turn, scale = quat_from_euler(chance.uniform(0, 360, 3)), chance.uniform(0.7, 1.5, 3)
    ground(lab, block(64, 4, 64), position=(0, 0, 0), rotation=turn, scale=scale)
    size, own_turn = chance.uniform(0.1, 1.5, 3), quat_from_euler(chance.uniform(0, 360, 3))
    start = rotate(turn, scale * (3.2, 0.4, 3.2) + (0, 1.4, 0))
    velocity = rotate(turn, chance.uniform((-100, -200, -100), (100, -110, 100)))
    lab.box(start, size, own_turn, velocity=tuple(velocity))
    lab.step()
    swept = start + rotate(own_turn, chance.uniform(-0.5, 0.5, (500, 3)) * size)
    swept += chance.random((500, 1)) * velocity * DT
    back = turn * (-1, -1, -1, 1)
    cells = rotate(back, swept) / scale / 0.1
    met = cells[((cells > 0) & (cells < (64, 4, 64))).all(axis=1)] // 8
    live = np.rint(rotate(back, live_regions(lab.world)[:, 0]) / scale / 0.8)
    assert len(met)
    assert {*map(tuple, met.tolist())} <= {*map(tuple, live.tolist())}
    lab.physics.close()


@settings(max_examples=10)
@given(seeds)
def test_short_and_long_rays_agree_with_the_octree(seed):
    chance = np.random.default_rng(seed)
    box = from_marks(chance.random((70, 40, 20)) < 0.1)
    solid = VoxelGround(box, (0.5, 0.5, 0.5), (1, 2, 3))
    for reach in (3, 3, 10, 1000) * 8:
        start, heading = chance.uniform(-2, (72, 42, 22)), chance.normal(size=3)
        heading[chance.integers(3)] *= chance.integers(2)
        heading /= np.linalg.norm(heading)
        expected = box.raycast(start, heading, 2 * reach)
        hit = solid.cast_ray(tuple(start / 2 + np.array([1, 2, 3])), tuple(heading), reach)
        if expected and any(expected.normal):
            assert (hit[0], *hit[1]) == pytest.approx((expected.distance / 2, *expected.normal))
        else:
            assert hit is None

"""Bodies on voxel ground, which the engine gets a few regions at a time."""

from itertools import product

import numpy as np
import pytest

from components.physics import Collider, ColliderSize, RigidBody
from components.transform import Transform
from components.voxels import CubeObject
from cubelet_core.geometry.rotations import matrix_from_quat, quat_from_euler, rotate, transform_points
from cubelet_core.voxel.box import CubeBox
from systems.physics import ContactBegan, ContactEnded
from systems.physics.simulation import Simulation
from systems.regions import live_regions
from systems.regions.broad_phase import BroadPhase
from tests.physics.lab import G, Lab, surface
from tests.physics.voxel_lab import GREY, block, edit, faces, field, from_marks, ground, model


def spawn(lab, kind, position, **body):
    """Something 0.4 m across."""
    if kind == "ball":
        return lab.ball(position, 0.2, **body)
    if kind == "box":
        return lab.box(position, (0.4, 0.4, 0.4), **body)
    return model(lab, block(4, 4, 4).fill_box((1, 1, 0), (3, 3, 4), None), position, **body)


each_kind = pytest.mark.parametrize("kind", ["ball", "box", "voxels"])


@each_kind
@pytest.mark.parametrize("heading", [(0, -1, 0), (1, 0, 0), (0.8, -0.6, 0)])
def test_a_body_at_50_m_s_does_not_tunnel(lab, kind, heading):
    """Floor and wall are one cell thick."""
    lab.weightless()
    thin = field(128, 128, 1).fill_box((100, 0, 0), (101, 128, 128), GREY)
    ground(lab, thin, position=(0, -0.1, 0))
    bodies = [
        spawn(lab, kind, (2 + 0.17 * n, 4 + 0.13 * n, 2 + 2 * n), velocity=tuple(50 * np.array(heading)))
        for n in range(5)
    ]
    for _ in range(16):
        lab.step()
        places = np.array([lab.position(body) for body in bodies])
        assert (places[:, 1] > 0).all()
        assert (places[:, 0] < 10).all()
    assert not lab.warnings


@pytest.mark.parametrize("kind", ["box", "voxels"])
@pytest.mark.parametrize("speed", [0.5, 2, 8])
def test_a_box_slides_across_seams_without_a_hop_or_a_stop(lab, kind, speed):
    ground(lab, field(256))
    start = 6.4 - min(1.5 * speed, 5.9)
    body = spawn(lab, kind, (start + 0.013, 0.2, start / 3 + 4.2), material=surface(0))
    lab.step(20)
    lab.physics.set_velocity(body, (speed, 0, speed / 3))
    heights = lab.trace(body, 150)[:, 1]
    assert np.abs(heights - 0.2).max() < 0.005
    assert lab.physics.velocity(body) == pytest.approx((speed, 0, speed / 3), abs=0.02 * speed)


@pytest.mark.parametrize("speed", [0.5, 2, 5])
def test_a_ball_rolls_across_seams_without_a_hop_or_a_stop(lab, speed):
    ground(lab, field(256))
    start = 6.4 - min(1.5 * speed, 5.9)
    ball = lab.ball((start + 0.013, 0.25, start / 3 + 4.2), 0.25)
    lab.step(20)
    lab.physics.set_velocity(ball, (speed, 0, speed / 3), (speed / 0.75, 0, -speed / 0.25))
    heights = lab.trace(ball, 150)[:, 1]
    # A fast ball sinks a little into any floor on Rapier.
    assert 0.245 < heights.min() <= heights.max() < 0.252
    assert lab.physics.velocity(ball)[::2] == pytest.approx((speed, speed / 3), abs=0.02 * speed)


@pytest.mark.parametrize("heading", [(-1, 0, 0), (0, 0, 1)])
def test_a_box_that_overhangs_a_ledge_slides_inwards_or_along_it(lab, heading):
    ledge = field().fill_box((0, 8, 0), (29, 12, 64), GREY).fill_box((0, 8, 0), (20, 14, 3), GREY)
    ground(lab, ledge.fill_box((29, 8, 18), (33, 10, 21), GREY))
    box = lab.box((2.8, 0.6, 1), (0.8, 0.4, 0.8), material=surface(0))
    lab.step(20)
    lab.physics.set_velocity(box, heading)
    assert lab.trace(box, 120)[-1] == pytest.approx((2.8, 0.6, 1) + 2 * np.array(heading), abs=0.02)


def test_a_ball_rolls_down_stairs(lab):
    x, y, _ = np.indices((64, 32, 16))
    ground(lab, from_marks(y < np.maximum(24 - x // 2, 8)))
    ball = lab.ball((0.45, 1.8, 0.8), 0.3)
    path = lab.trace(ball, 200)
    assert path[path[:, 0] > 4][0, 1] == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize("past_the_edge", [0.15, 0.24, 0.28])
def test_a_fast_ball_that_clips_an_edge_goes_on(lab, past_the_edge):
    ground(lab, field().fill_box((0, 8, 0), (30, 28, 64), GREY))
    ball = lab.ball((3 + past_the_edge, 3.03, 3), 0.3, velocity=(0, -10, 0))
    path = lab.trace(ball, 15)
    assert path[-1, 0] > 3.3
    assert (np.linalg.norm(np.diff(path, axis=0), axis=1) < 0.005).sum() <= 1


def test_friction_and_bounce_are_the_colliders(lab):
    ground(lab, field(), material=surface(0.4, 0.8))
    box = lab.box((1, 0.2, 1), (0.4, 0.4, 0.4), material=surface(0.4), velocity=(3, 0, 0))
    ball = lab.ball((4.4, 2.2, 4.4), 0.2, material=surface(0.4, 0.8))
    heights = lab.trace(ball, 90)[:, 1]
    assert lab.position(box)[0] - 1 == pytest.approx(9 / (2 * 0.4 * G), rel=0.06)
    assert heights[45:].max() - 0.2 == pytest.approx(2 * 0.8**2, rel=0.15)


@each_kind
def test_a_sleeping_body_keeps_its_support_and_falls_when_that_is_dug_away(lab, kind):
    terrain = ground(lab, field())
    body, far = spawn(lab, kind, (3.2, 0.2, 3.2)), spawn(lab, kind, (1, 0.2, 1))
    lab.step(200)
    assert lab.trace(body, 5).std(axis=0).max() < 1e-12
    lab.physics.apply_impulse(far, (0, -3 * lab.physics.mass(far), 0))
    assert lab.trace(far, 30)[-1, 1] == pytest.approx(0.2, abs=0.005)
    edit(lab, terrain, (28, 3, 28), (36, 8, 36))
    lab.step(60)
    assert lab.position(body) == pytest.approx((3.2, -0.3, 3.2), abs=0.02)
    assert lab.height(far) == pytest.approx(0.2, abs=0.005)


def test_a_patch_that_was_kept_does_not_outlive_an_edit(lab):
    terrain = ground(lab, field())
    first = lab.ball((3.2, 0.2, 3.2), 0.2)
    lab.step(5)
    lab.world.despawn(first)
    lab.step(40)
    edit(lab, terrain, (28, 8, 28), (36, 10, 36), GREY)
    second = lab.ball((3.2, 0.6, 3.2), 0.2)
    assert lab.trace(second, 60)[-1, 1] == pytest.approx(0.4, abs=0.005)


def test_patches_are_only_near_bodies_are_shared_and_are_dropped(lab):
    ground(lab, field(512))
    lab.step()
    assert faces(lab) == 0
    balls = [lab.ball((20.3, 0.1, 30), 0.1)]
    lab.step()
    alone = faces(lab)
    [corners] = live_regions(lab.world)
    assert corners[[0, 7]] == pytest.approx(np.array([(20, -0.8, 29.6), (20.8, 0, 30.4)]))
    balls.append(lab.ball((20.55, 0.1, 30), 0.1))
    lab.step()
    assert faces(lab) == alone > 0
    lab.world.despawn(balls.pop())
    lab.step(40)
    assert faces(lab) == alone
    lab.world.despawn(balls.pop())
    lab.step(40)
    assert faces(lab) == len(live_regions(lab.world)) == 0


@pytest.mark.parametrize("scale", [1, (2, 0.5, 1.5), (-1, 2, 1), (1, -1, 1)])
def test_a_ground_may_be_turned_scaled_and_mirrored(lab, scale):
    """The model is a platform on a floor, and gravity points at it."""
    turn, position = quat_from_euler((25, 40, -15)), np.array([5, 6, 7])
    ground(lab, field().fill_box((8, 8, 8), (24, 12, 24), GREY), 0.1, position, turn, scale)
    up = rotate(turn, np.sign(np.multiply(scale, (0, 1, 0))))
    lab.settings.gravity = tuple(-G * up)
    top = position + rotate(turn, np.multiply(scale, (1.53, 1.2, 1.47)))
    hit = lab.physics.raycast(top + 2 * up, -up)
    assert (hit.distance, *hit.normal) == pytest.approx((2, *up))
    ball = lab.ball(top + up, 0.2)
    assert lab.trace(ball, 60)[-1] == pytest.approx(top + 0.2 * up, abs=0.01)


def test_a_ground_may_be_a_child_collider_with_an_offset(lab):
    base = lab.spawn(Transform((0, 1, 0), (0, 90, 0)), RigidBody("fixed"))
    voxels = CubeObject(box=block(20, 4, 20))
    lab.spawn(Transform((0, 0, 5), (0, 0, 180)), voxels, Collider(center=(0, -0.5, 0)), parent=base)
    ball = lab.ball((5, 2.5, 0), 0.2)
    assert lab.trace(ball, 60)[-1, 1] == pytest.approx(1.9, abs=0.005)


@pytest.mark.parametrize("change", ["despawn", "disable", "move", "mask", "make dynamic"])
def test_a_sleeping_body_falls_when_its_ground_goes(lab, change):
    terrain = ground(lab, field())
    ball = lab.ball((3, 0.2, 3), 0.2)
    lab.step(150)
    collider = lab.world.get(terrain, Collider)
    {
        "despawn": lambda: lab.world.despawn(terrain),
        "disable": lambda: setattr(collider, "enabled", False),
        "move": lambda: setattr(lab.transform(terrain), "position", (0, -2.8, 0)),
        "mask": lambda: setattr(collider, "mask", (1,)),
        "make dynamic": lambda: lab.world.add(terrain, RigidBody()),
    }[change]()
    lab.step(60)
    assert lab.height(ball) == pytest.approx(-1.8, abs=0.005) if change == "move" else lab.height(ball) < -4


def test_a_ground_that_comes_later_holds_a_body_that_slept(lab):
    lab.weightless()
    ball = lab.ball((3, 0.21, 3), 0.2)
    lab.step(150)
    ground(lab, field())
    lab.step(150)
    lab.physics.set_velocity(ball, (0, -20, 0))
    assert lab.trace(ball, 10)[:, 1].min() > 0.1


def test_a_strong_push_does_not_outrun_the_patches(lab):
    lab.weightless()
    ground(lab, field(floor=1), position=(0, -0.1, 0))
    ball = lab.ball((3, 1.5, 3), 0.2, mass=1)
    lab.step(150)
    lab.physics.apply_force(ball, (0, -20_000, 0))
    assert lab.trace(ball, 5)[:, 1].min() > 0


@each_kind
@pytest.mark.parametrize("depth", [0.1, 5])
def test_a_body_that_starts_buried_comes_out_and_is_reported(lab, kind, depth):
    ground(lab, field(64, 128, 80), position=(0, -8, 0))
    body = spawn(lab, kind, (3, -depth, 3))
    assert lab.trace(body, 30)[-1] == pytest.approx((3, 0.2, 3), abs=0.01)
    [warning] = lab.warnings
    assert "buried in 'Ground'" in warning


def test_a_body_that_is_built_over_comes_out(lab):
    terrain = ground(lab, field())
    ball = lab.ball((3, 0.2, 3), 0.2)
    lab.step(150)
    edit(lab, terrain, (20, 8, 20), (40, 28, 40), GREY)
    assert lab.trace(ball, 30)[-1] == pytest.approx((3, 2.2, 3), abs=0.01)


def test_a_body_in_a_cave_stays_there(lab):
    ground(lab, field(floor=32).fill_box((20, 8, 20), (40, 16, 40), None))
    ball = lab.ball((3, 0.4, 3), 0.2)
    assert lab.trace(ball, 60)[-1] == pytest.approx((3, 0.2, 3), abs=0.01)
    assert not lab.warnings


def test_a_contact_with_the_ground_lasts_from_patch_to_patch(lab):
    terrain = ground(lab, field())
    events = lab.listen(ContactBegan, ContactEnded)
    ball = lab.ball((0.5, 0.2, 3), 0.2, velocity=(2, 0, 0))
    lab.step(60)
    edit(lab, terrain, (0, 30, 0), (1, 31, 1), GREY)
    lab.step(60)
    [began] = events
    assert (began.a, began.b, *began.normal) == pytest.approx((terrain, ball, 0, 1, 0), abs=0.01)
    lab.physics.set_velocity(ball, (0, 5, 0))
    lab.step(10)
    assert events[1:] == [ContactEnded(terrain, ball)]


@pytest.mark.parametrize("patched", [False, True])
def test_queries_see_the_whole_ground(lab, patched):
    terrain, physics = ground(lab, field(512), layer=2), lab.physics
    if patched:
        lab.ball((30.3, 0.1, 30.3), 0.1)
        lab.step(5)
    hit = physics.raycast((27, 4, 30), (3, -4, 0))
    assert (hit.entity, hit.distance, *hit.point, *hit.normal) == pytest.approx(
        (terrain, 5, 30, 0, 30, 0, 1, 0)
    )
    assert physics.raycast((27, 4, 30), (3, -4, 0), 4.9) is None
    assert physics.raycast((30, 4, 30), (0, -1, 0), layers=[0]) is None
    assert physics.raycast((30, 4, 30), (0, -1, 0), ignore=terrain) is None
    assert physics.raycast((30, -0.4, 30), (0, 1, 0)) is None
    assert physics.overlap_sphere((30, 0.09, 30), 0.1) == [terrain]
    assert physics.overlap_sphere((30, 0.11, 30), 0.1) == []
    assert physics.overlap_sphere((30, -0.4, 30), 0.1) == [terrain]
    assert physics.overlap_sphere((30, -0.4, 30), 0.1, layers=[0]) == []
    assert physics.overlap_box((30, 0.13, 30), (0.2, 0.2, 0.2), (0, 0, 45)) == [terrain]
    assert physics.overlap_capsule((30, 0.13, 30), 0.1, 0.3, (0, 0, 90)) == []
    assert terrain in physics.overlap_sphere((0, 0, 0), 1e5)
    edit(lab, terrain, (299, 5, 299), (301, 8, 301))
    assert physics.raycast((30, 4, 30), (0, -1, 0)).distance == pytest.approx(4.3)


def test_the_nearest_of_many_grounds_and_bodies_is_hit(lab):
    posts = [model(lab, block(4, 4, 4), (2 * n, 0, 0), body_type="fixed") for n in range(8)]
    crate = lab.block((5, 0, 0))
    hits = lab.physics.raycast_batch([(x, 0, 0) for x in (-1, 2.5, 4.3, 13, 15)], (1, 0, 0))
    assert hits.entities.tolist() == [posts[0], posts[2], crate, posts[7], -1]
    assert lab.physics.overlap_sphere((5, 0, 0), 0.9) == [posts[2], posts[3], crate]
    ball = lab.ball((12, 1, 0), 0.1)
    assert lab.trace(ball, 60)[-1, 1] == pytest.approx(0.3, abs=0.005)


def test_a_large_body_asks_only_for_the_surface_and_follows_edits(lab):
    terrain = ground(lab, field(128, 128))
    box = lab.box((6.4, 3, 6.4), (6, 6, 6))
    lab.step(150)
    assert lab.height(box) == pytest.approx(3, abs=0.005)
    edit(lab, terrain, (95, 8, 0), (96, 64, 128), GREY)
    lab.physics.set_velocity(box, (4, 0, 0))
    assert lab.trace(box, 30)[:, 0].max() < 6.6


def test_a_body_that_spans_too_many_regions_is_reported(lab):
    ground(lab, field(1024, 1024, 32))
    lab.ball((1, 100, 1), 0.2, velocity=(6000, -6000, 6000))
    lab.step(2)
    assert "too large or too fast" in lab.warnings[0]


def test_the_same_run_gives_the_same_bits(engine):
    def run():
        lab = Lab(engine)
        ground(
            lab,
            from_marks(np.indices((32, 16, 32))[1] < np.random.default_rng(0).integers(6, 9, (32, 1, 32))),
        )
        bodies = [spawn(lab, "voxels", (1 + 0.1 * n, 0.5 + 0.5 * n, 1.5)) for n in range(4)]
        lab.step(60)
        lab.physics.close()
        return [lab.position(body).tolist() for body in bodies]

    assert run() == run()


def test_patches_survive_the_rebuilding_of_pybullets_world(lab):
    """Each new size of box costs it memory, and these come to more than it puts up with."""
    ground(lab, field())
    ball = lab.ball((3, 0.2, 3), 0.2, can_sleep=False)
    lab.step()
    for size in np.linspace(0.1, 0.2, 1200):
        lab.physics.overlap_box((3, 0.45, 3), (size, 0.2, 0.2))
    assert lab.trace(ball, 30)[:, 1] == pytest.approx(0.2, abs=0.005)


def test_a_body_gets_the_regions_that_its_swept_and_padded_corners_span(lab):
    """The ground is a solid of 8 x 8 x 8 regions, so a span is plain from the corners' lows and highs."""
    lab.weightless()
    turn, chance = quat_from_euler((20, 35, -10)), np.random.default_rng(0)
    solid = CubeBox.empty((64,) * 3).fill_box((0, 0, 0), (64,) * 3, GREY)
    voxels = CubeObject(box=solid, voxel_size=0.125, origin_mode="raw")
    tag = lab.spawn(Transform((3, 1, -2), turn), voxels, Collider())
    lab.physics.sync()
    bodies, phase, expected, matrices = lab.world.resource(Simulation).bodies, BroadPhase(), {}, []
    motions = chance.normal(0, 1, (60, 2, 3)) * chance.uniform(0, 1.5, (60, 2, 1))
    for travel, spin in motions:
        size, center = chance.uniform(0.2, 1.5, 3), chance.normal(0, 0.3, 3)
        place = Transform(chance.uniform(-3, 11, 3), chance.uniform(0, 360, 3), size)
        entity = lab.spawn(place, Collider(size=ColliderSize(), center=tuple(center)), RigidBody())
        lab.physics.sync()
        phase.measure(record := bodies.by_entity[entity])
        matrices.append(place.world_from_local.copy())
        corners = transform_points(matrices[-1], np.array([*product((-0.5, 0.5), repeat=3)]) + center)
        axes = matrix_from_quat(turn)
        corners, travel = (corners - (3, 1, -2)) @ axes, travel @ axes
        pad = 0.04 + min(np.linalg.norm(spin), 2) * np.linalg.norm(size) / 2
        rebound = min(np.linalg.norm(travel), 1)
        low = corners.min(axis=0) + np.minimum(travel, -rebound) - pad
        high = corners.max(axis=0) + np.maximum(travel, rebound) + pad
        if (low <= 8).all() and (high >= 0).all():
            expected[record.handle] = {tag: tuple(np.floor([*low, *high]).clip(0, 7).tolist())}
    handles = phase.measured(set(bodies.by_handle))
    assert phase.spans(handles, np.array(matrices), motions, bodies.grounds.grids()) == expected
    assert 15 < len(expected) < 55

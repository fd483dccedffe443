"""Flat ground is as flat as one box, whatever it is made of."""

import math
from itertools import product

import numpy as np
import pytest

from components.geometry import Geometry
from components.physics import Collider, ColliderSize, Joint, RigidBody
from components.transform import Transform
from components.voxels import CubeObject
from cubelet_core.browser import IN_BROWSER
from cubelet_core.geometry.rotations import quat_from_euler, quat_multiply
from cubelet_core.voxel.box import CubeBox
from systems.physics import ContactBegan, ContactEnded
from tests.physics.lab import G, cuboid, geometry, landscape, square, surface

PLACES = list(product(range(-7, 8, 2), repeat=2))  # of tiles of 2 m
# The collider, whether it lies on its side, and whether it rolls.
BODIES = [
    ("box", False, False),
    ("convex", False, False),
    ("cylinder", False, False),
    ("capsule", True, False),
    ("sphere", False, True),
    ("capsule", True, True),
    ("cylinder", True, True),
]


def boxes(lab, places=PLACES):
    return [lab.block((x, -0.5, z), (2, 1, 2)) for x, z in places]


def mixed_boxes(lab):
    for index, (x, z) in enumerate(PLACES):
        depth = (0.2, 1, 0.5)[index % 3]
        lab.block((x, -depth / 2, z), (2, depth, 2), physics_material=surface(0.5 + index % 5 / 10))


def turned_boxes(lab):
    """They are one body, and the floor has a hole at a corner."""
    floor = lab.spawn(Transform((16, 0, 16), (0, 25, 0)), RigidBody("fixed"))
    shift = np.array([16 * (math.sin(math.radians(25)) - math.cos(math.radians(25))), -21.26])
    for x, z in np.add(PLACES[1:], shift):
        lab.block((x, -0.5, z), (2, 1, 2), parent=floor)


def models(kind):
    def lay(lab):
        model = cuboid((-1, -0.3, -1), (1, 0, 1)).model
        for index, (x, z) in enumerate(PLACES):
            lab.spawn(Transform((x, 0, z), (0, 90 * index, 0)), Geometry(model), Collider(kind))

    return lay


def planes(lab):
    for x, z in PLACES:
        lab.spawn(Transform((x, 0, z), (-90, 0, 0), (2, 2, 2)), square(), Collider("mesh"))


def terrain(lab):
    lab.spawn(Transform(), landscape(lambda x, z: 0 * x, side=16), Collider("mesh"))


def plain(lab):
    """A hill at its rim keeps it from having one flat top."""
    hill = landscape(lambda x, z: np.maximum(2 - np.hypot(x - 8, z + 8), 0), side=16, cells=16)
    lab.spawn(Transform(), hill, Collider("mesh"))


def voxels(lab):
    box = CubeBox.empty((128, 8, 128)).fill_box((0, 0, 0), (128, 8, 128), "#808080")
    lab.spawn(Transform((0, -0.5, 0)), CubeObject(box=box, voxel_size=1 / 8), Collider())


def fine_voxels(lab):
    """Grooves in its underside give every region edges."""
    box = CubeBox.empty((320, 4, 320)).fill_box((0, 0, 0), (320, 4, 320), "#808080")
    for x in range(5, 320, 16):
        box = box.fill_box((x, 0, 0), (x + 2, 2, 320), None)
    lab.spawn(Transform((0, -0.1, 0)), CubeObject(box=box, voxel_size=0.05), Collider())


FLOORS = {
    "boxes": boxes,
    "mixed": mixed_boxes,
    "turned": turned_boxes,
    "meshes": models("mesh"),
    "hulls": models("convex"),
    "planes": planes,
    "terrain": terrain,
    "plain": plain,
    "voxels": voxels,
    "fine voxels": fine_voxels,
}


@pytest.mark.parametrize("floor", FLOORS)
def test_every_shape_crosses_at_10_m_s_as_over_one_box(lab, floor):
    FLOORS[floor](lab)
    check_crossings(lab, BODIES, (0, 110, 213), has_triangles=floor in ("plain", "voxels", "fine voxels"))


def test_round_shapes_roll_over_triangles_in_any_direction(lab):
    plain(lab)
    check_crossings(lab, [body for body in BODIES if body[2]], range(10, 360, 35), has_triangles=True)


def check_crossings(lab, bodies, headings, has_triangles):
    cube, runs = cuboid((-0.5,) * 3, (0.5,) * 3).model, []
    most_rises = []
    for (kind, lies, rolls), degrees in product(bodies, headings):
        heading = np.array([math.cos(math.radians(degrees)), 0, -math.sin(math.radians(degrees))])
        rotation = quat_multiply(quat_from_euler((0, degrees, 0)), quat_from_euler((90 * lies, 0, 0)))
        size = None if kind == "convex" else ColliderSize(capsule_radius=0.5, capsule_height=2)
        body = lab.spawn(
            Transform((0.13, 0.5, 0.37) - 4 * heading, rotation),
            Geometry(cube),
            Collider(kind, size, layer=1, mask=[0]),  # they pass through one another
            RigidBody(material=surface(0.7 * rolls, 0.3)),
        )
        runs.append((body, heading, rolls))
        # Rapier's bindings for JavaScript cannot move a contact under the axis, as docs/physics.md says.
        hops = IN_BROWSER and has_triangles and rolls and kind == "cylinder"
        most_rises.append(0.3 if hops else 0.03)
    lab.step(12)
    for body, heading, rolls in runs:
        lab.physics.set_velocity(body, 10 * heading, 20 * np.cross((0, 1, 0), heading) * rolls)
    heights = np.array([(lab.step(), [lab.height(body) for body, *_ in runs])[1] for _ in range(48)])
    assert np.abs(heights - 0.5).max(axis=0) / most_rises == pytest.approx(0, abs=1)
    assert np.array([lab.physics.velocity(body) @ way for body, way, _ in runs]) == pytest.approx(10, abs=1)


def test_a_ball_gathers_speed_down_a_slope_of_triangles_as_on_a_plane(lab):
    """A solid ball that rolls gains 5/7 g·sin(slope). The far end curls up, so the mesh has no flat top."""
    slope = math.atan(0.3)
    lab.spawn(Transform(), landscape(lambda x, z: -0.3 * x + np.maximum(x - 18, 0), 40, 40), Collider("mesh"))
    ball = lab.ball((-15, 4.5 + 0.5 / math.cos(slope), 0.37))
    path = lab.trace(ball, 240)
    assert (path[:, 1] + 0.3 * path[:, 0]) * math.cos(slope) == pytest.approx(0.5, abs=0.02)
    speed = np.linalg.norm(lab.physics.velocity(ball))
    assert speed == pytest.approx(5 / 7 * G * math.sin(slope) * 4, rel=0.02)


def test_a_tile_that_is_raised_has_edges_again(lab):
    tiles = boxes(lab, product((0, 2, 4, 6), (0, 2)))
    box = lab.box((0, 0.5, 0), velocity=(3, 0, 0), material=surface(friction=0))
    lab.step()
    lab.transform(tiles[4]).position = (4, 0, 0)
    lab.step(90)
    assert lab.position(box)[0] < 2.6


def test_a_tile_that_goes_leaves_a_hole_of_its_own_size(lab):
    tiles = boxes(lab, product((-2, 0, 2), repeat=2))
    spots = [(0.88 * x, 0.88 * z) for x, z in product((-1, 0, 1), repeat=2)]
    inside = [lab.ball((x, 0.1, z), 0.1) for x, z in spots]
    outside = [lab.ball((1.3 * x, 0.1, 1.3 * z), 0.1) for x, z in spots if x or z]
    lab.step(5)
    lab.world.despawn(tiles[4])
    lab.step(45)
    assert max(map(lab.height, inside)) < -2
    assert list(map(lab.height, outside)) == pytest.approx([0.1] * 8, abs=0.005)


def test_a_thin_tile_has_nothing_beneath_it(lab):
    lab.weightless()
    lab.block((0, -1, 0), (2, 2, 2))
    lab.block((2, -0.05, 0), (2, 0.1, 2))
    ball = lab.ball((1.2, -1, 0), 0.1, velocity=(0, 1, 0))
    assert lab.trace(ball, 60)[-1] == pytest.approx((1.2, -0.2, 0), abs=0.02)


def test_events_and_rays_name_each_tile(lab):
    tiles, events = boxes(lab, [(0, 0), (2, 0), (4, 0), (4, 2)]), lab.listen(ContactBegan, ContactEnded)
    ball = lab.ball((0, 0.5, 0), velocity=(4, 0, 0), material=surface(friction=0))
    lab.step(60)
    assert [(event.a, event.b) for event in events if type(event) is ContactBegan] == [
        (tile, ball) for tile in tiles[:3]
    ]
    assert [event.a for event in events if type(event) is ContactEnded] == tiles[:2]
    assert [lab.physics.raycast((x, 1, 0), (0, -1, 0)).entity for x in (0.9, 1.1)] == tiles[:2]


def test_a_tile_keeps_its_own_layer_and_friction(lab):
    lab.block((0, -0.5, 0), (2, 1, 2), physics_material=surface(friction=0))
    lab.block((2, -0.5, 0), (2, 1, 2), physics_material=surface(friction=0.7))
    lab.block((4, -0.5, 0), (2, 1, 2), mask=[1])
    sliding, gripping = (lab.box((x, 0.1, 0), (0.2,) * 3, velocity=(0, 0, 1)) for x in (0.4, 1.6))
    falling = lab.box((3.3, 0.1, 0), (0.2,) * 3)
    lab.step(30)
    assert [lab.physics.velocity(box)[2] for box in (sliding, gripping)] == pytest.approx([1, 0], abs=0.02)
    assert lab.height(falling) < -1


def test_a_joint_lets_a_body_through_its_own_tile(lab):
    tiles = boxes(lab, [(0, 0), (2, 0), (4, 0)])
    box = lab.box((2, 0.5, 0))
    lab.step(2)
    lab.world.add(box, Joint("slider", connected_body=tiles[1], axis=(0, 1, 0)))
    lab.step(30)
    assert lab.height(box) < -0.5


def test_a_stack_stands_and_sleeps_on_an_odd_floor(lab):
    boxes(lab, [(0, 0), (2, 0), (2, 2)])
    stack = [lab.box((1, 0.25 + 0.5 * level, 0.3), (0.5,) * 3) for level in range(4)]
    lab.step(200)
    assert lab.position(stack[-1]) == pytest.approx((1, 1.75, 0.3), abs=0.02)
    assert not lab.physics.velocity(stack[-1]).any()


def test_queries_see_a_flat_mesh_as_a_surface(lab):
    ground = lab.spawn(Transform(), landscape(lambda x, z: 0 * x), Collider("mesh"))
    for height in (-1, -0.01, 0.01):
        hit = lab.physics.raycast((0.1, height, 0.2), (0, -height, 0))
        assert (hit.entity, hit.distance) == (ground, pytest.approx(abs(height), abs=1e-4))


def test_a_small_hole_in_a_large_mesh_stays_open(lab):
    ring = [(x * half, 0, z * half) for half in (30, 0.1) for x, z in ((-1, -1), (-1, 1), (1, 1), (1, -1))]
    faces = [face for a in range(4) for b in [(a + 1) % 4] for face in ((a, b, b + 4), (a, b + 4, a + 4))]
    lab.spawn(Transform(), geometry(ring, faces), Collider("mesh"))
    through, beside = (lab.ball((x, 0.1, 0), 0.05) for x in (0, 1))
    lab.step(30)
    assert lab.height(through) < -0.5 < lab.height(beside)


@pytest.mark.parametrize("speed", [3, 9])
def test_a_box_that_starts_exactly_at_a_seam_slides_on(lab, speed):
    """Friction of 0.25 takes g/4 from its speed each second."""
    for x in range(8):
        lab.block((x, -0.5, 0), physics_material=surface(0.25))
    box = lab.box((0, 0.5, 0), velocity=(speed, 0, 0), material=surface(0.25))
    lab.step(30)
    assert lab.position(box) == pytest.approx((speed / 2 - G / 32, 0.5, 0), abs=0.05)

"""What each collider collides as, found by casting rays at it and dropping things on it."""

import math

import numpy as np
import pytest

from components.geometry import Geometry
from components.physics import Collider, ColliderSize, Joint, RigidBody
from components.transform import Transform
from cubelet_core.assets.model import Model
from systems.transform import Motion
from tests.physics.lab import DULL, TETRAHEDRON, cuboid, geometry, landscape, square, surface


def span(lab, through):
    """Where rays along the three axes first meet something, from below and from above."""
    ends = [
        [
            lab.physics.raycast(np.add(through, 20 * side * axis), -side * axis).point @ axis
            for axis in np.eye(3)
        ]
        for side in (-1, 1)
    ]
    return np.array(ends)


def around(center, half_extents):
    return pytest.approx(
        np.array([np.subtract(center, half_extents), np.add(center, half_extents)]), abs=0.005
    )


@pytest.mark.parametrize("body", [None, "kinematic", "dynamic"])
@pytest.mark.parametrize(
    ("kind", "half_extents"),
    [("box", (1, 3, 1.5)), ("sphere", (1.2,) * 3), ("capsule", (0.6, 4.5, 0.6)), ("cylinder", (0.8, 3, 0.8))],
)
def test_sizes_scale_and_turn_with_the_entity(lab, kind, half_extents, body):
    size = ColliderSize(width=1, height=2, depth=3, radius=0.4, capsule_radius=0.3, capsule_height=3)
    entity = lab.spawn(Transform((1, 2, 3), (0, 0, 90), (2, 3, 1)), Collider(kind, size, center=(1, 0, 0)))
    if body:
        lab.world.add(entity, RigidBody(body))
    x, y, z = half_extents
    assert span(lab, (1, 4, 3)) == around((1, 4, 3), (y, x, z))


@pytest.mark.parametrize("kind", ["box", "convex", "mesh", "heightfield"])
@pytest.mark.parametrize(
    ("mode", "center"), [("raw", (4, 6, 1.5)), ("bbox_center", (0, 0, 0)), ("bbox_bottom_center", (0, 2, 0))]
)
def test_a_fitted_collider_has_the_pivot_of_the_picture(lab, kind, mode, center):
    lab.spawn(Transform(scale=(2, 1, 1)), cuboid((1, 4, 1), (3, 8, 2), origin_mode=mode), Collider(kind))
    assert span(lab, center) == around(center, (2, 2, 0.5))


@pytest.mark.parametrize(
    ("natural", "volume"),
    [
        ("box", 3),
        ("sphere", 4.5 * math.pi),
        ("cylinder", 0.75 * math.pi),
        ("capsule", math.pi * 2 / 3),
        ("convex", 3),
    ],
)
def test_a_body_alone_takes_its_natural_shape(lab, natural, volume):
    body = lab.spawn(RigidBody(), cuboid((0, 0, 0), (1, 3, 1), natural_collider=natural))
    assert lab.physics.mass(body) == pytest.approx(volume)
    assert lab.physics.center_of_mass(body) == pytest.approx((0.5, 1.5, 0.5))
    assert lab.warnings == []


@pytest.mark.parametrize("kind", ["box", "sphere", "capsule", "cylinder", "convex"])
@pytest.mark.parametrize("floor", ["box", "convex", "mesh", "thin box"])
def test_every_shape_comes_to_rest_on_a_flat_mesh(lab, floor, kind):
    collider = Collider("box", ColliderSize(depth=0.01)) if floor == "thin box" else Collider(floor)
    lab.spawn(Transform(rotation=(-90, 0, 0), scale=(20, 20, 1)), square(), collider)
    body = lab.spawn(
        Transform((1, 8, 2)), RigidBody(material=DULL), cuboid((-0.5,) * 3, (0.5,) * 3), Collider(kind)
    )
    lab.step(150)
    assert lab.height(body) == pytest.approx(0.5 + 0.005 * (floor == "thin box"), abs=0.01)


def test_a_hull_is_the_real_shape(lab):
    lab.spawn(Transform(scale=(-2, 2, 2)), geometry(*TETRAHEDRON), Collider("convex"))
    hit = lab.physics.raycast((-0.5, 5, 0.5), (0, -1, 0))
    assert hit.point == pytest.approx((-0.5, 1, 0.5), abs=0.005)
    assert hit.normal == pytest.approx(np.array([-1, 1, 1]) / math.sqrt(3), abs=0.01)
    assert lab.physics.raycast((-1.5, 5, 1.5), (0, -1, 0)) is None


def test_a_ball_settles_in_a_hollow_of_the_terrain(lab):
    lab.spawn(Transform((0, 1, 0)), landscape(lambda x, z: 0.2 * (x * x + z * z)), Collider("heightfield"))
    ball = lab.ball((2, 4, 1), 0.3, linear_damping=1, angular_damping=1)
    lab.step(500)
    assert lab.position(ball) == pytest.approx((0, 1.3, 0), abs=0.05)


@pytest.mark.parametrize("shape", ["ball", "box"])
def test_the_seams_of_a_flat_mesh_are_not_felt(lab, shape):
    lab.spawn(landscape(lambda x, z: 0 * x), Collider("mesh", physics_material=surface(0)))
    motion = {"velocity": (4, 0, 1.3)}
    body = (
        lab.ball((-4, 0.2, -1), 0.2, **motion)
        if shape == "ball"
        else lab.box((-4, 0.2, -1), (0.4,) * 3, **motion)
    )
    assert lab.trace(body, 110)[:, 1] == pytest.approx(0.2, abs=0.01)
    assert lab.physics.velocity(body) == pytest.approx((4, 0, 1.3), abs=0.15)


def test_a_bounce_on_a_bouncy_mesh_is_true(lab):
    lab.spawn(landscape(lambda x, z: 0 * x), Collider("mesh", physics_material=surface(restitution=0.8)))
    ball = lab.ball((0.1, 2.25, 0.17), 0.25, material=surface(restitution=0.8))
    lab.step(42)
    assert lab.trace(ball, 60)[:, 1].max() - 0.25 == pytest.approx(2 * 0.8**2, rel=0.08)


@pytest.mark.parametrize("kind", ["fixed", "kinematic"])
def test_a_mesh_can_move_and_hold_a_joint(lab, kind):
    ground = lab.spawn(landscape(lambda x, z: 0 * x), RigidBody(kind), Collider("mesh"))
    box, lamp = lab.box((0, 0.5, 0)), lab.box((3, 3, 0))
    lab.world.add(lamp, Joint(connected_body=ground))
    lab.step(200)
    tick = lab.world.resource(Motion).tick
    lab.step(5)
    assert lab.world.resource(Motion).tick == tick
    lab.transform(ground).position = (0, -1, 0)
    assert lab.physics.raycast((2, -0.5, 2), (0, -1, 0)).distance == pytest.approx(0.5, abs=0.005)
    lab.step(90)
    assert [lab.height(box), lab.height(lamp)] == pytest.approx([-0.5, 2], abs=0.01)


def test_a_large_mesh_keeps_every_triangle(lab):
    lab.spawn(landscape(lambda x, z: 0.1 * x, side=100, cells=150), Collider("mesh"))
    origins = [(x, 20, 7.1) for x in np.linspace(-49.9, 49.9, 9)]
    assert lab.physics.raycast_batch(origins, (0, -1, 0)).points[:, 1] == pytest.approx(
        np.linspace(-4.99, 4.99, 9), abs=1e-3
    )


def test_a_dynamic_mesh_is_its_hull_and_says_so(lab):
    lab.floor()
    body = lab.spawn(Transform((0, 1, 0)), RigidBody(), geometry(*TETRAHEDRON), Collider("mesh"), name="Rock")
    lab.step(120)
    assert lab.physics.mass(body) == pytest.approx(1 / 6)
    assert lab.physics.center_of_mass(body)[1] == pytest.approx(0.25, abs=0.01)
    assert lab.warnings == [
        "'Rock': a dynamic body needs an inside, so its mesh collider is the mesh's convex hull"
    ]


def test_a_mesh_collider_without_triangles_is_a_box(lab):
    lab.spawn(Collider("mesh", ColliderSize(width=4)), Geometry(Model((), None)), name="Empty")
    assert span(lab, (0, 0, 0)) == around((0, 0, 0), (2, 0.5, 0.5))
    assert "'Empty': it has no triangles for a mesh collider, so it collides as a box" in lab.warnings


def test_a_body_without_a_shape_falls_through_and_says_so(lab):
    lab.floor()
    ghost = lab.spawn(Transform((0, 1, 0)), RigidBody(), name="Ghost")
    lab.step(60)
    assert lab.height(ghost) < -3
    assert lab.warnings == ["'Ghost': its body has no collider and no mesh, so it collides with nothing"]


def test_children_make_one_body(lab):
    lab.floor()
    table = lab.spawn(Transform((0, 3, 0), (0, 30, 0), (2, 2, 2)), RigidBody(material=DULL))
    top = lab.block((0, 0, 0), (1, 0.1, 1), parent=table)
    legs = lab.spawn(Transform((0, -0.25, 0)), parent=table)
    for x, z in ((-0.4, -0.4), (-0.4, 0.4), (0.4, -0.4), (0.4, 0.4)):
        leg = lab.block((x, 0, z), (0.1, 0.5, 0.1), parent=legs, collider_type="cylinder")
    ball = lab.ball((0, 0.3, 0), 0.3)
    lab.step(150)
    assert lab.height(table) == pytest.approx(1, abs=0.01)
    assert lab.position(ball) == pytest.approx((0, 0.3, 0), abs=0.01)
    assert lab.physics.mass(table) == pytest.approx(0.8 + 4 * math.pi * 0.01)
    assert lab.physics.raycast((0, 5, 0), (0, -1, 0)).entity == top
    assert lab.physics.overlap_sphere(lab.position(leg), 0.2) == [leg]
    assert lab.physics.body_of(leg) == table


def test_a_compound_keeps_hundreds_of_turned_shapes(lab):
    owner = lab.spawn(Transform(rotation=(0, 90, 0)), RigidBody())
    kinds = ["box", "sphere", "capsule", "cylinder", "convex"]
    parts = [
        lab.spawn(
            Transform((i % 20 * 4, 0, i // 20 * 4), (90, 90 * (i % 2), 0) if i % 3 else (0, 17, 0)),
            cuboid((-0.5, -1, -0.5), (0.5, 1, 0.5)),
            Collider(kinds[i % 5]),
            parent=owner,
        )
        for i in range(200)
    ]
    hits = lab.physics.raycast_batch([(i // 20 * 4, 9, -(i % 20) * 4) for i in range(200)], (0, -1, 0))
    assert hits.entities.tolist() == parts
    assert hits.points[:, 1] == pytest.approx(
        [0.5 if i % 3 and i % 5 != 1 else 1 for i in range(200)], abs=0.01
    )


@pytest.mark.parametrize("scale", [(2, 2, 2), (-2, 2, 2), (2, -2, -2)])
def test_a_body_under_a_parent_moves_in_the_world(lab, scale):
    lab.weightless()
    parent = lab.spawn(Transform((1, 2, 3), (30, 45, 60), scale))
    box = lab.box(
        (1, 0, 0),
        (1, -1, 1),
        (10, 20, 30),
        parent=parent,
        velocity=(0, 0, 3),
        angular_velocity=(0, math.pi / 2, 0),
    )
    lab.physics.sync()
    before = lab.transform(box).world_from_local.copy()
    lab.step(60)
    assert lab.position(box) == pytest.approx(before[:3, 3] + (0, 0, 3), abs=1e-3)
    quarter_turn = np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]])
    assert lab.transform(box).world_from_local[:3, :3] == pytest.approx(
        quarter_turn @ before[:3, :3], abs=2e-3
    )
    assert lab.physics.mass(box) == pytest.approx(8)


def test_a_body_under_a_moving_body_goes_its_own_way(lab):
    lab.floor()
    parent = lab.box((0, 9, 0), gravity_scale=0, velocity=(1, 0, 0), angular_velocity=(0, 0, 1))
    resting = lab.box((5, -8.5, 0), parent=parent)
    sign = lab.box((0, 0, 4), parent=parent, body_type="kinematic")
    lab.step(240)
    assert lab.position(resting) == pytest.approx((5, 0.5, 0), abs=0.01)
    assert lab.physics.overlap_sphere((4, 9, 4), 0.1) == [sign]


def test_layers_meet_only_when_both_masks_agree(lab):
    lab.floor(layer=14, mask=(1, 2))

    def drop(x, layer, mask):
        return lab.spawn(
            Transform((x, 1, 0)), RigidBody(velocity=(0, -30, 0)), Collider(layer=layer, mask=mask)
        )

    boxes = [drop(0, 1, None), drop(2, 2, (14,)), drop(4, 0, None), drop(6, 1, (0, 1)), drop(8, 1, ())]
    lab.step(30)
    assert [lab.height(box) > 0 for box in boxes] == [True, True, False, False, False]


def test_each_collider_of_a_fixed_body_has_its_own_surface(lab):
    ground = lab.spawn(RigidBody("fixed", material=surface(1)))
    lab.block((0, -0.5, -2), (40, 1, 3), parent=ground, physics_material=surface(0))
    lab.block((0, -0.5, 2), (40, 1, 3), parent=ground)
    on_ice, on_rubber = (lab.box((0, 0.1, z), (1, 0.2, 1), velocity=(3, 0, 0)) for z in (-2, 2))
    lab.step(60)
    assert [lab.physics.velocity(box)[0] for box in (on_ice, on_rubber)] == pytest.approx([3, 0], abs=0.02)


def test_mixed_surfaces_on_a_dynamic_body_are_reported_where_they_are_merged(lab, engine):
    owner = lab.spawn(RigidBody())
    for friction in (0, 1):
        lab.block((friction, 0, 0), parent=owner, physics_material=surface(friction))
    lab.step()
    assert len(lab.warnings) == (engine == "bullet")

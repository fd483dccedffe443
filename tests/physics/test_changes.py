"""What the user changes while the simulation runs."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from components.geometry import Geometry
from components.physics import Collider, ColliderSize, Joint, PhysicsMaterial, RigidBody
from components.transform import Transform
from systems.physics import ContactBegan, ContactEnded, TriggerBegan, TriggerEnded
from systems.transform import Motion
from tests.physics.lab import DT, G, cuboid

ASLEEP = 200  # steps, after which a body at rest sleeps on both engines


def test_a_moved_body_goes_on_from_there(lab):
    lab.weightless()
    box = lab.box((0, 0, 0), velocity=(6, 0, 0))
    lab.step(5)
    lab.transform(box).position, lab.transform(box).rotation = (0, 50, 0), (0, 45, 0)
    lab.step()
    assert lab.position(box) == pytest.approx((0.1, 50, 0), abs=1e-5)
    assert lab.transform(box).euler == pytest.approx((0, 45, 0), abs=1e-3)


def test_writes_to_columns_and_to_parents_move_bodies(lab):
    lab.floor()
    group = lab.spawn(Transform())
    alone, grouped = lab.box((0, 0.5, 0)), lab.box((3, 0.5, 0), parent=group)
    lab.step(ASLEEP)
    lab.world.columns(Transform).position[lab.transform(alone).row, 1] = 10
    lab.transform(group).position[1] += 9.5
    lab.step(30)
    assert [lab.height(alone), lab.height(grouped)] == pytest.approx([10 - G / 8] * 2, abs=0.05)


def test_a_move_just_before_the_physics_phase_counts(lab):
    box = lab.box((0, 0, 0))
    lab.step()
    lab.schedule.add(lambda world, dt: setattr(lab.transform(box), "position", (7, 0, 0)), "regions")
    lab.step()
    assert lab.position(box)[0] == 7


CHANGES = {
    "despawn": lambda lab, support: lab.world.despawn(support),
    "move": lambda lab, support: setattr(lab.transform(support), "position", (9, 0.5, 0)),
    "shrink": lambda lab, support: setattr(lab.transform(support), "scale", (0.1, 0.1, 0.1)),
    "resize": lambda lab, support: setattr(
        lab.world.get(support, Collider), "size", ColliderSize(height=0.1)
    ),
    "disable": lambda lab, support: setattr(lab.body(support), "enabled", False),
    "disable collider": lambda lab, support: setattr(lab.world.get(support, Collider), "enabled", False),
    "remove collider": lambda lab, support: lab.world.remove(support, Collider),
    "remove transform": lambda lab, support: lab.world.remove(support, Transform),
    "mask": lambda lab, support: setattr(lab.world.get(support, Collider), "mask", ()),
    "trigger": lambda lab, support: setattr(lab.world.get(support, Collider), "is_trigger", True),
}


@pytest.mark.parametrize("kind", ["fixed", "kinematic", "dynamic"])
@pytest.mark.parametrize("change", CHANGES)
def test_what_rested_on_a_changed_body_wakes(lab, change, kind):
    lab.floor()
    support = lab.box((0, 0.5, 0), body_type=kind, material=PhysicsMaterial(0, 0))
    lower, upper = lab.box((0, 1.5, 0)), lab.box((0, 2.5, 0))
    lab.step(ASLEEP)
    tick = lab.world.resource(Motion).tick
    lab.step(5)
    assert lab.world.resource(Motion).tick == tick
    CHANGES[change](lab, support)
    lab.step(25)
    assert lab.height(lower) < 1.2
    assert lab.height(upper) < 2.2


def test_sleepers_wake_when_they_are_hit_or_pushed_or_gravity_turns(lab):
    lab.floor(PhysicsMaterial(0, 0))
    row = [lab.box((x, 0.5, 0)) for x in (0, 1, 2, 3.5)]
    others = [lab.box((3 * x, 0.5, 5)) for x in range(12)]
    lab.step(ASLEEP)
    lab.ball((-3, 0.5, 0), mass=4, velocity=(4, 0, 0))
    lab.step(90)
    assert [lab.physics.velocity(box)[0] for box in row] == pytest.approx([2] * 4, abs=0.2)
    for box in row:
        assert box in lab.physics.overlap_sphere(lab.position(box), 0.01)
    lab.physics.apply_impulse(others[0], (0, 0, 1))
    lab.physics.apply_force(others[1], (0, 0, 1 / DT))
    lab.body(others[2]).velocity = (0, 0, 1)
    lab.step(60)
    assert [lab.position(box)[2] for box in others[:4]] == pytest.approx([6, 6, 6, 5], abs=0.02)
    lab.settings.gravity = (0, G, 0)
    lab.step(30)
    assert min(lab.height(box) for box in others) > 1.5


def test_a_slow_body_does_not_fall_asleep(lab):
    lab.weightless()
    slow, slowest = (
        lab.box((0, 0, 0), velocity=(0.1, 0, 0)),
        lab.box((0, 3, 0), velocity=(0.01, 0, 0), can_sleep=False),
    )
    lab.step(300)
    assert [lab.position(slow)[0], lab.position(slowest)[0]] == pytest.approx([0.5, 0.05], abs=1e-3)


def test_a_gentle_nudge_sends_a_sleeper_on_its_way(lab):
    lab.weightless()
    sleeper = lab.ball((0, 0, 0), material=PhysicsMaterial(0, 1))
    lab.ball((-1.8, 0, 0), velocity=(0.2, 0, 0), material=PhysicsMaterial(0, 1))
    lab.step(600)
    assert lab.position(sleeper)[0] > 0.55  # at least half the speed, for six seconds


def test_a_body_that_stands_still_at_the_top_of_its_flight_falls(lab):
    lab.settings.gravity = (0, -15, 0)
    box = lab.box((0, 0, 0), velocity=(0, 1, 0))
    lab.step(60)
    assert lab.physics.velocity(box)[1] == pytest.approx(-14, abs=1e-3)


def test_assigning_a_velocity_sets_only_that(lab):
    lab.weightless()
    box = lab.box((0, 0, 0), velocity=(1, 0, 0))
    lab.physics.set_velocity(box, (5, 0, 0), (0, 2, 0))
    lab.step()
    lab.body(box).velocity = (1, 0, 0)
    lab.step()
    assert lab.physics.velocity(box) == pytest.approx((1, 0, 0))
    assert lab.physics.angular_velocity(box) == pytest.approx((0, 2, 0), abs=1e-5)


def test_other_changes_keep_the_motion(lab):
    lab.weightless()
    mesh = cuboid((-1, -1, -1), (1, 1, 1))
    box = lab.spawn(RigidBody(velocity=(1, 0, 0)), mesh)
    lab.physics.set_velocity(box, (6, 0, 0), (0, 2, 0))
    changes = [
        lambda: setattr(lab.body(box), "mass", 5),
        lambda: setattr(lab.body(box), "material", PhysicsMaterial()),
        lambda: setattr(lab.body(box).material, "friction", 0.1),
        lambda: lab.world.remove(box, Geometry),
        lambda: lab.world.add(box, mesh),
        lambda: setattr(lab.transform(box), "scale", (2, 2, 2)),
        lambda: lab.world.add(box, Collider("sphere")),
        lambda: lab.world.set_parent(box, lab.spawn(Transform())),
        lambda: (
            setattr(lab.body(box), "enabled", False),
            lab.step(9),
            setattr(lab.body(box), "enabled", True),
        ),
    ]
    for change in changes:
        change()
        lab.step()
    assert lab.position(box) == pytest.approx((0.1 * len(changes), 0, 0), abs=1e-4)
    assert lab.physics.angular_velocity(box) == pytest.approx((0, 2, 0), abs=1e-4)
    assert lab.physics.mass(box) == 5


def test_picking_up_and_throwing(lab):
    box = lab.box((0, 0, 0))
    lab.step(30)
    lab.body(box).body_type = "kinematic"
    held = lab.position(box)
    lab.step(10)
    assert lab.position(box) == pytest.approx(held)
    lab.transform(box).position[0] += 3 * DT
    lab.step()
    lab.body(box).body_type = "dynamic"
    lab.step()
    assert lab.physics.velocity(box) == pytest.approx((3, -G * DT, 0), abs=1e-4)


def test_colliders_follow_their_nearest_body(lab):
    first, second = lab.box((0, 0, 0)), lab.box((9, 0, 0))
    part = lab.block((0, 3, 0), (2, 1, 1))

    def masses():
        return [lab.physics.mass(entity) for entity in (first, second, part)]

    assert masses() == [1, 1, np.inf]
    lab.world.set_parent(part, second)
    assert masses() == [1, 3, 3]
    lab.world.set_parent(part, first)
    assert masses() == [3, 1, 3]
    lab.transform(part).position = (0, 6, 0)
    assert lab.physics.center_of_mass(first) == pytest.approx((0, 4, 0))
    lab.world.add(part, RigidBody())
    assert masses() == [1, 1, 2]
    lab.world.remove(part, RigidBody)
    assert masses() == [3, 1, 3]
    lab.world.remove(first, RigidBody)
    assert masses() == [np.inf, 1, np.inf]
    assert lab.physics.overlap_sphere((0, 3, 0), 4) == [first, part]
    lab.world.set_parent(part, second)
    lab.step()
    lab.world.despawn(part)
    assert lab.physics.mass(second) == 1


@pytest.mark.parametrize("seed", range(2))
def test_the_engine_keeps_up_with_any_run_of_changes(lab, seed):
    random, world, entities = Random(seed), lab.world, [lab.floor()]
    events = lab.listen(ContactBegan, ContactEnded, TriggerBegan, TriggerEnded)

    def place():
        return [random.uniform(-2, 2), random.uniform(1, 4), random.uniform(-2, 2)]

    def toggle(component, field):
        if component:
            setattr(component, field, not getattr(component, field))

    changes = [
        *[lambda e: entities.append(lab.box(place()))] * 2,
        lambda e: entities.append(lab.block((0, 1, 0), parent=e, collider_type="sphere")),
        lambda e: world.despawn(e),
        lambda e: world.set_parent(e, random.choice([None, *(o for o in entities[1:] if o < e)])),
        lambda e: world.add(e, RigidBody(random.choice(["dynamic", "kinematic", "fixed"]), velocity=place())),
        lambda e: world.has(e, RigidBody) and world.remove(e, RigidBody),
        lambda e: world.add(e, Transform(place(), place())),
        lambda e: setattr(lab.transform(e), "position", place()),
        lambda e: setattr(lab.transform(e), "scale", [random.uniform(0.7, 1.3)] * 3),
        lambda e: toggle(world.try_get(e, RigidBody), "enabled"),
        lambda e: toggle(world.get(e, Collider), "is_trigger"),
        lambda e: world.add(e, Joint("ball")),
    ]
    for turn in range(120):
        for _ in range(random.randrange(4)):
            entities[:] = filter(world.alive, entities)
            random.choice(changes)(random.choice(entities[1:] or [lab.box(place())]))
        lab.step(random.randrange(3))
        lab.physics.sync()
        for entity, collider in world.query(Collider) if turn % 8 == 0 else ():
            body = world.try_get(lab.physics.body_of(entity), RigidBody)
            solid = not collider.is_trigger and (not body or body.enabled)
            found = lab.physics.overlap_sphere(lab.position(entity), 0.01)
            assert lab.physics.body_of(entity) in map(lab.physics.body_of, found) or not solid
            assert solid or entity not in found
    for entity in world.entities():
        world.despawn(entity)
    lab.step()
    counts = Counter(map(type, events))
    assert counts[ContactBegan] == counts[ContactEnded] > 0
    assert counts[TriggerBegan] == counts[TriggerEnded]


def test_a_reused_row_is_not_mistaken_for_its_last_body(lab):
    gone = lab.box((0, 0, 0))
    lab.step()
    lab.world.despawn(gone)
    bystander = lab.spawn(Transform((1, 2, 3)))
    lab.step(3)
    lab.transform(bystander).position[0] = 5
    lab.step()
    assert lab.position(bystander).tolist() == [5, 2, 3]


def test_a_query_does_not_rob_a_kinematic_body_of_its_push(lab):
    platform = lab.box((0, -0.5, 0), (9, 1, 9), body_type="kinematic")
    rider = lab.box((0, 0.5, 0))
    for step in range(1, 61):
        lab.transform(platform).position[0] += DT
        assert lab.physics.raycast((20, -0.5, 0), (-1, 0, 0)).point[0] == pytest.approx(
            4.5 + step * DT, abs=2e-3
        )
        lab.step()
    assert lab.physics.velocity(rider)[0] == pytest.approx(1, abs=0.01)

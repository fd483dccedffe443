import pytest

from components.physics import Collider, RigidBody
from components.transform import Transform
from systems.physics import ContactBegan, ContactEnded, TriggerBegan, TriggerEnded
from tests.physics.lab import cuboid, surface


def kinds(events):
    return [type(event) for event in events]


@pytest.mark.parametrize("speed", [3, 50])
@pytest.mark.parametrize("wall_first", [True, False])
def test_a_bounce_begins_and_ends_a_contact(lab, speed, wall_first):
    lab.weightless()
    events = lab.listen(ContactBegan, ContactEnded)
    makers = [
        lambda: lab.block((2.5, 1, 0), (1, 9, 9), physics_material=surface(0, 0.5)),
        lambda: lab.ball((0.03, 2, 1), mass=2, velocity=(speed, 0, 0), material=surface(0, 0.5)),
    ]
    a, b = (make() for make in makers[:: 1 if wall_first else -1])
    lab.step(60)
    began, ended = events
    assert (began.a, began.b, ended) == (a, b, ContactEnded(a, b))
    assert began.point == pytest.approx((2, 2, 1), abs=0.06)
    assert began.normal == pytest.approx((-1 if wall_first else 1, 0, 0), abs=1e-3)
    assert began.impulse == pytest.approx(2 * speed * 1.5, rel=0.05)


def test_a_contact_lasts_through_sleep_and_changes_until_a_despawn(lab):
    events = lab.listen(ContactBegan, ContactEnded)
    floor, box = lab.floor(), lab.box((0, 1, 0))
    lab.step(250)
    lab.body(box).mass = 3
    lab.step(250)
    assert kinds(events) == [ContactBegan]
    assert events[0].point == pytest.approx((0, 0, 0), abs=0.06)
    lab.world.despawn(box)
    lab.step()
    assert events[1:] == [ContactEnded(floor, box)]


def test_many_bodies_each_report_once(lab):
    events = lab.listen(ContactBegan, ContactEnded)
    floor = lab.floor()
    boxes = [lab.box((i % 10 * 2, 0.6, i // 10 * 2)) for i in range(80)]
    lab.step(30)
    assert sorted((event.a, event.b) for event in events) == [(floor, box) for box in boxes]


def test_a_contact_names_the_collider_of_a_compound(lab):
    events = lab.listen(ContactBegan)
    floor = lab.floor()
    owner = lab.spawn(Transform((0, 2, 0), (0, 0, 180)), RigidBody(lock_rotation=True))
    _, foot = lab.block((1, 0, 0), parent=owner), lab.block((-1, 1, 0), parent=owner, collider_type="sphere")
    lab.step(25)
    assert [(event.a, event.b) for event in events] == [(floor, foot)]
    assert events[0].point == pytest.approx((1, 0, 0), abs=0.06)


def test_a_handler_sees_the_new_poses_and_may_change_the_world(lab):
    lab.floor()
    box, heights = lab.box((0, 3, 0)), []

    def smash(event):
        heights.append(lab.height(event.b))
        lab.world.despawn(event.b)
        heights.append(lab.physics.raycast((0, 9, 0), (0, -1, 0)).point[1])

    lab.world.events.subscribe(ContactBegan, smash)
    lab.step(60)
    assert heights == pytest.approx([0.5, 0], abs=0.12)
    assert not lab.world.alive(box)


def test_a_late_listener_hears_of_contacts_under_way(lab):
    floor, box = lab.floor(), lab.box((0, 0.5, 0))
    lab.step(250)
    events = lab.listen(ContactBegan)
    lab.step(2)
    assert [(event.a, event.b) for event in events] == [(floor, box)]


@pytest.mark.parametrize("kind", ["box", "sphere", "capsule", "cylinder", "convex", "mesh"])
@pytest.mark.parametrize("mover", ["dynamic", "kinematic"])
def test_a_trigger_reports_and_stops_nothing(lab, kind, mover):
    lab.weightless()
    events = lab.listen(TriggerBegan, TriggerEnded, ContactBegan)
    zone = lab.spawn(cuboid((-1, -1, -1), (1, 1, 1)), Collider(kind, is_trigger=True))
    lab.block((0, 1, 0), (0.2,) * 3)
    for x in range(3):
        lab.block((x, 9, 0), is_trigger=True)
    box = lab.box((-3.05, 0, 0), body_type=mover, velocity=(6, 0, 0))
    lab.step(15)
    assert events == []
    lab.step()
    assert events == [TriggerBegan(zone, box)]
    lab.step(29)
    assert len(events) == 1
    lab.step()
    assert events[1:] == [TriggerEnded(zone, box)]
    assert lab.physics.velocity(box) == pytest.approx((6, 0, 0))


def test_a_trigger_rides_on_its_body_and_finds_sleepers(lab):
    lab.floor()
    sleeper, unwanted = (
        lab.box((5, 0.5, 0)),
        lab.spawn(Transform((5, 0.5, 1.5)), RigidBody(), Collider(layer=3)),
    )
    lab.step(200)
    events = lab.listen(TriggerBegan, TriggerEnded)
    drone = lab.spawn(
        Transform((0, 3, 0)), RigidBody(gravity_scale=0, velocity=(5, 0, 0)), cuboid((-0.5,) * 3, (0.5,) * 3)
    )
    sensor = lab.block((0, -1, 0), (1, 4, 5), parent=drone, is_trigger=True, mask=(0,))
    lab.step(60)
    assert events == [TriggerBegan(sensor, sleeper)]
    assert lab.physics.mass(drone) == 1
    lab.world.get(unwanted, Collider).layer = 0
    lab.world.despawn(sleeper)
    lab.step()
    lab.world.despawn(drone)
    lab.step()
    assert events[1:] == [
        TriggerEnded(sensor, sleeper),
        TriggerBegan(sensor, unwanted),
        TriggerEnded(sensor, unwanted),
    ]

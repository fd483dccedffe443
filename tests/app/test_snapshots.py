import pickle
import subprocess
import sys
import threading
from dataclasses import dataclass, field

import numpy as np
import pytest

from cubelet import (
    App,
    CharacterController,
    Collider,
    Column,
    ColumnComponent,
    CubeBox,
    CubeletError,
    CubeObject,
    Fabric,
    Joint,
    Material,
    MeshRenderer,
    RigidBody,
    SdfShape,
    Transform,
    VoxelTerrain,
)
from cubelet_core.physics.backends import installed_engines
from tests.pyodide import needs_processes


@dataclass
class Bag:
    items: list = field(default_factory=list)


class Heat(ColumnComponent):
    degrees = Column(20.0)


@pytest.fixture(params=installed_engines())
def app(request):
    with App(physics=request.param, size=(64, 48)) as app:
        yield app


def state(app):
    frame = app.render()
    poses = {entity: transform.values() for entity, transform in app.world.query(Transform)}
    return poses, frame.color.tobytes(), frame.ids.tobytes(), app.time


def test_a_thrown_body_goes_on_from_where_it_was(app):
    ball = app.world.spawn(MeshRenderer("sphere"), RigidBody(velocity=(3, 0, 0), angular_velocity=(0, 2, 0)))
    app.step(30)
    snapshot = app.snapshot()
    app.step(50)
    app.physics.apply_impulse(ball, (0, 9, 9))
    app.restore(snapshot)
    assert app.time == pytest.approx(0.5)
    np.testing.assert_allclose(app.physics.velocity(ball), (3, -9.81 / 2, 0), atol=1e-3)
    np.testing.assert_allclose(app.physics.angular_velocity(ball), (0, 2, 0), atol=1e-3)
    app.step(30)
    np.testing.assert_allclose(app.world.get(ball, Transform).position, (3, -9.81 / 2, 0), atol=0.1)


def test_every_restore_has_the_same_future_whatever_came_between(app):
    terrain = VoxelTerrain(size=(32, 16, 32), heights=(2, 6))
    ground = app.world.spawn(CubeObject(terrain=terrain, voxel_size=0.25), RigidBody("fixed"))
    boxes = [
        app.world.spawn(MeshRenderer(), RigidBody(), Transform((0.1 * n, 0.7 * n, 0), (9 * n, 0, 20), 0.5))
        for n in range(6)
    ]
    app.step(40)
    snapshot, before, futures = app.snapshot(), state(app), []
    for mischief in range(3):
        voxels = app.world.get(ground, CubeObject)
        voxels.box = voxels.box.fill_sphere((16, 4, 16), 3 + mischief, None)
        app.world.despawn(boxes[mischief])
        app.world.spawn(MeshRenderer("sphere"), RigidBody(), Transform((0, 1, 0)))
        app.step(10 * mischief)
        app.restore(snapshot)
        assert state(app) == before
        app.world.spawn(MeshRenderer("cone"), RigidBody(), Transform((0, 3, 0)))
        app.step(60)
        futures.append(state(app))
    assert futures[0] == futures[1] == futures[2] != before


def test_entities_come_back_with_their_ids_names_parents_and_components(app):
    world = app.world
    parent = world.spawn(Transform((1, 2, 3)), Bag(["key"]), name="Parent")
    child = world.spawn(Heat(degrees=5), Bag(), name="Child", parent=parent)
    other = world.spawn(Heat(), bag := Bag(["map"]), name="Other")
    heat = world.get(other, Heat)
    world.set_resource(Bag(["score"]))
    app.materials["paint"] = Material(color="#111")
    snapshot = app.snapshot(resources=[Bag])
    for _ in range(2):
        world.despawn(parent)
        world.set_parent(other, newcomer := world.spawn(name="Parent"))
        world.add(other, MeshRenderer())
        bag.items.append("coin")
        heat.degrees = 99
        world.resource(Bag).items.clear()
        app.materials["paint"].color, app.materials["new"] = "#222", Material()
        app.restore(snapshot)
        assert world.entities() == [parent, child, other]
        assert (world.find("Parent"), world.parent(child), world.parent(other)) == (parent, parent, None)
        assert [(e, b.items) for e, b in world.query(Bag)] == [
            (parent, ["key"]),
            (child, []),
            (other, ["map"]),
        ]
        assert (bag.items, heat.degrees, world.get(child, Heat).degrees) == (["map"], 20, 5)
        assert {type(part) for part in world.components(other)} == {Heat, Bag}
        assert (world.resource(Bag), dict(app.materials)) == (
            Bag(["score"]),
            {"paint": Material(color="#111")},
        )
        assert newcomer == other + 1


def test_a_hinges_limits_stay_where_they_were():
    with App(physics="rapier") as app:
        hinge = Joint("hinge", anchor=(-1, 0, 0), axis=(0, 0, 1), limits=(-40, 40))
        arm = app.world.get(app.world.spawn(MeshRenderer(), RigidBody(), hinge), Transform)
        app.step(20)
        assert -35 < arm.euler[2] < -15
        app.restore(app.snapshot())
        app.step(200)
        assert arm.euler[2] == pytest.approx(-40, abs=1)


def test_motors_ropes_damping_and_ground_act_after_a_restore_as_they_first_did(app):
    def places():
        app.step(50)
        return np.array([app.world.get(body, Transform).position for body in bodies])

    spawn, slab = app.world.spawn, CubeBox.empty((16, 2, 16)).fill_box((0, 0, 0), (16, 2, 16), "#808080")
    spawn(CubeObject(box=slab, voxel_size=0.25), Collider(), Transform((0, -0.25, 0)))
    gone = spawn(MeshRenderer(), RigidBody(), Transform((0, 9, 0)))
    servo = Joint("hinge", anchor=(-1, 0, 0), axis=(0, 0, 1), motor_target=80, motor_speed=1)
    rope = Joint("rope", connected_anchor=(12, 1, 0))
    bodies = [
        spawn(MeshRenderer(), RigidBody(), Transform((0, 0.5, 0))),
        spawn(MeshRenderer(), RigidBody(), Transform((5, 0, 0)), servo),
        spawn(MeshRenderer(), RigidBody(), Transform((10, 0, 0)), rope),
        spawn(MeshRenderer(), RigidBody(gravity_scale=0.3, linear_damping=1), Transform((20, 0, 0))),
    ]
    app.step(20)
    app.world.despawn(gone)
    snapshot, first = app.snapshot(), places()
    app.restore(snapshot)
    spawn(MeshRenderer(), RigidBody(), Transform((30, 0, 0)), Joint("ball"))  # it must take no one's handle
    np.testing.assert_allclose(places(), first, atol=0.005)


def test_a_character_walks_again_after_going_back_to_before_its_first_step(app):
    app.world.spawn(Collider(), Transform((0, -0.5, 0), scale=(50, 1, 50)))
    walking = CharacterController(1.8, 0.3, 0, max_speed=2, control_mode="manual", move=(0, 1))
    pose = app.world.get(app.world.spawn(walking, Transform((0, 0.9, 0))), Transform)
    snapshot = app.snapshot()
    for _ in range(2):
        app.step(60)
        assert pose.position[2] == pytest.approx(2, abs=0.3)
        app.restore(snapshot)


def test_a_saved_world_goes_on_with_its_clock_and_its_motion(app, tmp_path):
    app.world.spawn(MeshRenderer(), RigidBody(velocity=(2, 0, 0), gravity_scale=0), name="Box")
    app.step(30)
    app.save(tmp_path / "running.json")
    with App.load(tmp_path / "running.json", physics=app.physics.engine) as again:
        again.step(30)
        assert again.time == pytest.approx(1)
        assert again.bounds(again.find("Box")).center[0] == pytest.approx(2, abs=1e-4)


def test_what_cannot_be_copied_or_belongs_elsewhere_is_refused(app):
    with App() as other, pytest.raises(CubeletError, match="another App"):
        other.restore(app.snapshot())
    app.world.spawn(Bag([threading.Lock()]))
    with pytest.raises(CubeletError, match="a Bag cannot be in a snapshot"):
        app.snapshot()


@needs_processes
def test_a_pickled_snapshot_has_the_same_future_in_another_process(app):
    app.world.spawn(Collider(), Transform((0, -0.5, 0), scale=(50, 1, 50)))
    app.world.spawn(MeshRenderer(), RigidBody(), Transform((3, 2, 0)), Joint("hinge", motor_target=400))
    box = app.world.spawn(MeshRenderer(), RigidBody(), Transform((0, 1, 0), (20, 0, 30)), name="Box")
    app.step(20)
    snapshot = app.snapshot()
    app.restore(snapshot)
    app.step(60)
    script = (
        "import pickle, sys; from cubelet import App, Transform\n"
        f"app = App(physics={app.physics.engine!r})\n"
        "app.restore(pickle.load(sys.stdin.buffer)); app.step(60)\n"
        "print(app.world.get(app.find('Box'), Transform).position.tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(snapshot))
    assert printed.decode().strip() == str(app.world.get(box, Transform).position.tolist())


def test_on_rapier_a_restore_gives_the_future_that_followed_the_snapshot():
    with App(physics="rapier") as app:
        spawn = app.world.spawn
        for x in (-5, 5):
            spawn(Collider(), Transform((x, -0.5, 0), scale=(10, 1, 10)))
        boxes = [
            spawn(MeshRenderer(), RigidBody(), Transform((0.1 * n, 1 + 1.3 * n, 0), (9 * n, 0, 20)))
            for n in range(7)
        ]
        spawn(
            MeshRenderer(), RigidBody(), Transform((3, 2, 0)), Joint("hinge", motor_target=900, motor_speed=9)
        )
        spawn(MeshRenderer(), RigidBody("kinematic", velocity=(2, 0, 0)), Transform((-3, 0.5, 0)))
        spawn(Transform((2, 0.9, -4)), CharacterController(max_speed=3, control_mode="manual", move=(0.4, 1)))
        app.step(20)
        app.world.despawn(boxes.pop())
        app.step(25)
        snapshot = app.snapshot()
        app.step(90)
        future = state(app)
        for saved in (snapshot, pickle.loads(pickle.dumps(snapshot))):
            app.world.despawn(boxes[1])
            app.world.get(boxes[2], RigidBody).mass = 9
            spawn(MeshRenderer("sphere"), RigidBody())
            app.step()
            app.restore(saved)
            app.step(90)
            assert state(app) == future
        app.world.get(boxes[1], Transform).position = (0, 50, 0)
        app.step()
        assert app.physics.raycast((0, 60, 0), (0, -1, 0)).entity == boxes[1]


@pytest.mark.parametrize(("is_field", "steps"), [(False, 0), (False, 35), (True, 35)])
def test_on_rapier_so_it_does_on_a_ground_whose_patches_come_and_go(is_field, steps):
    def play():
        app.step(40)
        if not is_field:
            voxels = app.world.get(ground, CubeObject)
            voxels.box = voxels.box.fill_sphere((16, 4, 16), 5, None)
        app.step(40)
        return {entity: transform.values() for entity, transform in app.world.query(Transform)}

    with App(physics="rapier") as app:
        terrain = VoxelTerrain(size=(32, 16, 32), heights=(2, 6))
        solid = (
            Fabric(size=4, depth=2, resolution=8)
            if is_field
            else CubeObject(terrain=terrain, voxel_size=0.25)
        )
        ground = app.world.spawn(solid, Collider(), Transform((0, -2 * is_field, 0)))
        for n in range(4):
            place = Transform((0.1 * n, 0.7 * n + is_field, 0), (9 * n, 0, 20), 0.5)
            app.world.spawn(MeshRenderer(), RigidBody(velocity=(n - 2, -2, 0)), place)
        app.step(steps)
        snapshot = app.snapshot()
        future = play()
        for saved in (snapshot, pickle.loads(pickle.dumps(snapshot)), snapshot):
            app.restore(saved)
            assert play() == future
            app.world.despawn(ground)
            app.step()


def test_a_field_whose_source_was_changed_in_place_is_solid_where_it_was(app):
    @dataclass
    class Level:
        height: float

        def sdf(self, points):
            return points[:, 1] - self.height

    level = Level(0.3)
    app.world.spawn(SdfShape(level, resolution=8), Collider())
    snapshot = app.snapshot()
    level.height = -0.5
    app.restore(snapshot)
    assert app.physics.raycast((0, 0.9, 0), (0, -1, 0)).point[1] == pytest.approx(0.3, abs=0.01)

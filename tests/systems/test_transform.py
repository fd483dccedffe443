import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.geometry import Bounds
from components.transform import Transform
from cubelet_core.errors import InvalidValueError
from systems.transform import Motion
from tests.geometry.strategies import angles, assert_close, placement
from tests.systems.placing import boxed, count_calls, placing_world


def test_a_child_inherits_position_rotation_and_scale():
    world, settle = placing_world()
    child = Transform((1, 0, 0))
    parent = world.spawn(Transform((10, 0, 0), (0, 90, 0), 2))
    world.spawn(child, parent=world.spawn(parent=parent))
    settle()
    assert_close(child.world_position, (10, 0, -2))
    world.remove(parent, Transform)
    settle()
    assert_close(child.world_position, (1, 0, 0))


def test_only_what_moved_is_stamped():
    world, settle = placing_world()
    still, parent, child = Transform(), Transform(), Transform()
    world.spawn(still)
    world.spawn(child, parent=world.spawn(parent))
    settle()
    settle()
    assert world.resource(Motion).tick == 1
    parent.position[1] += 1
    settle()
    assert [part.moved_at for part in (still, parent, child)] == [1, 2, 2]


def test_a_whole_column_moves_everyone():
    world, settle = placing_world()
    child = Transform((0, 0, 1))
    world.spawn(child, parent=world.spawn(Transform()))
    settle()
    world.columns(Transform).position[:, 1] += 3
    settle()
    assert child.world_position.tolist() == [0, 6, 1]


@pytest.mark.parametrize("field", ["position", "rotation", "scale"])
@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e308])
def test_a_wild_number_spoils_only_its_own_family_and_only_while_it_lasts(field, bad):
    world, settle = placing_world()
    wild, child, other = Transform(), Transform((5, 0, 0)), Transform((1, 2, 3))
    world.spawn(child, boxed((0, 0, 0), (1, 1, 1)), parent=world.spawn(wild))
    world.spawn(other)
    good, getattr(wild, field)[0] = getattr(wild, field)[0], bad
    settle()
    assert other.world_position.tolist() == [1, 2, 3]
    getattr(wild, field)[0] = good
    settle()
    assert_close(child.world_from_local, placement((5, 0, 0), (0, 0, 0), (1, 1, 1)))


def test_turning_a_transform():
    transform = Transform((1, 1, 1))
    transform.look_at((4, 5, 1))
    assert_close(transform.forward, (0.6, 0.8, 0))
    transform.rotate((0, 1, 0), 90)
    assert_close(transform.forward, (0, 0.8, -0.6))
    transform.rotation = (10, 20, 30)
    assert transform.euler == pytest.approx((10, 20, 30))
    with pytest.raises(InvalidValueError, match=r"Transform\.rotation"):
        transform.rotation = (1, 2)


@pytest.mark.parametrize("moving", [False, True])
def test_the_calls_in_a_pass_do_not_grow_with_the_number_of_entities(moving):
    def calls(count):
        world, settle = placing_world()
        root = world.spawn(Transform())
        for index in range(count):
            world.spawn(Transform(), boxed((0, 0, 0), (1, 1, 1)), parent=root if index % 2 else None)
        settle()
        world.columns(Transform).position += moving
        return count_calls(settle)

    calls(4)  # the first pass imports and caches
    assert calls(4) == calls(200)


triples = st.tuples(*[st.integers(-3, 3)] * 3)
verbs = [
    "spawn",
    "spawn",
    "despawn",
    "reparent",
    "strip",
    "replace",
    "position",
    "rotation",
    "scale",
    "reshape",
]
edits = st.tuples(
    st.sampled_from(verbs), st.integers(0, 7), st.integers(0, 7), triples, angles, st.booleans()
)


@pytest.mark.slow
@given(st.lists(edits, min_size=15, max_size=40))
def test_matrices_and_boxes_are_right_after_any_history(history):
    world, settle = placing_world()
    local, boxes = {}, {}

    def expected(entity):
        own = placement(**local[entity]) if entity in local else np.eye(4)
        return own if world.parent(entity) is None else expected(world.parent(entity)) @ own

    for verb, pick, other, triple, degrees, look in history:
        choices = [*world.entities(), None]
        entity, parent = choices[pick % len(choices)], choices[other % len(choices)]
        if verb == "spawn" or entity is None:
            entity, verb = world.spawn(boxed((0, 0, 0), (1, 1, 1)), parent=parent), "replace"
            boxes[entity] = [(0, 0, 0), (1, 1, 1)]
        if verb == "replace":
            world.add(entity, Transform(triple, degrees))
            local[entity] = {"position": triple, "degrees": degrees, "scale": (1, 1, 1)}
        elif verb == "despawn":
            world.despawn(entity)
        elif verb == "reparent" and parent not in (entity, *world.descendants(entity)):
            world.set_parent(entity, parent)
        elif verb == "reshape":
            boxes[entity] = [triple, (4, 4, 4)]
            world.add(entity, boxed(*boxes[entity]))
        elif verb == "strip" and local.pop(entity, None):
            world.remove(entity, Transform)
        elif verb == "rotation" and entity in local:
            world.get(entity, Transform).rotation = local[entity]["degrees"] = degrees
        elif verb in ("position", "scale") and entity in local:
            getattr(world.get(entity, Transform), verb)[:] = local[entity][verb] = triple
        if not look:
            continue
        settle()
        assert [entity for entity, _ in world.query(Bounds)] == sorted(filter(world.alive, local))
        for entity, transform, bounds in world.query(Transform, Bounds):
            matrix, ends = expected(entity), np.transpose(boxes[entity])
            corners = matrix[:3, :3] @ np.reshape(np.meshgrid(*ends), (3, 8)) + matrix[:3, 3:]
            assert_close(transform.world_from_local, matrix)
            assert_close([bounds.min, bounds.max], [corners.min(axis=1), corners.max(axis=1)])


@pytest.mark.parametrize(
    "statement",
    [
        "second.position = (0, 1, 0)",
        "second.scale = 2",
        "second.position[2] += 1",
        "second.position += (1, 0, 0)",
        "second.rotation[0] = 1",
        "view[0] = np.nan",
        "np.add(view, 1, out=view)",
        "columns.position[second.row, 1] = 5e-324",
        "columns.scale += np.eye(3)[1][:, None]",
        "columns.position = np.diag([0, 1, 0])",
    ],
)
def test_every_way_of_writing_is_noticed_once(statement):
    world, settle = placing_world()
    _, second, _ = (world.get(world.spawn(Transform()), Transform) for _ in range(3))
    columns = world.columns(Transform)
    settle()
    exec(statement, {"np": np, "second": second, "view": second.position, "columns": columns})
    settle()
    settle()
    assert columns.moved_at.tolist() == [1, 2, 1]


POSE = np.array([(0, 0, 2, 5), (0, 2, 0, 6), (-2, 0, 0, 7), (0, 0, 0, 1)])  # a yaw of 90°, at twice the size


@pytest.mark.parametrize("in_place", [False, True])
def test_writing_the_world_matrix_sets_the_pose(in_place):
    world, settle = placing_world()
    child, grandchild = Transform(), Transform((0, 0, 1))
    entity = world.spawn(
        child, boxed((0, 0, 0), (1, 1, 1)), parent=world.spawn(Transform((1, 0, 0), scale=4))
    )
    world.spawn(grandchild, parent=entity)
    settle()
    if in_place:
        child.world_from_local[:] = POSE
    else:
        child.world_from_local = POSE
    settle()
    assert_close([child.position, child.euler, child.scale], [(1, 1.5, 1.75), (0, 90, 0), (0.5, 0.5, 0.5)])
    assert_close(grandchild.world_position, (7, 6, 7))
    assert_close(world.get(entity, Bounds).min, (5, 6, 5))


@pytest.mark.parametrize("matrix", [np.eye(3), POSE.T, np.full((4, 4), np.nan)])
def test_a_faulty_world_matrix_changes_nothing(matrix):
    transform = Transform((1, 2, 3))
    with pytest.raises(InvalidValueError, match="world_from_local"):
        transform.world_from_local = matrix
    assert transform.position.tolist() == [1, 2, 3]


@pytest.mark.parametrize("pitch", [0, 30, 120])
def test_adding_to_the_yaw_goes_all_the_way_round(pitch):
    transform = Transform()
    transform.euler = pitch, 0, 0
    for step in range(1, 25):
        x, y, z = transform.euler
        transform.euler = x, y + 15, z
        yaw, tilt = np.radians([15 * step, pitch])
        assert_close(
            transform.forward, (np.sin(yaw), -np.cos(yaw) * np.sin(tilt), np.cos(yaw) * np.cos(tilt))
        )


def test_a_yaw_past_a_quarter_turn_reads_as_a_yaw():
    assert_close(Transform(rotation=(0, 135, 0)).euler, (0, 135, 0))


@pytest.mark.parametrize(("local", "forward"), [(False, (1, 0, 0)), (True, (0, -1, 0))])
def test_rotating_about_the_parents_axis_or_its_own(local, forward):
    transform = Transform(rotation=(0, 90, 0))
    transform.rotate((1, 0, 0), 90, local=local)
    assert_close(transform.forward, forward)


def test_looking_at_a_point_with_another_up():
    world, settle = placing_world()
    world.spawn(transform := Transform((1, 0, 0)))
    transform.look_at((5, 0, 0), up=(1, 0, 3))
    settle()
    assert_close(transform.world_from_local[:3, :3].T, [(0, 1, 0), (0, 0, 1), (1, 0, 0)])
    with pytest.raises(InvalidValueError, match="up"):
        transform.look_at((5, 0, 0), up=(0, 0, 0))


def test_a_change_of_parent_can_keep_the_world_pose():
    world, settle = placing_world()
    entity = world.spawn(transform := Transform((5, 6, 7), (0, 90, 0), 2))
    for parent in (world.spawn(Transform((1, 2, 3), (10, 20, 30), 3)), None):
        world.set_parent(entity, parent, keep_world_pose=True)
        settle()
        assert_close(transform.world_from_local, POSE)

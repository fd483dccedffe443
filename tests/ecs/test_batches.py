import esper
import numpy as np
import pytest

from cubelet_core import limits
from cubelet_core.errors import EntityError, InvalidValueError, LimitError
from ecs.world import World
from tests.ecs.parts import Health, Spot, Tag, Walker, ids, record_hooks
from tests.systems.placing import count_calls


def test_each_entity_has_its_own_copy_and_its_own_row(world):
    points = np.arange(9).reshape(3, 3)
    templates = Health(5), Tag("a"), Spot(team=2)
    first, second, third = world.spawn_batch(3, *templates, at=points)
    world.get(first, Health).points, world.get(first, Tag).label = 0, "b"
    found = [(h.points, t.label, s.at.tolist(), s.team) for _, h, t, s in world.query(Health, Tag, Spot)]
    assert found == [(0, "b", [0, 1, 2], 2), (5, "a", [3, 4, 5], 2), (5, "a", [6, 7, 8], 2)]
    assert world.entities() == [first, second, third]
    assert (templates[0].points, templates[1].label, templates[2].row) == (5, "a", -1)


def test_a_keyword_may_be_one_value_and_may_fill_a_required_component(world):
    world.spawn_batch(2, Walker(), at=(1, 2, 3), team=4)
    assert world.columns(Spot).at.tolist() == [[1, 2, 3]] * 2
    assert world.columns(Spot).team.tolist() == [4, 4]


def test_copies_are_checked_and_watched(world):
    entities, log = world.spawn_batch(2, Health()), world.watch(Health)
    log.take()
    world.get(entities[1], Health).points = 3
    assert log.take() == {entities[1]: {"points"}}
    with pytest.raises(InvalidValueError, match="entity 1"):
        world.get(entities[0], Health).points = -1


def test_hooks_run_once_each_and_see_the_whole_batch(world):
    calls, seen = record_hooks(world, Tag), []
    world.on_add(Tag, lambda *_: seen.append(len(world.entities())))
    world.despawn_batch(world.spawn_batch(2, Tag()))
    assert calls == [("add", 1, Tag), ("add", 2, Tag), ("remove", 1, Tag), ("remove", 2, Tag)]
    assert seen == [2, 2]


@pytest.mark.parametrize(
    ("count", "columns", "error"),
    [
        (-1, {}, InvalidValueError),
        (2.5, {}, InvalidValueError),
        (2, {"at": np.zeros((3, 3))}, InvalidValueError),
        (2, {"at": np.zeros((2, 2))}, InvalidValueError),
        (2, {"at": [["1", "2", "3"]] * 2}, InvalidValueError),
        (2, {"att": 0}, InvalidValueError),
        (2, {"speed": 1}, InvalidValueError),
        (2, {"parent": 99}, EntityError),
        (int(limits.ENTITIES.most) + 1, {}, LimitError),
    ],
)
def test_a_faulty_batch_spawns_nothing(world, count, columns, error):
    with pytest.raises(error):
        world.spawn_batch(count, Spot(), **columns)
    assert world.entities() == []
    assert len(world.columns(Spot)) == 0


def test_despawning_takes_descendants_and_bears_repeats_and_the_dead(world):
    roots = world.spawn_batch(3, Spot())
    world.spawn(parent=world.spawn_batch(2, Spot(), parent=roots[0])[1])
    world.despawn(roots[1])
    world.despawn_batch([roots[0], roots[0], roots[1]])
    assert world.entities() == [roots[2]]
    with pytest.raises(EntityError):
        world.despawn_batch([roots[2], "Post"])
    assert world.alive(roots[2])


def test_holes_are_filled_and_large_columns_keep_their_values(world):
    old = world.spawn_batch(20_000, Spot(), team=np.arange(20_000))
    world.despawn_batch(old[::2])
    world.spawn_batch(15_000, Spot(), team=-1)
    assert len(world.columns(Spot)) == 25_000
    assert world.columns(Spot).team[world.rows(Spot)].tolist() == [*range(1, 20_000, 2), *[-1] * 15_000]
    assert ids(world.query(Spot)) == world.entities()


def calls_among(count, change):
    world = World()
    world.spawn_batch(count, Spot(), Health())

    def turn():
        change(world)
        next(world.query(Spot, Health))
        world.rows(Spot)

    turn()
    return count_calls(turn)


@pytest.mark.parametrize(
    "change",
    [
        lambda world: world.spawn(Spot(), Health()),
        lambda world: world.despawn(world.spawn(Spot(), Health())),
        lambda world: world.lend_to_esper(lambda: esper.create_entity(Spot(), Health())),
    ],
    ids=["spawn", "despawn", "esper"],
)
def test_one_change_costs_no_python_for_the_other_entities(change):
    assert calls_among(2000, change) <= calls_among(100, change) + 10  # a search among matches takes log n

import copy
import pickle
from typing import Any

import msgspec
import numpy as np
import pytest

from cubelet_core.errors import InvalidValueError
from ecs.changes import WHOLE
from ecs.component import Component
from tests.ecs.parts import Health, Tag


class Pair(Component):
    left: Health | None = None
    right: Health | None = None


class Squad(Component):
    leader: Health = msgspec.field(default_factory=Health)
    members: tuple[Health, ...] = ()
    scouts: Pair | None = None


@pytest.mark.parametrize(
    "value", [[1, 2], (1, 2.0), np.array([1, 2], np.float32), (np.float64(1), np.int8(2))]
)
def test_sequences_become_what_the_annotation_says(world, value):
    assigned, given = Health(), Health(home=value)
    assigned.home = value
    world.spawn(given)
    assert repr(assigned.home) == repr(given.home) == "(1.0, 2.0)"


def test_a_field_that_asks_for_an_array_or_for_anything_keeps_it(world):
    class Free(Component):
        grid: np.ndarray
        anything: Any

    grid = np.eye(2)
    free = Free(grid, (1, 2))
    world.spawn(free)
    assert (free.grid is grid, free.anything) == (True, (1, 2))


def test_a_frozen_component_is_checked_too(world):
    class Badge(Component, frozen=True):
        at: tuple[int, int]

    badge = world.get(world.spawn(Badge([1, 2])), Badge)
    assert badge.at == (1, 2)
    with pytest.raises(AttributeError):
        badge.at = (3, 4)


@pytest.mark.parametrize(
    ("field", "value"), [("points", -1), ("points", "3"), ("points", 1.5), ("home", (1,))]
)
def test_a_wrong_value_names_entity_and_field_and_changes_nothing(world, field, value):
    health = world.get(world.spawn(Health(), name="Bob"), Health)
    log = world.watch(Health)
    log.take()
    with pytest.raises(InvalidValueError, match=rf"^'Bob': Health\.{field} cannot be"):
        setattr(health, field, value)
    assert (health, bool(log)) == (Health(), False)


def test_a_misspelt_field_lists_the_fields():
    with pytest.raises(AttributeError, match="no field 'point'; it has points, home"):
        Health().point = 1


@pytest.mark.parametrize(
    "squad", [Squad(leader=Health(-1)), Squad(members=[Health(-1)]), Squad(scouts=Pair(Health(-1)))]
)
def test_nested_components_are_checked(world, squad):
    with pytest.raises(InvalidValueError, match=r"Health\.points cannot be -1"):
        world.spawn(squad)


def test_logs_tell_who_changed_what(world):
    shared = Health()
    first, second = world.spawn(shared), world.spawn(shared, Tag())
    log, slow = world.watch(Health), world.watch(Health)
    assert log.take() == {first: {WHOLE}, second: {WHOLE}}
    world.remove(second, Tag)
    assert log.take() == {}
    shared.points, shared.home = 1, (1, 1)
    assert log.take() == {first: {"points", "home"}, second: {"points", "home"}}
    world.despawn(second)
    shared.points = 2
    assert list(log.take().items()) == [(first, {"points"}), (second, {WHOLE})]
    assert slow.take()[first] == {WHOLE, "points", "home"}


def test_a_nested_change_counts_as_the_outer_fields_while_it_is_nested(world):
    member, scout = Health(), Health()
    squad = Squad(members=(member,), scouts=Pair(scout, scout))
    entity, log = world.spawn(squad), world.watch(Squad)

    def noticed(health):
        log.take()
        health.points += 1
        return log.take().get(entity)

    assert [noticed(part) for part in (squad.leader, member, scout)] == [{"leader"}, {"members"}, {"scouts"}]
    former, squad.leader, squad.members, squad.scouts.left = squad.leader, member, (), None
    assert [noticed(part) for part in (former, member, scout)] == [None, {"leader"}, {"scouts"}]
    world.remove(entity, Squad)
    assert [noticed(part) for part in (member, scout)] == [None, None]


def test_a_copy_is_not_watched(world):
    health = world.get(world.spawn(Health()), Health)
    log = world.watch(Health)
    log.take()
    twins = [copy.copy(health), copy.deepcopy(health), pickle.loads(pickle.dumps(health))]
    for twin in (*twins, msgspec.structs.replace(health)):
        twin.points = 1
    assert (health.points, bool(log)) == (10, False)

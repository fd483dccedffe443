import copy
import pickle

import pytest

from cubelet_core.errors import EntityError, InvalidValueError
from tests.ecs.parts import Spot, Tag


def test_a_handle_keeps_its_values_into_a_world_and_out_again(world):
    spot = Spot(at=(1, 2, 3))
    spot.at[0] = 4
    assert Spot().at.tolist() == [0, 0, 0]
    entity = world.spawn(spot)
    world.columns(Spot).at += 1
    spot.speed = 9
    world.remove(entity, Spot)
    world.spawn(Spot())
    assert spot.values() == {"at": [5, 3, 4], "team": 7}
    world.add(entity, spot)
    assert (spot.at.tolist(), spot.speed) == ([5, 3, 4], 0)


def test_handles_stay_right_as_columns_grow(world):
    spots = [Spot(team=number) for number in range(200)]
    for spot in spots:
        world.spawn(spot)
    columns = world.columns(Spot)
    columns.at[:, 1] = columns.team * 2
    spots[0].at[2] = 5
    assert [spot.at[1] for spot in spots] == list(range(0, 400, 2))
    assert (len(columns), columns.at[0, 2]) == (200, 5)


def test_a_despawned_handle_raises_and_cannot_reach_the_next_owner_of_its_row(world):
    spot = Spot(team=1)
    world.despawn(world.spawn(spot))
    assert world.columns(Spot).entities.tolist() == [-1]
    world.columns(Spot).at += 1
    heir = world.spawn(Spot())
    for use in (lambda: spot.at, lambda: setattr(spot, "team", 2), spot.values):
        with pytest.raises(EntityError, match="despawned"):
            use()
    assert world.get(heir, Spot).values() == {"at": [0, 0, 0], "team": 7}
    assert (len(world.columns(Spot)), repr(spot)) == (1, "Spot(<despawned>)")


def test_a_handle_has_one_entity_but_its_copies_are_free(world):
    spot = Spot(at=(1, 2, 3))
    world.spawn(spot)
    with pytest.raises(InvalidValueError, match="belongs to another entity"):
        world.spawn(spot)
    for twin in (copy.copy(spot), copy.deepcopy(spot), pickle.loads(pickle.dumps(spot))):
        world.spawn(twin)
        twin.at[0] += 1
    assert world.columns(Spot).at[:, 0].tolist() == [1, 2, 2, 2]


@pytest.mark.parametrize(
    "value", [None, "12", (1,), (1, 2), (9, None, 9), (9, 9, "x"), [(1, 2), 3], 10**400, 1j]
)
def test_a_wrong_value_is_refused_and_changes_nothing(value):
    spot = Spot(at=(1, 2, 3))
    with pytest.raises(InvalidValueError, match=r"Spot\.at takes 3 numbers"):
        spot.at = value
    assert spot.at.tolist() == [1, 2, 3]


def test_misspelt_columns_are_errors(world):
    with pytest.raises(TypeError, match="no column 'att'"):
        Spot(att=1)
    for target in (Spot(), world.columns(Spot)):
        with pytest.raises(AttributeError):
            target.att = 1


def test_rows_follow_the_query(world):
    first, second, third = (world.spawn(Spot(), Tag()) for _ in range(3))
    world.despawn(first)
    fourth = world.spawn(Spot(), Tag())
    world.remove(third, Tag)
    entities = world.columns(Spot).entities
    assert entities[world.rows(Spot, Tag)].tolist() == [second, fourth]
    assert entities[world.rows(Spot, without=(Tag,))].tolist() == [third]
    assert not world.rows(Spot).flags.writeable

"""Code that was written for esper, and calls it behind the world's back."""

from contextlib import suppress
from dataclasses import dataclass

import esper
import pytest

from cubelet_core.errors import EntityError, InvalidValueError
from ecs.schedule import Schedule
from ecs.world import World
from tests.ecs.parts import Health, Spot, Tag, Walker, ids, record_hooks


def test_processors_run_on_their_own_world_with_or_without_dt(world):
    @dataclass
    class Move(esper.Processor):
        speed: float

        def process(self, dt):
            for _, spot in esper.get_component(Spot):
                spot.at[0] += self.speed * dt

    class Heal(esper.Processor):
        def process(self):
            for _, health in esper.get_component(Health):
                health.points += 1

    other = World()
    spot, health, bystander = Spot(), Health(1), Health(1)
    world.spawn(spot, health)
    other.spawn(bystander)
    schedule = Schedule(world)
    schedule.add(Move(120))
    schedule.add(Heal())
    schedule.step()
    assert (spot.at[0], health.points, bystander.points, esper.current_world) == (2, 2, 1, "default")


def test_created_entities_are_taken_on(world):
    calls, log = record_hooks(world, Walker, Spot), world.watch(Health)
    assert ids(world.query(Spot)) == []
    world.lend_to_esper(lambda: esper.create_entity(Walker(), Health(home=[1, 2])))
    (entity,) = ids(world.query(Spot))
    assert calls == [("add", entity, Walker), ("add", entity, Spot)]
    assert (world.columns(Spot).entities.tolist(), world.get(entity, Health).home) == ([entity], (1, 2))
    log.take()
    world.get(entity, Health).points = 3
    assert log.take() == {entity: {"points"}}


@pytest.mark.parametrize("immediate", [False, True])
def test_deleted_entities_are_despawned_with_their_children(world, immediate):
    spot, seen = Spot(), {}
    parent = world.spawn(spot, name="Gone")
    child = world.spawn(Spot(), parent=parent)
    world.on_remove(Spot, lambda entity, _: seen.update({entity: world.alive(entity)}))
    assert ids(world.query(Spot)) == [parent, child]
    world.lend_to_esper(lambda: esper.delete_entity(parent, immediate))
    assert world.entities() == ids(world.query(Spot)) == []
    assert seen == {parent: not immediate, child: True}
    for use in (lambda: spot.at, lambda: world.find("Gone")):
        with pytest.raises(EntityError):
            use()


def test_components_moved_and_replaced(world):
    spot = Spot(team=3)
    giver, taker = world.spawn(spot), world.spawn(Spot())
    calls = record_hooks(world, Spot)
    world.lend_to_esper(lambda: esper.add_component(taker, esper.remove_component(giver, Spot)))
    assert calls == [("remove", giver, Spot), ("remove", taker, Spot), ("add", taker, Spot)]
    assert (world.columns(Spot).entities[spot.row], spot.team) == (taker, 3)


def test_esper_and_the_world_may_be_called_in_turn(world):
    entity = world.spawn(Spot())

    def process():
        esper.remove_component(entity, Spot)
        world.add(entity, Spot())
        brief = esper.create_entity(Tag())
        list(world.query(Tag))
        esper.delete_entity(brief, immediate=True)
        esper.delete_entity(both := world.spawn(Health()))
        world.despawn(both)

    world.lend_to_esper(process)
    assert world.columns(Spot).entities.tolist() == world.entities() == [entity]
    assert ids(world.query(Tag)) == []


def test_a_component_under_an_alias_is_taken_on_once(world):
    class Special(Tag):
        pass

    entity, calls = world.spawn(), record_hooks(world, Tag, Special)
    world.lend_to_esper(lambda: esper.add_component(entity, Special(), type_alias=Tag))
    world.lend_to_esper(esper.create_entity)
    assert (calls, ids(world.query(Tag))) == ([("add", entity, Tag)], [entity])


def test_deleting_a_missing_entity_is_harmless(world):
    world.lend_to_esper(lambda: esper.delete_entity(1))
    entity = world.spawn(Tag())
    world.lend_to_esper(esper.process)
    assert ids(world.query(Tag)) == [entity] == [1]


def test_adding_to_a_missing_entity_leaves_queries_sound(world):
    def blunder():
        esper.add_component(2, Tag())

    def hidden_blunder():
        with suppress(KeyError):
            blunder()

    entity, found = world.spawn(Tag()), []
    with pytest.raises(KeyError):
        world.lend_to_esper(blunder)
    world.lend_to_esper(lambda: found.extend(esper.get_component(Tag)))
    world.lend_to_esper(hidden_blunder)
    assert world.spawn(Health()) == 2
    assert ids(found) == ids(world.query(Tag)) == [entity]


def test_the_world_catches_up_after_an_error_or_a_switch(world):
    def process():
        esper.create_entity(Spot())
        esper.switch_world("default")
        raise RuntimeError

    with pytest.raises(RuntimeError):
        world.lend_to_esper(process)
    assert world.columns(Spot).entities.tolist() == world.entities() == [1]


def test_a_faulty_component_is_refused_and_the_others_are_taken_on(world):
    with pytest.raises(InvalidValueError, match=r"entity 1: Health\.points"):
        world.lend_to_esper(lambda: (esper.create_entity(Health(-1)), esper.create_entity(Spot())))
    assert (ids(world.query(Health)), world.columns(Spot).entities.tolist()) == ([], [2])


def test_clearing_the_database_starts_afresh(world):
    parent = world.spawn(Spot(), name="Old")
    world.spawn(parent=parent)
    newest = world.spawn()
    world.lend_to_esper(lambda: (esper.clear_database(), esper.create_entity(Tag()), esper.create_entity()))
    assert [(world.name(entity), world.parent(entity)) for entity in world.entities()] == [("", None)] * 2
    assert world.columns(Spot).entities.tolist() == [-1]
    assert world.spawn() > newest


def test_a_processor_that_spoils_its_query_result_does_not_spoil_ours(world):
    entity = world.spawn(Tag(), Health())
    world.lend_to_esper(lambda: esper.get_components(Tag, Health).clear())
    assert ids(world.query(Tag, Health)) == [entity]

import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import esper
import numpy as np
import pytest

from cubelet_core import limits
from cubelet_core.errors import EntityError, InvalidValueError, LimitError
from ecs.changes import Hierarchy
from ecs.component import Component
from ecs.warnings import Warnings
from ecs.world import World
from tests.ecs.parts import Health, Spot, Tag, Walker, ids


def test_components_come_and_go(world):
    first, second = Tag("first"), Tag("second")
    entity = world.spawn(first)
    assert world.get(entity, Tag) is first
    world.add(entity, second)
    assert world.remove(entity, Tag) is second
    assert (world.alive(entity), world.components(entity), world.try_get(entity, Tag)) == (True, [], None)
    for call in (world.get, world.remove):
        with pytest.raises(EntityError, match=f"entity {entity} has no Tag"):
            call(entity, Tag)


def test_a_stale_id_is_never_used_again_and_has_nothing(world):
    stale = world.spawn(Tag(), name="Old")
    world.despawn(stale)
    world.despawn(stale)
    assert world.spawn(Tag()) != stale
    assert (world.alive(stale), world.has(stale, Tag), world.try_get(stale, Tag)) == (False, False, None)


@pytest.mark.parametrize(
    "use",
    [
        lambda world, stale, other: world.get(stale, Tag),
        lambda world, stale, other: world.add(stale, Tag()),
        lambda world, stale, other: world.remove(stale, Tag),
        lambda world, stale, other: world.components(stale),
        lambda world, stale, other: world.name(stale),
        lambda world, stale, other: world.parent(stale),
        lambda world, stale, other: world.children(stale),
        lambda world, stale, other: world.descendants(stale),
        lambda world, stale, other: world.ancestors(stale),
        lambda world, stale, other: world.set_parent(stale, other),
        lambda world, stale, other: world.set_parent(other, stale),
        lambda world, stale, other: world.spawn(Tag(), parent=stale),
    ],
)
def test_any_other_use_of_a_stale_id_raises_and_changes_nothing(world, use):
    stale, other = world.spawn(Tag()), world.spawn(Tag())
    world.despawn(stale)
    with pytest.raises(EntityError, match="does not exist"):
        use(world, stale, other)
    assert world.entities() == ids(world.query(Tag)) == [other]


def test_ids_from_an_array_come_back_as_plain_integers(world):
    child, parent = np.array([world.spawn(), world.spawn()], np.int32)
    log = world.watch(Tag, Hierarchy)
    world.add(child, Tag())
    world.set_parent(child, parent)
    seen = [*ids(world.query(Tag)), *log.take(), world.parent(child), *world.children(parent)]
    assert [type(entity) for entity in seen] == [int] * 4


@pytest.mark.parametrize(
    ("components", "message"),
    [
        ((Tag(), Tag()), "one component of each type"),
        ((Tag, Health), r"Tag\(\), not the class"),
        ((Tag(), Health(points=-1)), "Health.points cannot be -1"),
    ],
)
def test_faulty_components_are_refused_whole(world, components, message):
    with pytest.raises(InvalidValueError, match=f"'Bob': .*{message}"):
        world.spawn(*components, name="Bob")
    entity = world.spawn(name="Ann")
    with pytest.raises(InvalidValueError, match=f"'Ann': .*{message}"):
        world.add(entity, *components)
    assert (world.entities(), world.components(entity)) == ([entity], [])


def test_required_components_are_added_with_their_own_and_replace_nothing(world):
    class Runner(Component):
        requires = (Walker,)

    assert [type(part) for part in world.components(world.spawn(Runner()))] == [Runner, Walker, Spot]
    placed = world.spawn(Spot(team=2))
    world.add(placed, Runner())
    assert world.get(placed, Spot).team == 2


def test_names(world):
    first, second = world.spawn(name="Crate"), world.spawn(name="Crate")
    assert (world.find("Crate"), world.name(second), world.name(world.spawn())) == (first, "Crate", "")
    world.despawn(first)
    assert world.find("Crate") == second
    with pytest.raises(EntityError, match="did you mean 'Crate'"):
        world.find("crates")


def test_the_number_of_entities_is_limited(world, monkeypatch):
    monkeypatch.setattr(limits, "ENTITIES", limits.Limit(1, "entities"))
    world.spawn()
    with pytest.raises(LimitError):
        world.spawn()


def test_queries_go_oldest_first_whatever_the_history(world):
    entities = [world.spawn() for _ in range(300)][::37]
    for entity in reversed(entities):
        world.add(entity, Health(entity), Tag())
    world.add(entities[1], Spot())
    assert list(world.query(Tag, Health)) == [(entity, Tag(), Health(entity)) for entity in entities]
    assert ids(world.query(Tag, without=(Spot,))) == [entities[0], *entities[2:]]
    world.remove(entities[1], Spot)
    assert ids(world.query(Tag, without=(Spot,))) == entities


def test_changes_during_a_query(world):
    first, despawned, stripped, excluded, replaced = (world.spawn(Tag("old")) for _ in range(5))
    late, seen = world.spawn(), []
    for entity, tag in world.query(Tag, without=(Health,)):
        seen.append((entity, tag.label))
        if entity == first:
            world.despawn(first)
            world.despawn(despawned)
            world.remove(stripped, Tag)
            world.add(excluded, Health())
            world.add(replaced, Tag("new"))
            world.add(late, Tag())
            born = world.spawn(Tag())
            assert ids(world.query(Tag, without=(Health,))) == [replaced, late, born]
    assert seen == [(first, "old"), (replaced, "new")]


def test_resources(world):
    with pytest.raises(EntityError, match="no Tag resource"):
        world.resource(Tag)
    assert world.ensure_resource(Tag) is world.ensure_resource(Tag) is world.resource(Tag)
    world.set_resource(Tag("mine"))
    assert world.ensure_resource(Tag).label == "mine"


def test_each_warning_is_logged_once_as_plain_text(caplog):
    warnings = Warnings()
    for _ in range(2):
        warnings.add("odd \x1b[2J")
        warnings.add("missing", fault=True)
    assert caplog.messages == ["odd \\x1b[2J", "missing"]
    assert (warnings.messages, warnings.faults) == (["odd \x1b[2J", "missing"], ["missing"])


def test_worlds_in_threads_keep_apart_and_leave_espers_own_world_alone():
    def play(label):
        world = World()
        for turn in range(300):
            entity = world.spawn(Tag(label))
            world.lend_to_esper(lambda: esper.create_entity(Tag(label)))
            if turn % 6:
                world.despawn(entity)
                world.despawn(entity + 1)
        return [tag.label for _, tag in world.query(Tag)]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(play, "abcd")) == [[label] * 100 for label in "abcd"]
    finally:
        sys.setswitchinterval(interval)
    assert (esper.current_world, esper.get_component(Tag)) == ("default", [])


def test_a_dropped_world_is_freed():
    world, tag = World(), Tag()
    world.spawn(tag, Health(), Spot())
    world.on_add(Tag, lambda entity, _, world=world: world.despawn(entity))
    list(world.query(Tag))
    freed = [weakref.ref(world), weakref.ref(tag)]
    del world, tag
    gc.collect()
    World()
    assert [ref() for ref in freed] == [None, None]

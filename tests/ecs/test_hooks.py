import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cubelet_core.errors import EntityError
from ecs.world import World
from tests.ecs.parts import Health, Spot, Tag, record_hooks


def test_hooks_see_the_entity_whole(world):
    seen = []

    def look(entity, tag):
        seen.append((tag.label, world.name(entity), world.parent(entity), world.get(entity, Spot).team))

    world.on_add(Tag, look)
    world.on_remove(Tag, look)
    parent = world.spawn()
    entity = world.spawn(Tag("a"), Spot(team=3), name="Bob", parent=parent)
    world.add(entity, Tag("b"))
    world.add(entity, world.get(entity, Tag))
    world.despawn(parent)
    assert seen == [(label, "Bob", parent, 3) for label in "aabb"]


@pytest.mark.parametrize("outer", ["remove", "despawn"])
@pytest.mark.parametrize("inner", ["remove", "despawn", "add"])
def test_a_remove_hook_that_touches_its_own_component_runs_once(world, outer, inner):
    actions = {
        "remove": lambda entity: world.remove(entity, Spot),
        "despawn": world.despawn,
        "add": lambda entity: world.add(entity, Spot()),
    }
    entity = world.spawn(Spot())
    world.on_remove(Spot, lambda entity, _: actions[inner](entity))
    calls = record_hooks(world, Spot)
    actions[outer](entity)
    assert calls == [("remove", entity, Spot)]
    assert not world.has(entity, Spot)
    assert world.columns(Spot).entities.tolist() == [-1]


def test_what_a_hook_gives_a_dying_entity_goes_with_it(world):
    calls = record_hooks(world, Spot)
    world.on_remove(Tag, lambda entity, _: (world.add(entity, Spot()), world.spawn(parent=entity)))
    entity = world.spawn(Tag())
    world.despawn(entity)
    assert calls == [("add", entity, Spot), ("remove", entity, Spot)]
    assert world.entities() == []


def test_no_remove_hook_comes_without_its_add_hook(world):
    world.on_add(Tag, lambda entity, _: world.despawn(entity))
    calls = record_hooks(world, Health)
    entity = world.spawn(Tag(), Health())
    assert calls == [("add", entity, Health), ("remove", entity, Health)]


def test_a_child_may_despawn_its_parent_or_save_its_sibling(world):
    parent = world.spawn()
    child = world.spawn(Tag(), parent=parent)
    world.on_remove(Tag, lambda *_: world.despawn(parent))
    world.despawn(child)
    assert world.entities() == []

    parent = world.spawn()
    world.spawn(Health(), parent=parent)
    sibling = world.spawn(parent=parent)
    world.on_remove(Health, lambda *_: world.set_parent(sibling, None))
    world.despawn(parent)
    assert world.entities() == [sibling]


def test_a_hook_that_raises_stops_the_removal(world):
    world.on_remove(Tag, lambda _, tag: int(tag.label))
    entity = world.spawn(Spot(team=2), Tag("x"))
    with pytest.raises(ValueError, match="invalid literal"):
        world.despawn(entity)
    assert world.get(entity, Spot).team == 2
    world.add(entity, Health())
    world.get(entity, Tag).label = "1"
    world.despawn(entity)
    assert not world.alive(entity)


KINDS = (Tag, Health, Spot)
actions = st.tuples(
    st.sampled_from(["spawn", "despawn", "add", "add", "remove"]),
    st.integers(0, 2),
    st.lists(st.sampled_from(KINDS), min_size=1, unique=True),
)


@settings(max_examples=200)
@given(st.lists(actions, min_size=8, max_size=30))
def test_hooks_pair_up_whatever_they_do(script):
    """Each hook plays the script's next action, so that the actions nest in every way."""
    world, remaining, open_calls = World(), iter(script), {}

    def act(verb, pick, kinds):
        entity = (world.entities() or [None])[pick % (len(world.entities()) or 1)]
        if verb == "spawn" or entity is None:
            world.spawn(*(kind() for kind in kinds), parent=entity if pick else None)
        elif verb == "despawn":
            world.despawn(entity)
        elif verb == "remove" and world.has(entity, kinds[0]):
            world.remove(entity, kinds[0])
        elif verb == "add":
            try:
                world.add(entity, *(kind() for kind in kinds))
            except EntityError:
                assert not world.alive(entity)

    def hook(listener, adding):
        def call(entity, component):
            assert world.get(entity, type(component)) is component
            key = (listener, entity, type(component))
            if adding:
                assert open_calls.setdefault(key, component) is component
            else:
                assert open_calls.pop(key) is component
            if listener == 0 and (action := next(remaining, None)):
                act(*action)

        return call

    for kind in KINDS:
        for listener in range(2):
            world.on_add(kind, hook(listener, adding=True))
            world.on_remove(kind, hook(listener, adding=False))
    for action in remaining:
        act(*action)

    held = {(n, e, type(part)) for e in world.entities() for part in world.components(e) for n in range(2)}
    assert open_calls.keys() == held
    rows = world.columns(Spot).entities
    assert sorted(rows[rows >= 0]) == [entity for entity, _ in world.query(Spot)]
    assert all(world.alive(above) for entity in world.entities() for above in world.ancestors(entity))

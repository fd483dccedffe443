import pytest

from cubelet_core import limits
from cubelet_core.errors import InvalidValueError, LimitError
from ecs.changes import Hierarchy
from tests.ecs.parts import Tag, record_hooks


def chain(world, length):
    entities = [world.spawn()]
    for _ in range(length - 1):
        entities.append(world.spawn(parent=entities[-1]))
    return entities


def test_relatives(world):
    root, child, grandchild = chain(world, 3)
    sibling = world.spawn(parent=root)
    world.set_parent(child, root)
    assert world.children(root) == [child, sibling]
    assert world.descendants(root) == [child, sibling, grandchild]
    assert world.ancestors(grandchild) == [child, root]
    world.set_parent(child, None)
    assert (world.parent(child), world.descendants(root)) == (None, [sibling])


def test_cycles_are_refused(world):
    root, _, leaf = chain(world, 3)
    for parent in (root, leaf):
        with pytest.raises(InvalidValueError, match="its own ancestor"):
            world.set_parent(root, parent)
    assert world.parent(root) is None


def test_depth_is_limited_and_the_deepest_tree_can_be_despawned(world):
    long, short = chain(world, limits.HIERARCHY_DEPTH.most), chain(world, 3)
    with pytest.raises(LimitError):
        world.spawn(parent=long[-1])
    with pytest.raises(LimitError):
        world.set_parent(short[0], long[-3])
    world.set_parent(short[0], long[-4])
    world.despawn(long[0])
    assert world.entities() == []


def test_children_are_despawned_first(world):
    entities = chain(world, 3)
    for entity in entities:
        world.add(entity, Tag())
    calls = record_hooks(world, Tag)
    world.despawn(entities[0])
    assert calls == [("remove", entity, Tag) for entity in reversed(entities)]


def test_a_log_hears_of_new_parents(world):
    root, child = chain(world, 2)
    log = world.watch(Hierarchy)
    assert list(log.take()) == [child]
    world.set_parent(child, root)
    world.spawn()
    assert not log
    world.set_parent(child, None)
    assert list(log.take()) == [child]

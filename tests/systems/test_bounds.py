import numpy as np

from components.geometry import Bounds, Geometry
from components.transform import Transform
from cubelet_core.assets.model import Model
from cubelet_core.geometry.aabb import Aabb
from systems.bounds import scene_bounds
from tests.geometry.strategies import assert_close
from tests.systems.placing import boxed, placing_world

UNIT = boxed((0, 0, 0), (1, 1, 1))


def test_the_world_box_has_the_pivot_and_the_transform():
    world, settle = placing_world()
    entity = world.spawn(
        Transform((10, 0, 0), (0, 45, 0), (1, 2, 1)), boxed((5, 5, 5), (7, 8, 7), "bbox_bottom_center")
    )
    settle()
    box, reach = world.get(entity, Bounds).aabb, 2**0.5
    assert_close([box.min, box.max], [(10 - reach, 0, -reach), (10 + reach, 6, reach)])


def test_the_box_follows_a_parent_and_a_new_shape():
    world, settle = placing_world()
    parent = Transform()
    entity = world.spawn(Transform(), UNIT, parent=world.spawn(parent))
    settle()
    parent.position[0] = 4
    settle()
    assert world.get(entity, Bounds).aabb == Aabb((4, 0, 0), (5, 1, 1))
    world.add(entity, boxed((0, 0, 0), (2, 2, 2)))
    settle()
    assert world.get(entity, Bounds).aabb == Aabb((4, 0, 0), (6, 2, 2))


def test_there_is_no_box_without_a_place_and_a_shape():
    world, settle = placing_world()
    unplaced, shapeless, emptied = (world.spawn(Transform(), UNIT) for _ in range(3))
    settle()
    world.remove(unplaced, Transform)
    world.remove(shapeless, Geometry)
    world.add(emptied, Geometry(Model((), None)))
    settle()
    assert (list(world.query(Bounds)), scene_bounds(world)) == ([], None)


def test_the_scenes_box_leaves_out_what_is_gone_or_nowhere():
    world, settle = placing_world()
    assert scene_bounds(world) is None
    far, *_ = (world.spawn(Transform((x, 0, 0)), UNIT) for x in (99, -2, 3, np.nan, np.inf))
    settle()
    world.despawn(far)
    assert scene_bounds(world) == Aabb((-2, 0, 0), (4, 1, 1))

import gc
import weakref

import numpy as np
import pytest

from components.geometry import Geometry, Pivot
from cubelet_core.assets.model import Model, Part
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.primitives import primitive
from cubelet_core.geometry.rotations import compose
from ecs.warnings import Warnings
from tests.systems.placing import boxed, placing_world


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("raw", Pivot((0, 0, 0), Aabb((1.5, 2.5, -0.5), (6.5, 5.5, 0.5)))),
        ("bbox_center", Pivot((-4, -4, 0), Aabb((-2.5, -1.5, -0.5), (2.5, 1.5, 0.5)))),
        ("bbox_bottom_center", Pivot((-4, -2.5, 0), Aabb((-2.5, 0, -0.5), (2.5, 3, 0.5)))),
    ],
)
def test_one_box_over_all_parts_is_moved_and_shared(mode, expected):
    world, settle = placing_world()
    parts = [Part(primitive("cube"), model_from_mesh=compose([at])) for at in ((2, 3, 0), (6, 5, 0))]
    model = Model.from_parts(parts)
    first, second = (world.spawn(Geometry(model, mode)) for _ in range(2))
    settle()
    assert world.get(first, Pivot) == expected
    assert world.get(first, Pivot) is world.get(second, Pivot)
    assert model.bounds == Aabb((1.5, 2.5, -0.5), (6.5, 5.5, 0.5))


def test_the_pivot_follows_the_geometry_and_does_not_keep_its_model():
    world, settle = placing_world()
    entity = world.spawn(boxed((0, 0, 0), (2, 2, 2), "bbox_center"))
    world.despawn(world.spawn(boxed((0, 0, 0), (1, 1, 1))))
    settle()
    model = weakref.ref(world.get(entity, Geometry).model)
    world.add(entity, Geometry(model(), "bbox_bottom_center"))
    settle()
    assert world.get(entity, Pivot).offset == (-1, 0, -1)
    world.remove(entity, Geometry)
    settle()
    gc.collect()
    assert (world.has(entity, Pivot), model()) == (False, None)


@pytest.mark.parametrize(
    ("bounds", "cause"),
    [
        (None, "is empty"),
        (Aabb((0, 0, 0), (1, np.nan, 1)), "has bounds that are not finite"),
        (Aabb((0, -np.inf, 0), (1, 1, 1)), "has bounds that are not finite"),
        (Aabb([-1e308] * 3, [1e308] * 3), "has bounds that are not finite"),
    ],
)
def test_a_model_without_a_usable_box_warns_and_stays_raw(bounds, cause):
    world, settle = placing_world()
    entity = world.spawn(Geometry(Model((), bounds), "bbox_bottom_center"), name="House")
    settle()
    assert world.get(entity, Pivot) == Pivot((0, 0, 0), None)
    assert world.resource(Warnings).messages == [f"'House': its model {cause}, so its origin stays raw"]


@pytest.mark.parametrize("unit", [2.0**-1000, 2.0**1022])
def test_huge_and_tiny_models_are_centred(unit):
    world, settle = placing_world()
    entity = world.spawn(boxed([unit] * 3, [3 * unit] * 3, "bbox_center"))
    settle()
    assert world.get(entity, Pivot).bounds == Aabb([-unit] * 3, [unit] * 3)

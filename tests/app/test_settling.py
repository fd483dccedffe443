"""What an App works out by itself, and when."""

import numpy as np
import pytest

from cubelet import (
    App,
    Bounds,
    Collider,
    CubeBox,
    CubeObject,
    MeshRenderer,
    Transform,
)
from tests.systems.placing import count_calls


@pytest.mark.parametrize("phase", ["input", "control", "prepare", "react", "frame"])
def test_a_system_of_any_phase_may_query_what_it_has_just_spawned(phase):
    app, distances = App(size=(8, 8)), []

    def system(world, dt):
        box = CubeBox.from_dense(np.full((2, 2, 2), 0xFF0000FF, np.uint32))
        spawned = world.spawn(CubeObject(box=box, voxel_size=1, origin_mode="raw"), Collider())
        distances.append(app.voxels.raycast((1, 9, 1), (0, -1, 0)).distance)
        distances.append(app.physics.raycast((1, 9, 1), (0, -1, 0)).distance)
        world.despawn(spawned)

    app.add_system(system, phase)
    app.step()
    app.render()
    assert 2 <= len(distances) <= 8
    assert distances == pytest.approx([7] * len(distances))


def test_entities_outlive_a_hook_that_raises():
    app, raised = App(), []

    def hook(entity, bounds):
        if not raised:
            raised.append(entity)
            raise RuntimeError

    app.world.on_add(Bounds, hook)
    entities = [app.world.spawn(Transform((2 * x, 0, 0)), MeshRenderer()) for x in range(3)]
    with pytest.raises(RuntimeError):
        app.render()
    assert sorted(app.render().boxes) == entities


def test_nested_colliders_cost_in_proportion_to_their_depth():
    def calls(depth):
        app, parent = App(), None
        for _ in range(depth):
            parent = app.world.spawn(Transform((0, 2, 0)), Collider(), parent=parent)
        return count_calls(app.step)

    calls(2)  # starts an engine
    assert calls(200) < 15 * calls(20)

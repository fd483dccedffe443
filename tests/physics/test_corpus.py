"""Real scenes with bodies in them."""

import numpy as np
import pytest

from cubelet import App, Collider, RigidBody, Transform

# How many dynamic bodies each scene has above a floor; the others are beside theirs, and fall.
SCENES = {
    "converted/testcharactercontroller": 1,
    "tests/collision_visual_test": 1,
    "tests/testcolliders": 2,
    "tests/testphysics": 1,
    "tests/testrigidbody": 4,
}


def fixed_boxes(world):
    """Each fixed box collider as a matrix from the world to a cube from -1 to 1, read from its components."""
    for entity, collider, transform in world.query(Collider, Transform):
        body, size = world.try_get(entity, RigidBody), collider.size
        if (
            collider.collider_type in (None, "box")
            and not collider.is_trigger
            and (not body or body.body_type == "fixed")
        ):
            entity_from_cube = np.diag([size.width / 2, size.height / 2, size.depth / 2, 1])
            entity_from_cube[:3, 3] = collider.center
            yield np.linalg.inv(transform.world_from_local @ entity_from_cube)


def crosses(start, end):
    """Whether a segment meets the cube from -1 to 1."""
    along = np.where(end == start, 1e-30, end - start)
    times = np.sort([(-1 - start) / along, (1 - start) / along], axis=0)
    return max(times[0].max(), 0) <= min(times[1].min(), 1)


@pytest.mark.parametrize("scene", SCENES)
def test_no_body_sinks_through_a_floor(corpus, engine, scene):
    with App.load(corpus / "scenes/scenes" / f"{scene}.json", physics=engine) as app:
        floors = list(fixed_boxes(app.world))
        found = app.world.query(RigidBody, Transform)
        bodies = [transform for _, body, transform in found if body.body_type == "dynamic"]
        path = [[body.world_position for body in bodies]]
        for _ in range(300):
            app.step()
            path.append([body.world_position for body in bodies])
    points = np.insert(path, 3, 1, axis=2).swapaxes(0, 1)
    for floor in floors:
        for inside in (points @ floor.T)[..., :3]:
            assert not any(map(crosses, inside[:-1], inside[1:]))
    assert np.count_nonzero(points[:, -1, 1] > 0) == SCENES[scene]

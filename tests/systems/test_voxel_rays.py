import numpy as np

from cubelet import App, CubeBox, CubeObject, Transform


def test_a_ray_bounces_off_a_turned_and_scaled_object():
    random = np.random.default_rng(0)
    with App() as app:
        voxel = CubeObject(box=CubeBox.empty((4, 4, 4)).set((1, 1, 1), "#888888"), voxel_size=0.1)
        entity = app.world.spawn(Transform((7, 3, -2), (10, 20, 30), (3, 3, 3)), voxel)
        center = app.voxels.to_world(entity, (1.5, 1.5, 1.5))
        for direction in random.normal(size=(40, 3)):
            hit = app.voxels.raycast(center - 5 * direction / np.linalg.norm(direction), direction)
            assert (
                app.voxels.raycast(hit.point, direction - 2 * (direction @ hit.normal) * hit.normal) is None
            )

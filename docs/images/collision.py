"""Draws the picture of collision.md: `python -m docs.images.collision`."""

from pathlib import Path

from cubelet import App, Camera, Collider, CubeObject, Light, RigidBody, Transform, VoxelTerrain
from scenes.samples.make_assets.toys import voxel_models

PLACES = {"mug": (-3.4, 1.2), "duck": (0.6, 2.6), "lifebuoy": (3.8, -0.6), "mushroom": (-0.6, -3.4)}


def main() -> None:
    with App(size=(1280, 640), physics="rapier") as app:
        spawn, models = app.world.spawn, voxel_models()
        spawn(Transform((3, 9.5, 11)), Camera(fov=29, look_at=(0.4, 1.6, -0.4), antialias=True))
        spawn(Light("directional", intensity=2.6, direction_x=-0.5, direction_y=-0.8, direction_z=-0.3))
        spawn(Light("ambient", intensity=1.3))
        hills = VoxelTerrain(size=(256, 32, 256), heights=(4, 20), hill_width=48, grass="#aab8a0")
        spawn(CubeObject(terrain=hills, voxel_size=0.15, origin_mode="bbox_bottom_center"), Collider())
        for name, (x, z) in PLACES.items():
            spawn(
                Transform((x, 3.5, z), (0, 25, 0)), CubeObject(box=models[name], voxel_size=0.13), RigidBody()
            )
        app.step(240)
        app.overlays = {"colliders", "regions"}
        app.render().save(Path(__file__).with_suffix(".jpg"))


if __name__ == "__main__":
    main()

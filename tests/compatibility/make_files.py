"""Saves a release's files: `python -m tests.compatibility.make_files tests/compatibility/VERSION`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from cubelet import (
    App,
    Camera,
    Component,
    CubeBox,
    CubeObject,
    EntityRef,
    Joint,
    Light,
    Material,
    MeshRenderer,
    PhysicsSettings,
    RigidBody,
    Shot,
    Transform,
    render_batch,
    save_voxels,
)


class Quest(Component):
    reward_coins: int = 0
    goal: EntityRef = None


def save_scenes(folder):
    with App(physics="rapier", components=[Quest]) as app:
        world = app.world
        world.resource(PhysicsSettings).gravity = (0, -4, 0)
        app.materials["paint"] = Material(color="#336699", roughness=0.25)
        thrown = RigidBody(mass=2, velocity=(3, 0, 0))
        ball = world.spawn(Transform((0, 10, 0)), MeshRenderer("sphere", "paint"), thrown, name="Ball")
        post = world.spawn(Transform((5, 0, 0), (0, 90, 0), (2, 2, 2)), Quest(7, ball), name="Post")
        world.spawn(Transform((0, 0, 1)), Light("point", intensity=3), name="Lamp", parent=post)
        world.spawn(Transform((-9, 0, 0)), MeshRenderer(), RigidBody(), Joint("hinge"), name="Door")
        world.spawn(Transform((0, 2, 20)), Camera(fov=45, look_at=(0, 2, 0)), name="Eye")
        wall = CubeObject(box=CubeBox.empty((4, 3, 2)), voxel_size=0.5, origin_mode="raw")
        world.spawn(wall, name="Wall")
        wall.box = wall.box.fill_box((0, 0, 0), (4, 3, 1), "#ff8000").set((1, 1, 0), None)
        wall.box = wall.box.set((3, 2, 1), (10, 20, 30, 40))
        app.step(30)
        app.save(folder / "scene.json")
        app.save(folder / "scene.toml")


def save_recording(folder):
    with App() as app:
        recording = app.input.record()
        for action, value, steps in (("forward", 1, 2), ("up", 0.25, 3), ("forward", None, 1)):
            app.input.set(action, value)
            app.step(steps)
        recording.save(folder / "recording.json")


def save_batch(folder):
    with TemporaryDirectory() as models:
        pillar = Path(models, "pillar.vox")
        save_voxels(pillar, CubeBox.empty((1, 3, 1)).fill_box((0, 0, 0), (1, 3, 1), "#ff0000"))
        render_batch([pillar], folder / "batch", Shot(size=(16, 12)), jobs=1)
    # The manifest holds absolute paths, which say nothing to another machine.
    manifest = folder / "batch" / "manifest.jsonl"
    manifest.write_text(manifest.read_text().replace(models, "/models"))


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir(exist_ok=True)
    for save in (save_scenes, save_recording, save_batch):
        save(target)

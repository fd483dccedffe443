"""A first-person voxel sandbox: walk, dig, build and save. C shows the player from behind.

python examples/voxel_sandbox.py [--display window|terminal|none] [--frames N] [--file sandbox.json]
"""

import argparse
import math
from pathlib import Path

from cubelet import (
    SAMPLE_ASSETS,
    Animator,
    App,
    Camera,
    CharacterController,
    CubeletError,
    CubeObject,
    Fog,
    Light,
    MeshRenderer,
    RigidBody,
    Sky,
    Transform,
    VoxelTerrain,
    World,
    gaze,
)

EXPLORER = SAMPLE_ASSETS / "models/explorer.glb"
CELL = 0.5  # metres
REACH = 6  # metres
BLOCKS = {"brick": "#b5523b", "plank": "#c99a5b", "stone": "#8f9299", "leaf": "#3f8f45", "snow": "#f2f4f8"}
CONTROLS = {  # each action's keys, as the help shows them, and its bindings
    "dig": ("Left click or J", "mouse_left", "j", "pad_rb"),
    "build": ("Right click or K", "mouse_right", "k", "pad_lb"),
    "next block": ("Tab", "tab", "scroll", "pad_x"),
    "save": ("Enter", "enter", "pad_start"),
}


def populate(world: World) -> None:
    hills = VoxelTerrain(size=(128, 64, 128), heights=(8, 26), hill_width=48, water_level=12, seed=3)
    land = CubeObject(terrain=hills, voxel_size=CELL, origin_mode="bbox_bottom_center")
    world.spawn(land, RigidBody("fixed"), name="Land")
    walker = CharacterController(radius=0.3, max_speed=4.5, jump_strength=5, step_offset=1.1 * CELL)
    figure = MeshRenderer(model_path=EXPLORER, origin_mode="bbox_center")
    world.spawn(Transform((0, 15, 0)), figure, Animator("Idle"), walker, name="Player")
    view = Camera(mode="first_person", fov=70, far=60, sky=Sky(ground="#d5e6f2"), fog=Fog(near=20, far=60))
    view.follow_offset, view.focus_offset, view.follow_rotation = (0, 1.5, -4), (0, 0.7, 0), True
    world.spawn(view)
    world.spawn(Light(intensity=2.2, direction_x=0.5, direction_z=0.3, cast_shadow=False))
    world.spawn(Light(light_type="ambient", intensity=1.3))


class Sandbox:
    """A system."""

    def __init__(self, app: App, file: Path) -> None:
        self.app, self.file, self.blocks = app, file, list(BLOCKS)
        self.player, self.land = app.find("Player"), app.find("Land")
        for action, (keys, *controls) in CONTROLS.items():
            app.input.bind(action, *controls)
            app.hud.help[keys] = action
        app.hud.capture_pointer = True
        app.hud.write("crosshair", "+", at="center")
        self.tell("J digs, K builds")

    def __call__(self, world: World, dt: float) -> None:
        pressed = self.app.input.pressed
        if pressed("dig") or pressed("build"):
            self.edit(world, building=pressed("build"))
        if pressed("next block"):
            self.blocks.append(self.blocks.pop(0))
            self.tell("")
        if pressed("save"):
            try:
                self.app.save(self.file)
                self.tell(f"Saved {self.file}")
            except CubeletError as error:
                self.tell(str(error))
        self.animate(world)
        if (position := world.get(self.player, Transform).position)[1] < -20:  # it fell off the edge
            position[:] = 0, 34, 0

    def animate(self, world: World) -> None:
        if animator := world.try_get(self.player, Animator):  # the player of an older save is a capsule
            speed = math.hypot(*self.app.physics.velocity(self.player)[::2])
            if world.get(self.player, CharacterController).is_grounded:
                animator.play("Run" if speed > 2.5 else "Walk" if speed > 0.2 else "Idle", fade=0.15)
            elif animator.clip != "Jump":
                animator.play("Jump", fade=0.1, loop=False)

    def edit(self, world: World, building: bool) -> None:
        voxels, land = self.app.voxels, world.get(self.land, CubeObject)
        hit = voxels.raycast(*gaze(world, self.player), REACH, self.land)
        if hit is None or land.box is None:
            return
        if not building:
            land.box = land.box.set(hit.cell, None)
        elif all(0 <= along < side for along, side in zip(hit.beside, land.box.size, strict=True)):
            centre = voxels.to_world(self.land, [along + 0.5 for along in hit.beside])
            x, y, z = abs(centre - world.get(self.player, Transform).position) - CELL / 2
            if y > 0.8 or math.hypot(max(x, 0), max(z, 0)) > 0.29:  # not into the player
                land.box = land.box.set(hit.beside, BLOCKS[self.blocks[0]])

    def tell(self, news: str) -> None:
        self.app.hud.status = f"Block: {self.blocks[0]} (Tab)" + (news and f" | {news}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--display", choices=("auto", "window", "terminal", "none"), default="auto")
    parser.add_argument("--frames", type=int, help="stop after this many")
    parser.add_argument("--file", type=Path, default=Path("sandbox.json"), help="loaded if it exists")
    arguments = parser.parse_args()
    resumed = arguments.file.exists()
    with App.load(arguments.file, physics="rapier") if resumed else App(physics="rapier") as app:
        if not resumed:
            populate(app.world)
        app.add_system(Sandbox(app, arguments.file))
        app.run(arguments.display, frames=arguments.frames)


if __name__ == "__main__":
    main()

"""A world for several players, who push the same crates and dig the same ground.

python examples/shared_sandbox.py [--name NAME | --dedicated] [--host HOST] [--port N]

It prints an address. The others open that in a browser, or give it to `cubelet join`.
"""

import argparse
import math

from cubelet import (
    SAMPLE_ASSETS,
    Animator,
    App,
    Camera,
    CharacterController,
    CubeObject,
    GroundPatch,
    Light,
    Material,
    MeshRenderer,
    Player,
    RigidBody,
    Server,
    Sky,
    Transform,
    UiNode,
    UiText,
    VoxelTerrain,
    World,
    serve,
)

CELL = 0.25  # metres
FLOOR = 12 * CELL  # the height of the clearing
COLORS = ("#ffd166", "#7bdff2", "#f7a1c4", "#b8f2a6")


def populate(app: App) -> None:
    clearing = GroundPatch(points=((48, 48),), radius=26, height=12)
    hills = VoxelTerrain(size=(96, 32, 96), heights=(10, 22), hill_width=40, seed=3, patches=(clearing,))
    land = CubeObject(terrain=hills, voxel_size=CELL, origin_mode="bbox_bottom_center")
    app.world.spawn(land, RigidBody("fixed"), name="Land")
    for x, level, z in ((-1.5, 0, 0), (0, 0, 0), (1.5, 0, 0), (-0.5, 0, 2.5), (0.5, 0, 2.5), (0, 1, 2.5)):
        place = Transform((x, FLOOR + 0.45 + 0.9 * level, z), scale=(0.9, 0.9, 0.9))
        app.world.spawn(
            place, MeshRenderer(material=Material(color="#c98a4b")), RigidBody(mass=15), name="Crate"
        )
    view = Camera(mode="third_person", sky=Sky(ground="#d5e6f2"), follow_rotation=True)
    view.follow_offset, view.focus_offset = (0, 2.4, -4.2), (0, 0.4, 1)
    app.world.spawn(Transform((0, FLOOR + 4, -8)), view)
    app.world.spawn(Light(intensity=2.2, direction_x=0.5, direction_z=0.3))
    app.world.spawn(Light(light_type="ambient", intensity=1.3))
    app.input.bind("dig", "j", "mouse_left", "pad_rb")  # clients get the bindings and the help
    app.hud.help["J or click"] = "dig"


def spawn_player(world: World, player: Player) -> int:
    figure = MeshRenderer(model_path=SAMPLE_ASSETS / "models/explorer.glb", origin_mode="bbox_center")
    walker = CharacterController(radius=0.3, max_speed=3.5, jump_strength=5, step_offset=1.1 * CELL)
    place = Transform((1.5 * (player.id % 3 - 1), FLOOR + 1, -2.5 - player.id // 3 % 3))
    entity = world.spawn(place, figure, Animator("Idle"), walker)
    tag = UiText(player.name, color=COLORS[player.id % len(COLORS)], bold=True)
    world.spawn(Transform(), UiNode(world_offset=(0, 1.2, 0)), tag, parent=entity)
    return entity


class Rules:
    """A system. It runs on the server alone, and clients see what it does."""

    def __init__(self, app: App, server: Server) -> None:
        self.app, self.server, self.land = app, server, app.find("Land")

    def __call__(self, world: World, dt: float) -> None:
        for player in self.server.players:
            if player.entity is None:
                continue
            place, land = world.get(player.entity, Transform), world.get(self.land, CubeObject)
            if player.input.pressed("dig"):
                ahead = self.app.voxels.to_cells(
                    self.land, place.position + 1.4 * place.forward - (0, 0.8, 0)
                )
                land.box = land.box.fill_sphere(ahead, 3, None)
            speed = math.hypot(*self.app.physics.velocity(player.entity)[::2])
            clip = "Run" if speed > 2.5 else "Walk" if speed > 0.2 else "Idle"
            world.get(player.entity, Animator).play(clip, fade=0.15)
            if place.position[1] < -10:  # it fell off the edge
                self.server.respawn(player)


def start(app: App, **options: object) -> Server:
    populate(app)
    server = serve(app, lambda player: spawn_player(app.world, player), **options)
    app.add_system(Rules(app, server))
    return server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--name", default="Host")
    parser.add_argument("--dedicated", action="store_true", help="only serve, and do not play")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=0)
    arguments = parser.parse_args()
    name = None if arguments.dedicated else arguments.name
    with (
        App(size=(640, 400), physics="rapier") as app,
        start(app, play_as=name, host=arguments.host, port=arguments.port) as server,
    ):
        print(server.address, flush=True)
        if arguments.dedicated:
            server.run()
        else:
            app.run()


if __name__ == "__main__":
    main()

"""How flat the flat floors are: bodies of 1 m slide and roll over each at 10 m/s, beside one box."""

import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from benchmarks.timing import print_table
from components.geometry import Geometry
from components.physics import ColliderSize, ColliderType
from cubelet import (
    App,
    Collider,
    CubeBox,
    CubeObject,
    MeshRenderer,
    PhysicsMaterial,
    RigidBody,
    Terrain,
    Transform,
)
from cubelet_core.assets.model import Model, Part
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.physics.backends import installed_engines

SPEED = 10.0  # m/s
STEPS = 110
SIDE, TILE = 24, 2  # metres. Every floor is a square about the origin, with its top at y = 0
HEADINGS = (0, 33, 90, 135, 200, 290)  # degrees from +X


class Body(NamedTuple):
    kind: ColliderType
    lies: bool  # its Y axis is level, and across its way
    rolls: bool  # otherwise it has no friction


BODIES = {
    "Box": Body("box", lies=False, rolls=False),
    "Hull": Body("convex", lies=False, rolls=False),
    "Upright cylinder": Body("cylinder", lies=False, rolls=False),
    "Sliding capsule": Body("capsule", lies=True, rolls=False),
    "Ball": Body("sphere", lies=False, rolls=True),
    "Rolling capsule": Body("capsule", lies=True, rolls=True),
    "Rolling cylinder": Body("cylinder", lies=True, rolls=True),
}


def tile_places() -> list[tuple[int, int]]:
    return list(product(range((TILE - SIDE) // 2, SIDE // 2, TILE), repeat=2))


def one_box(app: App) -> None:
    app.world.spawn(Transform((0, -0.5, 0), scale=(SIDE, 1, SIDE)), Collider())


def box_tiles(app: App) -> None:
    for x, z in tile_places():
        app.world.spawn(Transform((x, -0.5, z), scale=(TILE, 1, TILE)), Collider())


def mixed_tiles(app: App) -> None:
    """They differ in depth and in friction."""
    chance = np.random.default_rng(0)
    for x, z in tile_places():
        depth, material = chance.choice((0.25, 1)), PhysicsMaterial(friction=float(chance.choice((0.5, 0.9))))
        app.world.spawn(
            Transform((x, -depth / 2, z), scale=(TILE, depth, TILE)), Collider(physics_material=material)
        )


def mesh_tiles(app: App) -> None:
    """As in a kit of city blocks, each is a thin plate with something above it, and is turned at random."""
    corners = (np.arange(8)[:, None] >> np.arange(3)) & 1
    quads = np.array([(0, 4, 6, 2), (1, 3, 7, 5), (0, 1, 5, 4), (2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6)])
    faces, half = quads[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3), TILE / 2
    boxes = ((-half, -0.1, -half), (half, 0, half)), ((-0.2, 3, -0.2), (0.2, 3.4, 0.2))
    model = Model.from_parts([Part(Mesh(np.where(corners, high, low), faces)) for low, high in boxes])
    chance = np.random.default_rng(0)
    for x, z in tile_places():
        app.world.spawn(
            Transform((x, 0, z), (0, 90 * chance.integers(4), 0)), Geometry(model), Collider("mesh")
        )


def terrain(app: App) -> None:
    app.world.spawn(
        Terrain(size=(SIDE, SIDE), noise_enabled=False), MeshRenderer("terrain"), Collider("heightfield")
    )


def plain(app: App) -> None:
    """Level triangles of 1 m, with a hill at the rim."""
    x, z = np.meshgrid(*[np.linspace(-SIDE / 2, SIDE / 2, SIDE + 1)] * 2, indexing="ij")
    points = np.stack([x, np.maximum(3 - np.hypot(x - SIDE / 2, z - SIDE / 2), 0), z], axis=-1).reshape(-1, 3)
    faces = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1) + np.array(
        [0, 1, SIDE + 1, 1, SIDE + 2, SIDE + 1]
    )
    app.world.spawn(
        Geometry(Model.from_parts([Part(Mesh(points, faces.reshape(-1, 3)))])), Transform(), Collider("mesh")
    )


def voxels(app: App) -> None:
    size = (8 * SIDE, 8, 8 * SIDE)
    box = CubeBox.empty(size).fill_box((0, 0, 0), size, "#808080")
    app.world.spawn(Transform((0, -0.5, 0)), CubeObject(box=box, voxel_size=1 / 8), Collider())


FLOORS: dict[str, Callable[[App], None]] = {
    "One box": one_box,
    "Box tiles": box_tiles,
    "Mixed tiles": mixed_tiles,
    "Mesh tiles": mesh_tiles,
    "Terrain": terrain,
    "Plain with a hill": plain,
    "Voxels": voxels,
}


def cross(app: App, body: Body, degrees: float, steps: int = STEPS) -> tuple[float, float]:
    """Send a body over the middle. Gives how far it rose or sank in metres, and the share of speed lost."""
    heading = np.array([math.cos(math.radians(degrees)), 0, -math.sin(math.radians(degrees))])
    up, start = np.array([0, 1, 0]), (0.13, 0.51, 0.37) - heading * SPEED * steps / 120
    # A quarter turn about the heading, after the turn to the heading.
    a, b = math.cos(math.radians(degrees / 2)), math.sin(math.radians(degrees / 2))
    place = Transform(start, np.array([a, b, -b, a]) * math.sqrt(0.5) if body.lies else (0, 0, 0, 1))
    size = None if body.kind == "convex" else ColliderSize(capsule_radius=0.5, capsule_height=2)
    material = PhysicsMaterial(friction=0.7 * body.rolls)
    entity = app.world.spawn(
        place,
        MeshRenderer(),
        Collider(body.kind, size),
        RigidBody(mass=1, material=material, can_sleep=False),
    )
    app.step(30)
    rest, hop = float(place.position[1]), 0.0
    app.physics.set_velocity(entity, SPEED * heading, 2 * SPEED * np.cross(up, heading) * body.rolls)
    for _ in range(steps):
        app.step()
        hop = max(hop, abs(float(place.position[1]) - rest))
    lost = 1 - float(app.physics.velocity(entity) @ heading) / SPEED
    app.world.despawn(entity)
    return hop, lost


def worst(engine: str, lay: Callable[[App], None]) -> str:
    with App(physics=engine) as app:
        lay(app)
        hop, lost = np.max([cross(app, body, way) for body in BODIES.values() for way in HEADINGS], axis=0)
    return f"{1000 * hop:.0f} mm, {max(lost, 0):.0%}"


def main() -> None:
    engines = installed_engines()
    rows = ([name, *(worst(engine, lay) for engine in engines)] for name, lay in FLOORS.items())
    print_table("The most that any body rose or sank, and the most speed lost", ("Floor", *engines), rows)


if __name__ == "__main__":
    main()

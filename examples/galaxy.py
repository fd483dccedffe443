"""100,000 entities that move in every step, through columns and without a loop.

python examples/galaxy.py [--stars N]
"""

import argparse

import numpy as np

from cubelet import App, Camera, Column, ColumnComponent, Material, MeshRenderer, Transform, World

COLORS = ("#ffe9b8", "#ffb870", "#9fb8ff", "#5f7fe8")  # from the core outwards
RADIUS = 20  # metres


class Orbit(ColumnComponent):
    radius = Column(1)  # metres
    angle = Column(0)  # radians


def orbit(world: World, dt: float) -> None:
    orbits = world.columns(Orbit)
    orbits.angle += dt * 0.5 / np.sqrt(1 + orbits.radius)

    # An entity has a different row in each table. These two list the same entities in the same order.
    own, placed = world.rows(Orbit, Transform), world.rows(Transform, Orbit)
    radius, angle = orbits.radius[own], orbits.angle[own]
    position = world.columns(Transform).position
    position[placed, 0], position[placed, 2] = radius * np.cos(angle), radius * np.sin(angle)


parser = argparse.ArgumentParser(description="Move many entities through columns.")
parser.add_argument("--stars", type=int, default=100_000)
stars = parser.parse_args().stars

with App(size=(640, 480)) as app:
    for color in COLORS:
        app.materials[color] = Material(shader="unlit", color=color)
    app.world.spawn(Transform((0, 20, 26)), Camera(look_at=(0, -3, 0), background_color=(0, 0, 0.05)))

    random = np.random.default_rng(0)
    reaches = random.random(stars) ** 1.3
    angles = np.pi * random.integers(2, size=stars) - 6 * reaches + random.normal(0, 0.4, stars)  # two arms
    for reach, angle, height in zip(reaches, angles, random.normal(0, 0.3, stars), strict=True):
        app.world.spawn(
            Transform((0, height, 0), scale=0.08),
            MeshRenderer("tetrahedron", COLORS[int(reach * len(COLORS))]),
            Orbit(radius=RADIUS * reach, angle=angle),
        )
    app.add_system(orbit)
    app.run()

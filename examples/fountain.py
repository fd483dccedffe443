"""A fountain written for esper: its processors and plain dataclasses run in Cubelet as they are."""

import math
from dataclasses import dataclass

import esper

from cubelet import App, Camera, Material, MeshRenderer, Transform

GRAVITY = 9.81  # m/s²
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))  # radians; its multiples spread evenly round a circle


@dataclass
class Velocity:
    x: float
    y: float
    z: float


class Spout(esper.Processor):
    def __init__(self) -> None:
        self.angle = 0.0

    def process(self) -> None:
        self.angle += GOLDEN_ANGLE
        velocity = Velocity(1.5 * math.cos(self.angle), 9, 1.5 * math.sin(self.angle))
        esper.create_entity(Transform(scale=0.2), MeshRenderer("sphere", "water"), velocity)


class Fall(esper.Processor):
    def process(self, dt: float) -> None:
        for entity, (transform, velocity) in esper.get_components(Transform, Velocity):
            velocity.y -= GRAVITY * dt
            transform.position += (velocity.x * dt, velocity.y * dt, velocity.z * dt)
            if transform.position[1] < 0:
                esper.delete_entity(entity)


with App(size=(640, 480)) as app:
    app.materials["water"] = Material(color="#4aa3e8", roughness=0.3)
    app.world.spawn(Transform((0, 3.5, 7)), Camera(look_at=(0, 1.6, 0)))
    app.world.spawn(Transform(scale=(6.5, 0.2, 6.5)), MeshRenderer("cylinder"), name="Basin")
    app.add_system(Spout())
    app.add_system(Fall())
    app.run()

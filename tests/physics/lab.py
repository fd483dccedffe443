"""A small world for physics."""

import numpy as np

from components.geometry import Geometry
from components.physics import Collider, ColliderSize, PhysicsMaterial, PhysicsSettings, RigidBody
from components.transform import Transform
from cubelet_core.assets.model import Model, Part
from cubelet_core.geometry.mesh import Mesh
from ecs.warnings import Warnings
from ecs.world import World
from systems.physics import Physics
from systems.plugins import install_systems

G = 9.81
DT = 1 / 60
TETRAHEDRON = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
DULL = PhysicsMaterial(restitution=0)


def surface(friction=0.7, restitution=0.0):
    return PhysicsMaterial(friction=friction, restitution=restitution)


def geometry(points, faces, **options):
    return Geometry(Model.from_parts([Part(Mesh(points, faces))]), **options)


def cuboid(low, high, **options):
    corners = np.where((np.arange(8)[:, None] >> np.arange(3)) & 1, high, low)
    quads = [(0, 4, 6, 2), (1, 3, 7, 5), (0, 1, 5, 4), (2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6)]
    return geometry(corners, [face for a, b, c, d in quads for face in ((a, b, c), (a, c, d))], **options)


def square():
    """One metre a side, facing +Z."""
    return geometry([(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)], [(0, 1, 2), (0, 2, 3)])


def landscape(height, side=10.0, cells=20):
    x, z = np.meshgrid(*[np.linspace(-side / 2, side / 2, cells + 1)] * 2, indexing="ij")
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    faces = corner + np.array([0, 1, cells + 1, 1, cells + 2, cells + 1])
    return geometry(np.stack([x, height(x, z), z], axis=-1).reshape(-1, 3), faces.reshape(-1, 3))


class Lab:
    def __init__(self, engine):
        self.world = World()
        self.settings = PhysicsSettings(engine=engine)
        self.world.set_resource(self.settings)
        self.schedule = install_systems(self.world)
        self.physics = self.world.resource(Physics)
        self.spawn = self.world.spawn

    def weightless(self):
        self.settings.gravity = (0, 0, 0)

    def floor(self, material=DULL, **collider):
        """Its top is at y = 0."""
        return self.block((0, -0.5, 0), (100, 1, 100), physics_material=material, **collider)

    def block(self, position, size=(1, 1, 1), rotation=None, parent=None, **collider):
        """A collider without a body of its own."""
        return self.spawn(Transform(position, rotation, size), Collider(**collider), parent=parent)

    def box(self, position, size=(1, 1, 1), rotation=None, name="", parent=None, **body):
        components = Transform(position, rotation, size), RigidBody(**{"material": DULL, **body}), Collider()
        return self.spawn(*components, name=name, parent=parent)

    def ball(self, position, radius=0.5, **body):
        collider = Collider("sphere", ColliderSize(radius=radius))
        return self.spawn(Transform(position), RigidBody(**{"material": DULL, **body}), collider)

    def step(self, count=1):
        for _ in range(count):
            self.schedule.step()

    def trace(self, entity, count):
        """Its world position after each of `count` steps."""
        return np.array([(self.step(), self.position(entity))[1] for _ in range(count)])

    def transform(self, entity):
        return self.world.get(entity, Transform)

    def body(self, entity):
        return self.world.get(entity, RigidBody)

    def position(self, entity):
        return self.transform(entity).world_position

    def height(self, entity):
        return self.position(entity)[1]

    def listen(self, *kinds):
        events = []
        for kind in kinds:
            self.world.events.subscribe(kind, events.append)
        return events

    @property
    def warnings(self):
        return self.world.ensure_resource(Warnings).messages

"""Whatever is done to a world, its reloaded save shows the same picture and moves alike.

`python -m tests.app.test_save_against_live COUNT [FIRST_SEED]` runs more sequences than the suite does.
"""

import copy
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from cubelet import (
    App,
    Camera,
    CharacterController,
    Collider,
    CubeBox,
    CubeObject,
    Joint,
    Light,
    Material,
    MeshRenderer,
    PhysicsError,
    RigidBody,
    Transform,
    VoxelTerrain,
)
from cubelet_core.physics.backends import installed_engines
from ecs.warnings import diverted
from systems.physics.simulation import Simulation

SIZE = (64, 48)
KINDS = (Transform, MeshRenderer, RigidBody, Collider, Joint, CharacterController, CubeObject, Light)
# After these steps, a body is within these metres, plus this share of its travel, of its twin.
STEPS, METRES, SHARE = 6, 0.01, 0.1


class Game:
    """Does random things to an App, through the public API alone."""

    def __init__(self, seed, engine):
        self.chance, self.engine, self.history = random.Random(seed), engine, []
        self.app = App(size=SIZE, physics=engine, threads=1)
        self.world = self.app.world
        self.app.materials["paint"] = Material(color="#3366cc")
        self.camera = Camera(look_at=(0, 0, 0), avoid_walls=False)
        self.world.spawn(Transform((1, 12, 26)), self.camera)
        self.world.spawn(Transform((0, -0.5, 0), scale=(60, 1, 60)), MeshRenderer(), Collider())
        self.fixtures = len(self.world.entities())

    def act(self):
        actions = [self.spawn] * 4 + [self.assign, self.step, self.add, self.join, self.reparent] * 2
        actions += [self.despawn, self.remove, self.edit_voxels, self.push, self.follow]
        action = self.chance.choice(actions) if self.entities() else self.spawn
        try:
            self.history.append(f"{action.__name__} {action()}")
        except PhysicsError:
            self.history.append(f"{action.__name__} met a fault")

    def entities(self, *kinds):
        every = self.world.entities()[self.fixtures :]
        return [entity for entity in every if all(self.world.has(entity, kind) for kind in kinds)]

    def any(self, *kinds):
        return self.chance.choice(self.entities(*kinds) or [None])

    def vector(self, most):
        return tuple(self.chance.uniform(-most, most) for _ in range(3))

    def place(self):
        x, y, z = self.vector(12)
        return x, 1.5 + abs(y) / 4, z

    def color(self):
        return f"#{self.chance.randrange(1 << 24):06x}"

    def component(self, kind):
        pick = self.chance.choice
        if kind is Transform:
            return Transform(self.place(), self.vector(180), self.chance.uniform(0.7, 1.3))
        if kind is MeshRenderer:
            return MeshRenderer(pick(["cube", "sphere", "cylinder"]), pick(["", "paint"]))
        if kind is RigidBody:
            return RigidBody(
                pick(["dynamic"] * 3 + ["kinematic", "fixed"]), velocity=self.vector(pick([0, 2]))
            )
        if kind is Collider:
            return Collider(pick([None, "sphere"]), is_trigger=self.chance.random() < 0.1)
        if kind is Joint:
            return Joint(pick(["fixed", "hinge", "ball"]), pick([None, self.any(RigidBody)]), self.vector(1))
        if kind is CharacterController:
            return CharacterController(control_mode="manual", move=self.vector(1)[:2])
        if kind is CubeObject:
            block = CubeBox.empty((4, 4, 4)).fill_box((0, 0, 0), (4, 3, 4), self.color())
            terrain = VoxelTerrain((6, 6, 6), (2, 5), self.chance.randrange(3))
            return CubeObject(voxel_size=0.25, **pick([{"box": block}, {"terrain": terrain}]))
        return Light("point", intensity=20)

    def spawn(self):
        kinds = self.chance.choice(
            [(MeshRenderer, RigidBody)] * 3
            + [(MeshRenderer, Collider), (MeshRenderer, CharacterController), (CubeObject, RigidBody)]
            + [(CubeObject, Collider), (MeshRenderer,), ()]
        )
        components = [self.component(kind) for kind in (Transform, *kinds)]
        if CharacterController in kinds:
            components[0].rotation = (0, 0, 0)
        shown = repr(components)
        return self.world.spawn(*components), shown

    def despawn(self):
        self.world.despawn(entity := self.any())
        return entity

    def add(self):
        component = self.component(self.chance.choice([kind for kind in KINDS if kind is not Joint]))
        shown = repr(component)
        self.world.add(entity := self.any(), component)
        return entity, shown

    def remove(self):
        entity = self.any()
        if kinds := [kind for kind in KINDS if self.world.has(entity, kind)]:
            return entity, type(self.world.remove(entity, self.chance.choice(kinds))).__name__
        return None

    def assign(self):
        pick = self.chance.choice
        kind, field, value = pick(
            [
                (Transform, "position", self.place()),
                (Transform, "rotation", self.vector(180)),
                (Transform, "scale", self.chance.uniform(0.7, 1.3)),
                (MeshRenderer, "enabled", pick([True, False])),
                (MeshRenderer, "material", Material(color=self.color())),
                (RigidBody, "body_type", pick(["dynamic", "kinematic", "fixed"])),
                (RigidBody, "enabled", pick([True, False])),
                (RigidBody, "velocity", self.vector(3)),
                (RigidBody, "gravity_scale", pick([0, 1, 2])),
                (Collider, "enabled", pick([True, False])),
                (Joint, "enabled", pick([True, False])),
                (CharacterController, "height", self.chance.uniform(1, 2)),
                (CubeObject, "terrain", VoxelTerrain((5, 6, 5), (2, 5), 7)),
                (CubeObject, "box", None),
            ]
        )
        if (entity := self.any(kind)) is not None:
            setattr(self.world.get(entity, kind), field, value)
        return entity, kind.__name__, field, value

    def reparent(self):
        entity, parent = self.any(), self.chance.choice([None, self.any(), self.any()])
        if parent != entity and parent not in self.world.descendants(entity):
            self.world.set_parent(entity, parent)
        return entity, parent

    def join(self):
        joint = self.component(Joint)
        if (body := self.any(RigidBody)) in (None, joint.connected_body):
            return None
        if self.chance.random() < 0.5:
            # It may get a body of its own, and the last bit of a number decides how concentric bodies part.
            beside = Transform((0.3, 0.2, 0.1))
            return self.world.spawn(joint, beside, parent=body), body, copy.copy(joint)
        self.world.add(body, joint)
        return body, copy.copy(joint)

    def edit_voxels(self):
        if (entity := self.any(CubeObject)) is not None:
            self.app.update()
            voxels = self.world.get(entity, CubeObject)
            voxels.box = voxels.box.fill_sphere((1, 2, 1), 1.5, self.chance.choice([None, self.color()]))
        return entity

    def push(self):
        if (entity := self.any(RigidBody)) is not None:
            physics = self.app.physics
            self.chance.choice([physics.apply_force, physics.set_velocity])(entity, self.vector(5))
        return entity

    def follow(self):
        self.camera.mode, self.camera.enable_smoothing = self.chance.choice(["third_person", "orbit"]), True
        self.camera.follow_target = self.any()
        return self.camera.mode, self.camera.follow_target

    def step(self):
        self.app.step(count := self.chance.choice([1, 1, 5, 20]))
        return count


def places(app):
    app.update()
    found = (app.world.try_get(entity, Transform) for entity in app.world.entities())
    return np.array([transform.world_position if transform else (0, 0, 0) for transform in found])


def picture(app):
    """Colours, and each pixel's entity by its age, since a loaded world has new ids."""
    frame = app.render()
    return frame.color.astype(int), np.searchsorted([-1, *app.world.entities()], frame.ids)


def has_fault(app, steps):
    try:
        app.step(steps)
    except PhysicsError:
        return True
    return False


def compare(game, path):
    """Returns whether the two moved alike only once the live world's engine was restarted.

    An engine keeps contact and joint impulses from step to step, and the order of its bodies. No save has
    those, and they decide where bodies go that overlap deeply or strain at a joint.
    """
    game.app.save(path)
    try:
        snapshot = game.app.snapshot()
    except PhysicsError:
        snapshot = None
    with App.load(path, size=SIZE, physics=game.engine, threads=1) as loaded:
        both = game.app, loaded
        kinds = [[{k for k in KINDS if a.world.has(e, k)} for e in a.world.entities()] for a in both]
        assert kinds[0] == kinds[1]
        (color, ids), (loaded_color, loaded_ids) = map(picture, both)
        # A rotation is saved to 1e-14, which can tip a pixel whose centre lies on an edge.
        assert ((ids != loaded_ids) | (np.abs(color - loaded_color).max(axis=2) > 1)).sum() <= 1
        start = places(game.app)
        assert np.abs(places(loaded) - start).max() < 1e-9
        faults = [has_fault(app, STEPS) for app in both]
        assert faults[0] == faults[1]
        live, again = map(places, both)
        allowed = METRES + SHARE * np.linalg.norm(live - start, axis=1)
        if (np.linalg.norm(live - again, axis=1) <= allowed).all():
            return False
        game.app.restore(snapshot)
        game.app.world.resource(Simulation).rebuild()
        game.app.step(STEPS)
        assert (np.linalg.norm(places(game.app) - again, axis=1) <= allowed).all()
        return True


def play(seed, engine, folder):
    game, restarts = Game(seed, engine), 0
    with game.app, diverted(lambda warning: None):
        try:
            for _ in range(2):
                for _ in range(game.chance.randrange(4, 16)):
                    game.act()
                restarts += compare(game, folder / game.chance.choice(["save.json", "save.toml"]))
                game.history.append(f"compared, in {STEPS} steps")
        except Exception as error:
            error.add_note("\n".join([f"seed {seed} on {engine}:", *game.history]))
            raise
    return restarts


@pytest.mark.parametrize("engine", installed_engines())
@pytest.mark.parametrize("seed", range(24))
def test_a_reloaded_save_is_like_the_live_world(seed, engine, tmp_path):
    assert play(seed, engine, tmp_path) == 0


if __name__ == "__main__":
    count, first = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    with TemporaryDirectory() as folder:
        for engine in installed_engines():
            restarts = sum(play(seed, engine, Path(folder)) for seed in range(first, first + count))
            print(f"{engine}: {count:,} sequences agree; {restarts} comparisons needed a restarted engine")

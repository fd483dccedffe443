"""Sets each character's velocity for the step."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import compress, islice, repeat

from numpy.typing import ArrayLike

from components.character import CharacterController
from components.physics import Collider, PhysicsSettings, RigidBody
from components.transform import Transform
from cubelet_core.errors import PhysicsError
from cubelet_core.physics.poses import ZERO, Vec, add
from ecs.changes import WHOLE
from ecs.schedule import Batchable, Schedule
from ecs.table import untracked
from ecs.world import World
from systems.character.body import SHAPING_FIELDS, CharacterShape, fit_body, release_body
from systems.character.intents import Intents
from systems.character.stride import Stride
from systems.character.turning import turn_bodies, turn_in_step
from systems.hud import Hud
from systems.physics import Physics, checks
from systems.physics.frames import pose_of
from systems.physics.queries import layer_mask
from systems.physics.rays import cast_bundles
from systems.physics.simulation import Simulation
from systems.physics.support import Supports
from systems.steering import facing, yaw_of

HELP = {"W A S D": "walk", "Space": "jump", "arrows": "look around"}
_BATCH = 40  # characters: with more, their rays outgrow the processor's cache and stir the garbage collector
_mask = cache(layer_mask)


def gaze(world: World, entity: int) -> tuple[Vec, Vec]:
    """Where a character's eyes are, and the unit vector along which they look, as of the last step."""
    character = world.get(entity, CharacterController)
    pose = pose_of(world.columns(Transform), world.get(entity, Transform).row)
    eyes = add(pose.position, (0.0, character.eye_height, 0.0))
    return eyes, facing(character.view_yaw(yaw_of(pose.rotation)), character.look_pitch)


def knock_back(world: World, entity: int, velocity: ArrayLike, seconds: float = 0.5) -> None:
    """Throw a character at a velocity in m/s. Its level part fades evenly over `seconds`, 0.5 by default."""
    character = world.get(entity, CharacterController)
    thrown = checks.vector(velocity, f"{world.describe(entity)}: a knock-back's velocity", checks.MAX_SPEED)
    character.stagger = seconds
    if thrown[1] > 0:
        character.is_grounded = False
    world.resource(WalkCharacters).set_up(world)  # a new character has no body yet
    world.resource(Physics).set_velocity(entity, thrown)


class WalkCharacters(Batchable):
    def __init__(self, world: World, schedule: Schedule) -> None:
        self._world = world
        self._schedule, self._physics = schedule, world.ensure_resource(Physics, world, schedule)
        self._simulation, self._columns = world.resource(Simulation), world.columns(Transform)
        self._intents, self._supports = Intents(world), Supports(self._simulation, self._columns)
        self._changed = world.watch(CharacterController)
        self._shapes: dict[int, CharacterShape] = {}
        if self._changed:
            self._add_help(world)

    def __call__(self, world: World, dt: float) -> None:
        if self._changed:
            self.set_up(world)
        if self._shapes and dt > 0:
            self._simulation.sync()
            strides, turning = self._strides(world, dt), []
            while batch := list(islice(strides, _BATCH)):
                self._walk(batch, dt)
                turning += [stride for stride in batch if stride.turn or stride.spin]
            if turning:
                turn_bodies(self._simulation, self._schedule, self._columns, turning)

    def can_batch(self) -> bool:
        return not (self._changed or self._shapes)

    def shapes(self) -> dict[int, CharacterShape]:
        """The characters whose bodies are set up, and are not due to be set up again."""
        return {
            entity: shape
            for entity, shape in self._shapes.items()
            if self._changed.get(entity, frozenset()).isdisjoint((WHOLE, *SHAPING_FIELDS))
            or not self._world.has(entity, CharacterController)
        }

    def resume(self, shapes: dict[int, CharacterShape]) -> None:
        """Go on from a snapshot or a save. Setting a body up again would undo what a game has set on it."""
        self._changed.take()
        self._shapes, self._intents.actions = dict(shapes), {}
        self._simulation.bodies.leg_lengths = {entity: shape.ride_height for entity, shape in shapes.items()}
        for entity in shapes:
            self._changed.mark(entity, "input_mapping")
        for entity, _ in self._world.query(CharacterController):
            if entity not in shapes:
                self._changed.mark(entity)

    def set_up(self, world: World) -> None:
        """An entity leaves the log once it is done, which also drops the marks that fitting it makes."""
        for entity in self._changed.peek():
            try:
                self._update(world, entity, self._changed.get(entity, frozenset()))
            except PhysicsError:  # it is reported once, and the other characters wait for the next step
                self._changed.pop(entity, None)
                raise
            self._changed.pop(entity, None)

    def _update(self, world: World, entity: int, fields: frozenset[str]) -> None:
        character = world.try_get(entity, CharacterController)
        if character is None or not world.has(entity, Transform):
            self._intents.actions.pop(entity, None)
            self._simulation.bodies.leg_lengths.pop(entity, None)
            if shape := self._shapes.pop(entity, None):
                release_body(world, entity, shape)
            return
        if not fields.isdisjoint((WHOLE, "input_mapping")):
            self._intents.bind(entity, character.input_mapping)
        if not fields.isdisjoint((WHOLE, *SHAPING_FIELDS)):
            self._schedule.settle()
            self._shapes[entity] = shape = fit_body(world, entity, character)
            self._simulation.bodies.leg_lengths[entity] = shape.ride_height
            self._add_help(world)

    def _add_help(self, world: World) -> None:
        if any(character.control_mode == "auto" for _, character in world.query(CharacterController)):
            hud = world.ensure_resource(Hud)
            hud.help.update({keys: meaning for keys, meaning in HELP.items() if keys not in hud.help})

    def _strides(self, world: World, dt: float) -> Iterator[Stride]:
        bodies, columns, shapes, intents = self._simulation.bodies, self._columns, self._shapes, self._intents
        walkers = [
            (character, record, shapes[entity], collider.mask, transform.row)
            for entity, character, _, collider, transform in world.query(
                CharacterController, RigidBody, Collider, Transform
            )
            if entity in shapes and (record := bodies.by_entity.get(entity))
        ]
        rows = [walker[4] for walker in walkers]
        positions = columns.world_from_local.take(rows, axis=0)[:, :3, 3].tolist()
        rotations = untracked(columns, "rotation").take(rows, axis=0).tolist()
        gravity = world.resource(PhysicsSettings).gravity[1]
        intents.begin_step()
        for (character, record, shape, layers, row), position, rotation, parent in zip(
            walkers, positions, rotations, columns.parent_row.take(rows).tolist(), strict=True
        ):
            velocities = bodies.velocities(record)
            stride = Stride(character, record, shape, position, velocities, _mask(layers), gravity, dt)
            intents.read(stride, yaw_of(rotation if parent < 0 else pose_of(columns, row).rotation), dt)
            yield stride

    def _walk(self, strides: list[Stride], dt: float) -> None:
        """They go through each stage together, so that their rays take three calls at most."""
        bodies, supports = self._simulation.bodies, self._supports
        middles = [stride.cast_middle() for stride in strides]
        if unsure := [
            stride.probe
            for stride, rays, hits in zip(strides, middles, cast_bundles(bodies, middles), strict=True)
            if not stride.probe.take_middle(rays[0], hits)
        ]:
            rings = [probe.cast_ring() for probe in unsure]
            for probe, rays, hits in zip(unsure, rings, cast_bundles(bodies, rings), strict=True):
                probe.take_ground(rays[0], hits)
        boxes = {stride.probe: box for stride in strides if (box := stride.plan(supports, dt))}
        # The engine knows only patches of the grounds, so it cannot rule those out.
        near = (
            repeat(True) if bodies.grounds.by_tag else bodies.engine.queries.near_scenery([*boxes.values()])
        )
        if wary := list(compress(boxes, near)):
            owners, aheads = zip(*((p, rays) for p in wary for rays in p.cast_ahead()), strict=True)
            for probe, rays, hits in zip(owners, aheads, cast_bundles(bodies, [*aheads]), strict=True):
                if any(hits):
                    probe.take_ahead(rays, hits, bodies)
        for stride in strides:
            if (velocity := stride.finish(supports, dt)) is None:
                continue
            if stride.record.desc.kind == "dynamic" and math.hypot(*velocity) <= checks.MAX_SPEED:
                bodies.set_velocities(stride.record, velocity, ZERO)
                if stride.turn:
                    turn_in_step(bodies, stride, velocity, dt)
            else:  # this says what is wrong, if anything is
                self._physics.steer(stride.record.entity, velocity, ZERO)

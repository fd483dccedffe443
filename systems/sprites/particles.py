"""Steps all emitters and all their particles in one compiled call."""

import math
from collections import deque
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from msgspec.structs import force_setattr

from components.sprites import ParticleEmitter
from components.transform import Transform
from cubelet_core import limits
from cubelet_core.arrays import Array, Floats, Ints
from cubelet_core.geometry.color import linear_from_hex
from cubelet_core.particles import _kernels
from ecs.clock import Clock
from ecs.schedule import Batchable, Rebuildable, Schedule
from ecs.world import World
from systems.diagnostics import place_of
from systems.entity_rows import EntityRows
from systems.sprites import ParticlesEnded
from systems.sprites.looks import Looks

_STATE = ("last_position", "is_warm", "has_stepped", "is_live")  # of an emitter, beside its component
_WHOLE_PARTICLE = f"V{_kernels.PARTICLE.itemsize}"  # NumPy would copy field by field


class ParticleState(NamedTuple):
    entities: Ints
    columns: dict[str, Array]
    particles: Array


class Particles(Batchable, Rebuildable):
    def __init__(self, world: World, schedule: Schedule, looks: Looks) -> None:
        self.changed = world.track(ParticleEmitter, Transform, among=(ParticleEmitter,))
        self.version = 0  # it changes with what there is to draw
        self._world, self._schedule, self._looks = world, schedule, looks
        self._transforms = world.columns(Transform)
        self._start_empty()

    def _start_empty(self) -> None:
        self.emitters, self.count = EntityRows(_kernels.EMITTER), 0
        self._pool: Array = np.zeros(0, _WHOLE_PARTICLE)
        self._is_warm = True
        self.version += 1

    @property
    def particles(self) -> Array:
        return self._pool[: self.count].view(_kernels.PARTICLE)

    def __call__(self, world: World, dt: float) -> None:
        if not (self.changed or self.emitters):
            return
        self._schedule.settle()  # bodies have just moved, and emitters with them
        self._sync()
        records, components = self.emitters.records, self.emitters.components
        asked = components[records["pending"].nonzero()]
        self._step(dt)
        for emitter in asked:
            force_setattr(emitter, "pending", 0)
        deque(map(force_setattr, components.tolist(), repeat("time"), records["time"].tolist()), 0)
        if (ended := records["has_ended"].nonzero()[0]).size:
            self._end(self.emitters.entities[ended].tolist())

    def can_batch(self) -> bool:
        return not (self.changed or self.emitters)

    def rebuild(self) -> None:
        self._start_empty()
        self._world.mark_holders(self.changed, ParticleEmitter)

    def prepare(self) -> None:
        """For a frame: take in changes, and give new emitters their past."""
        self._sync()
        if not self._is_warm:
            self._step(0)

    def write_sprites(self, world_from_rows: Floats, lag: float, sprites: Array) -> None:
        emitters, particles = self.emitters.records.view(np.uint8), self._pool[: self.count].view(np.uint8)
        _kernels.write_sprites(emitters, particles, world_from_rows, lag, sprites.view(np.uint8))

    def save(self) -> ParticleState:
        self._schedule.call(self._sync)
        columns = {name: self.emitters.records[name].copy() for name in _STATE}
        return ParticleState(self.emitters.entities, columns, self._pool[: self.count].copy())

    def load(self, state: ParticleState | None) -> None:
        self.rebuild()
        if state:
            self._schedule.call(self._sync)
            if np.array_equal(state.entities, self.emitters.entities):  # unless a hook has interfered
                for name, values in state.columns.items():
                    self.emitters.records[name] = values
                self._pool, self.count = state.particles.copy(), len(state.particles)

    def _step(self, dt: float) -> None:
        emitters = self.emitters.records.view(np.uint8)
        needed = self.count + _kernels.count_births(emitters, dt)
        if needed > limits.PARTICLES.most:
            births = [_kernels.count_births(each, dt) for each in emitters.reshape(len(self.emitters), -1)]
            busiest = int(self.emitters.entities[np.argmax(births)])
            limits.PARTICLES.check(needed, f"{place_of(self._world, busiest)}: the world")
        if needed > len(self._pool) or len(self._pool) > 4096 + 8 * needed:
            pool = np.empty(int(1.5 * needed), _WHOLE_PARTICLE)
            pool[: self.count] = self._pool[: self.count]
            self._pool = pool
        matrices, salt = self._transforms.world_from_local, self._world.resource(Clock).steps
        self.count = _kernels.step(emitters, self._pool.view(np.uint8), self.count, matrices, dt, salt)
        self._is_warm = True
        self.version += 1

    def _end(self, entities: list[int]) -> None:
        """A handler may start an emitter again, or keep its entity by clearing `despawn`."""
        world = self._world
        try:
            world.events.defer(map(ParticlesEnded, entities))
            world.events.flush()
        finally:
            for entity in entities:
                if (emitter := world.try_get(entity, ParticleEmitter)) and emitter.despawn:
                    world.despawn(entity)

    def _sync(self) -> None:
        if not self.changed:
            return
        table, emitters, changed = self._world.table, self.emitters, self.changed.peek()
        self._looks.sweep()
        present = {
            entity: own[ParticleEmitter]
            for entity in changed
            if (own := table.get(entity)) and ParticleEmitter in own and Transform in own
        }
        moves = emitters.update(changed, present)
        if moves is not None and (moves != np.arange(len(moves))).any():
            owners = self.particles["emitter"]
            owners[:] = places = moves[owners]
            if len(places) and places.min() < 0:
                kept = self._pool[: self.count][places >= 0]
                self._pool[: len(kept)], self.count = kept, len(kept)
        for place, (entity, emitter) in zip(emitters.places(list(present)), present.items(), strict=True):
            if emitter.seed is None:
                force_setattr(emitter, "seed", entity)
            record = emitters.records[place]
            for name, value in _numbers(emitter).items():
                record[name] = value
            record["row"], record["entity"] = table[entity][Transform].row, entity
            record["kind"] = self._looks.kind(emitter)
            # A live emitter ends once it has nothing left to do. One that is waiting for `emit` is not live.
            if record["is_warm"]:
                record["is_live"] |= emitter.despawn and "despawn" in self.changed[entity]
            else:
                record["is_live"] = emitter.time > 0 or (
                    emitter.emitting and emitter.rate + emitter.burst > 0
                )
        self._is_warm = bool(emitters.records["is_warm"].all())
        self.version += 1
        self.changed.clear()


def _numbers(emitter: ParticleEmitter) -> dict[str, object]:
    length = math.hypot(*emitter.direction)
    # A round particle looks the same at any angle, and is drawn fastest at none.
    turns = math.radians(1) if emitter.texture is not None or emitter.shape == "square" else 0
    return {
        "time": emitter.time,
        "duration": math.inf if emitter.duration is None else emitter.duration,
        "rate": emitter.rate,
        "burst_interval": emitter.burst_interval or 0,
        "lifetime": _range(emitter.lifetime),
        "speed": _range(emitter.speed),
        "rotation": _range(emitter.rotation, turns),
        "spin": _range(emitter.spin, turns),
        "direction": [part / length for part in emitter.direction] if length else (0, 1, 0),
        "cos_spread": math.cos(math.radians(emitter.spread)) if length else -1,
        "radius": emitter.radius,
        "size_variation": emitter.size_variation,
        "drag": emitter.drag,
        "box": emitter.box,
        "gravity": emitter.gravity,
        "seed": emitter.seed,
        "burst": emitter.burst,
        "pending": emitter.pending,
        "emitting": emitter.emitting,
        "local": emitter.local,
        "frames": emitter.sheet[0] * emitter.sheet[1] if emitter.texture is not None else 1,
        "ramp": _ramp(emitter.color, emitter.opacity, emitter.size),
    }


def _range(value: float | tuple[float, ...], unit: float = 1) -> tuple[float, float]:
    low, high = sorted(value) if isinstance(value, tuple) else (value, value)
    return low * unit, high * unit


@lru_cache(256)
def _ramp(
    color: str | tuple[str, ...], opacity: float | tuple[float, ...], size: float | tuple[float, ...]
) -> Floats:
    colors = np.array([linear_from_hex(code) for code in ((color,) if isinstance(color, str) else color)])
    life = np.arange(_kernels.RAMP_STEPS + 2) / _kernels.RAMP_STEPS
    channels = (*colors.T, np.atleast_1d(opacity), np.atleast_1d(size) / 2)
    return np.column_stack([np.interp(life, np.linspace(0, 1, len(keys)), keys) for keys in channels])

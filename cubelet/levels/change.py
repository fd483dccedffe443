"""Replaces a running world's scene."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from pathlib import Path

from components.physics import PhysicsSettings
from cubelet import opening
from cubelet.levels import files
from cubelet.levels.materials import replace_materials
from cubelet.levels.trial import try_out
from cubelet_core import limits
from cubelet_core.errors import EntityError, PhysicsError
from ecs.clock import Clock
from ecs.schedule import Schedule
from ecs.snapshot import Restored
from ecs.world import World
from scenes import saved_state
from scenes.document import Document
from scenes.read import Reader, reporting
from systems.camera import CameraPoses, Cameras
from systems.interpolation import Interpolation
from systems.physics.simulation import Simulation
from systems.scene_changed import SceneChanged

_MAX_SWEEPS = 8  # remove hooks may spawn entities, such as debris, which belong to the scene that ends


@dataclass
class _Change:
    path: Path
    document: Document | None  # None for a model
    keep: list[int]
    trial: World | None = None


class _Waiting:
    """A resource: the last change that was asked for in this step."""

    def __init__(self, world: World) -> None:
        self.change: _Change | None = None
        world.events.subscribe(Restored, self._cancel)

    def _cancel(self, event: Restored) -> None:
        self.change = None


def change_scene(
    world: World, path: str | os.PathLike[str], keep: Iterable[int], size: tuple[int, int]
) -> None:
    """See `App.change_scene`. `size` is that of the pictures that will be taken."""
    if isinstance(keep, Integral | str):
        raise EntityError(f"keep takes a list of entities, not {keep!r:.80}")
    keep = list(keep)
    staying = len(_with_descendants(world, keep))  # which checks them
    file = files.locate(world, path).absolute()
    change = _Change(
        file, files.read_for(world, file) if files.is_scene(file) else None, list(map(int, keep))
    )
    change.trial = try_out(world, partial(_fill, change), size)
    limits.ENTITIES.check(staying + len(change.trial.table), f"{file}, with the kept entities")
    world.ensure_resource(_Waiting, world).change = change
    world.resource(Schedule).put_off(partial(_apply, world))


def _apply(world: World) -> None:
    waiting = world.resource(_Waiting)
    world.events.flush()  # while the entities that they name are there
    change, waiting.change = waiting.change, None
    if change is not None:
        with world.hook_errors_held():
            _swap(world, change)
            world.events.emit(SceneChanged(change.path))


def _swap(world: World, change: _Change) -> None:
    simulation = world.resource(Simulation)
    _clear(world, change.keep)
    with suppress(PhysicsError):  # a kept body's fault is told by the next step
        simulation.sync()
    # A new engine frees the old level's shapes, and lets a save go on as it would in a new App.
    simulation.restart(motions := simulation.state())
    world.resource(Interpolation).stop()
    world.resource(CameraPoses).cut()
    world.resource(Cameras).orbit.reset()
    _fill(change, world, [entity for entity in change.keep if world.alive(entity)])
    saved_state.resume(world, motions)
    world.run_hooks()
    world.resource(Schedule).settle()


def _clear(world: World, keep: list[int]) -> None:
    for _ in range(_MAX_SWEEPS):
        kept = _with_descendants(world, filter(world.alive, keep))
        if len(kept) == len(world.table):
            break
        for entity in filter(world.alive, keep):
            if world.parent(entity) not in kept:
                world.set_parent(entity, None, keep_world_pose=True)
        world.despawn_batch([entity for entity in world.table if entity not in kept])


def _fill(change: _Change, world: World, kept: Sequence[int] = ()) -> None:
    names = {world.name(entity): entity for entity in reversed(world.entities())}
    with reporting(change.path, world) as report:
        document = {"entities": []} if change.document is None else change.document
        decoded = Reader(world, report, names.get).scene(document, kept)
    replace_materials(world, decoded)
    decoded.become_scene(world)
    world.resource(Clock).timestep = world.resource(PhysicsSettings).timestep
    if change.document is None:
        opening.open_file(change.path, world)


def _with_descendants(world: World, entities: Iterable[int]) -> set[int]:
    return {member for entity in entities for member in (*world.descendants(entity), entity)}

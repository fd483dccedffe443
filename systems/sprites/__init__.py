"""Billboards and particles. Their systems are imported, and scheduled, with the first entity that has one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from components.sprites import Billboard, ParticleEmitter
from cubelet_core.arrays import Array
from ecs.component import Component
from ecs.schedule import Schedule
from ecs.world import World
from systems.templates import start_afresh

if TYPE_CHECKING:
    from systems.sprites.drawing import ListSprites
    from systems.sprites.particles import ParticleState


@dataclass(frozen=True)
class ParticlesEnded:
    """The last particle of the `ParticleEmitter` of `entity` has died, and it is to emit no more."""

    entity: int


class SpriteSystems:
    """A resource."""

    def __init__(self, world: World, schedule: Schedule) -> None:
        self._world, self._schedule = world, schedule
        self._lister: ListSprites | None = None

    def start(self, entity: int, component: Component) -> None:
        if self._lister is None:
            from systems.sprites.drawing import ListSprites

            self._lister = ListSprites(self._world, self._schedule)
        if isinstance(component, ParticleEmitter):
            self._schedule.add(self._lister.particles, "react", first=True)
            start_afresh(self._world, entity, component, ("time", "seed"))

    def billboards(self) -> Array | None:
        """Their sprites, as the last step left them."""
        return self._schedule.call(self._lister.billboards) if self._lister else None

    def save(self) -> "ParticleState | None":
        """The living particles, for a snapshot."""
        return self._lister.particles.save() if self._lister else None

    def load(self, state: "ParticleState | None") -> None:
        """Once the entities have been restored."""
        if self._lister:
            self._lister.particles.load(state)


def install(world: World, schedule: Schedule) -> None:
    systems = world.ensure_resource(SpriteSystems, world, schedule)
    for kind in (Billboard, ParticleEmitter):
        world.on_add(kind, systems.start)
        for entity, component in world.query(kind):  # those of the scene
            systems.start(entity, component)

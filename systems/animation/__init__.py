"""Plays clips, and keeps node entities and their models in step.

Time moves on in each step, but a pose is worked out only when something asks for it: a view that may show
it, a node's entity, or `App.bounds`.
"""

from typing import TYPE_CHECKING

from components.animation import Animator, ImportFromModel, ModelNode
from ecs.schedule import Batchable, Rebuildable, Schedule
from ecs.world import World
from systems.animation.events import AnimationEnded

if TYPE_CHECKING:
    from systems.animation.system import Animate

__all__ = ["Animation", "AnimationEnded", "install"]


class Animation(Batchable, Rebuildable):
    """A resource. It imports and starts the system when the first entity needs it."""

    def __init__(self, world: World, schedule: Schedule) -> None:
        self._world, self._schedule = world, schedule
        self._changed = world.watch(Animator, ModelNode, ImportFromModel)
        self.system: Animate | None = None

    def advance(self, world: World, dt: float) -> None:
        if self._changed or self.system:
            self._schedule.settle()
            if self.system:
                self.system.advance(dt)

    def settle(self, world: World, dt: float) -> None:
        if self.system is None and self._changed:
            from systems.animation.system import Animate

            self.system = Animate(world, self._changed)
        if self.system:
            self.system.settle()

    def can_batch(self) -> bool:
        return not (self._changed or self.system)

    def tighten_bounds(self, entity: int | None = None) -> None:
        """Settle, and give one entity, or all, the exact box of the present pose."""
        self._schedule.settle()
        if self.system:
            self._schedule.call(self._tighten, entity)
            self._schedule.settle()

    def _tighten(self, entity: int | None) -> None:
        if self.system:
            self.system.tighten_bounds(entity)

    def rebuild(self) -> None:
        if self.system:
            self.system.rebuild()


def install(world: World, schedule: Schedule) -> None:
    animation = world.ensure_resource(Animation, world, schedule)
    schedule.add(animation.advance, "control")
    schedule.add(animation.settle, "animation")

"""Tweens. Their system is imported, and scheduled, with the first entity that has one."""

from dataclasses import dataclass

from components.tween import Tween
from ecs.schedule import Schedule
from ecs.world import World
from systems.templates import start_afresh


@dataclass(frozen=True)
class TweenEnded:
    """The `tween` of `entity` has played all its tracks, and is removed, or its entity is about to be."""

    entity: int
    tween: Tween


def install(world: World, schedule: Schedule) -> None:
    started: set[bool] = set()

    def start_system(while_paused: bool) -> None:
        if while_paused not in started:
            from systems.tweens.system import PlayTweens

            system = PlayTweens(world, while_paused, start_system)
            schedule.add(system, "interface" if while_paused else "control", first=True)
            started.add(while_paused)

    def added(entity: int, tween: Tween) -> None:
        start_system(tween.while_paused)
        start_afresh(world, entity, tween, ("time", "found"))

    world.on_add(Tween, added)
    for entity, tween in world.query(Tween):  # those of the scene
        added(entity, tween)

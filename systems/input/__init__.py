"""Turns a display's events into named actions, which hold still for a whole step."""

from ecs.schedule import Schedule
from ecs.world import World
from systems.input.actions import Input
from systems.input.player import PlayerInput
from systems.input.recording import Pointer, Recording

__all__ = ["Input", "PlayerInput", "Pointer", "Recording", "install"]


def install(world: World, schedule: Schedule) -> None:
    schedule.add(world.ensure_resource(Input, world).begin_step, "input")

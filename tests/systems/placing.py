"""A small world with only the systems that place geometry."""

import sys

from components.geometry import Geometry
from cubelet_core.assets.model import Model
from cubelet_core.geometry.aabb import Aabb
from ecs.schedule import SETTLE, Schedule
from ecs.world import World
from systems import bounds, pivot, transform


def placing_world():
    """The world, and a function that brings it up to date."""
    world = World()
    schedule = Schedule(world)
    for system in (pivot, transform, bounds):
        system.install(world, schedule)
    return world, lambda: schedule.run(SETTLE)


def boxed(low, high, origin_mode="raw"):
    return Geometry(Model((), Aabb(low, high)), origin_mode)


def count_calls(function):
    """How many functions, Python's or compiled, a call of `function` calls."""
    events, profiler = [], sys.getprofile()
    sys.setprofile(lambda frame, event, argument: events.append(event))
    try:
        function()
    finally:
        sys.setprofile(profiler)
    return events.count("call") + events.count("c_call")

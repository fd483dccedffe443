"""A small world whose geometry is given directly."""

import sys

from components.geometry import Geometry
from cubelet_core.assets.model import Model
from cubelet_core.geometry.aabb import Aabb
from ecs.world import World
from systems.plugins import install_systems


def placing_world():
    """The world, and a function that brings it up to date."""
    world = World()
    return world, install_systems(world).settle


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

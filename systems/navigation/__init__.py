"""Path queries, and the agents that follow paths. The kernels are imported with the first search."""

from components.navigation import NavigationAgent
from ecs.schedule import Schedule
from ecs.world import World
from systems.navigation.events import DestinationReached
from systems.navigation.resource import Navigation, NavigationPath

__all__ = ["DestinationReached", "Navigation", "NavigationPath", "install"]


def install(world: World, schedule: Schedule) -> None:
    """The system joins the schedule with the first agent. It gives orders, so it runs in "control" first."""

    def start(*_: object) -> None:
        from systems.navigation.agents import SteerAgents

        schedule.add(world.ensure_resource(SteerAgents, world, schedule), "control", first=True)

    world.on_add(NavigationAgent, start)
    if next(world.query(NavigationAgent), None):
        start()

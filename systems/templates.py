"""Lets a component that records its own progress be given to one entity after another, or to many."""

from msgspec.structs import replace

from ecs.component import Component, is_shared
from ecs.world import World


def start_afresh(world: World, entity: int, component: Component, progress: tuple[str, ...]) -> None:
    """For an add hook. The `progress` fields get the values that they had when it was first added.

    If another entity still has the component, this one gets a copy.
    """
    first = vars(component).get("first_progress")
    if first is None:
        vars(component)["first_progress"] = {name: getattr(component, name) for name in progress}
    elif is_shared(component):
        world.add(entity, replace(component, **first))
    else:
        for name, value in first.items():
            setattr(component, name, value)

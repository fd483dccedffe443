"""How systems name an entity in a message."""

from components.origin import Origin
from ecs.world import World


def place_of(world: World, entity: int) -> str:
    """The entity's name, after its file and JSON path if it came from a scene."""
    origin = world.try_get(entity, Origin)
    return f"{origin.place} ({world.describe(entity)})" if origin else world.describe(entity)

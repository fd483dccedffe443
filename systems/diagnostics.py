"""How systems name an entity in a message, and warn of it."""

from collections.abc import Callable

from components.source_info import SourceInfo
from cubelet_core.assets.model import Model
from cubelet_core.errors import MissingAssetError
from ecs.warnings import Warnings
from ecs.world import World

MAX_HINTS = 50  # each "did you mean" searches all that is known, which can be every entity's name


def place_of(world: World, entity: int) -> str:
    """The entity's name, after its file and JSON path if it came from a scene."""
    origin = world.try_get(entity, SourceInfo)
    if origin is None:
        return world.describe(entity)
    return f"{origin.place} ({world.describe(entity)})" if world.name(entity) else origin.place


def warn_at(world: World, entity: int, cause: str, *, fault: bool = False) -> None:
    world.ensure_resource(Warnings).add(f"{place_of(world, entity)}: {cause}", fault=fault)


class Notices:
    """A resource. Says each thing once, at the first entity that it is true of."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def warn(
        self, world: World, entity: int, cause: str, *, fault: bool = False, hint: Callable[[], str] = str
    ) -> None:
        if cause not in self._said:
            self._said.add(cause)
            ending = hint() if len(self._said) <= MAX_HINTS else ""
            warn_at(world, entity, cause + ending, fault=fault)

    def missing_model(self, world: World, entity: int, error: MissingAssetError) -> None:
        self.warn(world, entity, f"model {error}; a red box stands in for it", fault=True)

    def pass_on(self, world: World, model: Model) -> None:
        """Tell what was left out of a model. A lost image is a fault there, as it is in a scene."""
        for warning in model.warnings:
            world.ensure_resource(Warnings).add(warning, fault=warning in model.faults)

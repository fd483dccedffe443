"""The fonts and images that nodes name."""

from collections.abc import Callable
from typing import Any, TypeVar

from cubelet_core.assets.fonts import Font, load_font
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.model import Image
from cubelet_core.errors import CubeletError
from ecs.warnings import Warnings
from ecs.world import World

T = TypeVar("T")


class UiAssets:
    """A file that is missing or faulty gives a warning and None."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._loaded: dict[tuple[str, str], Any] = {}

    def font(self, entity: int, path: str) -> Font | None:
        return self._load(entity, "UiText.font", path, lambda library: library.load(path, load_font))

    def image(self, entity: int, path: str) -> Image | None:
        return self._load(entity, "UiImage.path", path, lambda library: library.image(path))

    def _load(self, entity: int, field: str, path: str, read: Callable[[AssetLibrary], T]) -> T | None:
        if not path:
            return None
        if (field, path) not in self._loaded:
            try:
                self._loaded[field, path] = read(self._world.resource(AssetLibrary))
            except CubeletError as error:
                self._loaded[field, path] = None
                message = f"{self._world.describe(entity)}: {field}: {error}"
                self._world.ensure_resource(Warnings).add(message, fault=True)
        loaded: T | None = self._loaded[field, path]
        return loaded

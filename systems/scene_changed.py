"""The event that follows a change of scene."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SceneChanged:
    """An event: `App.change_scene` has put the scene at `path` into the world. No step of it has run yet."""

    path: Path

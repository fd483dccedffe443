"""Where in a scene file things came from."""

from dataclasses import dataclass, field
from typing import Any

UnknownKeys = dict[Any, Any]
"""The keys of one object in a scene that the engine does not use. They are written again on saving.

Those of a nested object are under its key, and those of a list of objects under its key and their index.
"""


@dataclass
class SourceInfo:
    """`place` is the file and JSON path, for messages. `id` is the file's own id for the entity."""

    place: str
    id: int | str | None = None
    kept: UnknownKeys = field(default_factory=dict)  # the entity's own keys, and whole unknown "components"
    kept_in: dict[type, UnknownKeys] = field(default_factory=dict)  # the keys within each known component


class PathLocations(dict[str, str]):
    """A resource: for each file path as a scene spells it, the place where it is first given."""

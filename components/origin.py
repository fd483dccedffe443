"""Where in a scene file things came from."""

from dataclasses import dataclass, field
from typing import Any

Kept = dict[Any, Any]
"""The keys of one object in a scene that the engine does not use. They are written again on saving.

Those of a nested object are under its key, and those of a list of objects under its key and their index.
"""


@dataclass
class Origin:
    """`place` is the file and JSON path, for messages. `id` is the file's own id for the entity."""

    place: str
    id: int | str | None = None
    kept: Kept = field(default_factory=dict)  # the entity's own keys, and whole unknown "components"
    kept_in: dict[type, Kept] = field(default_factory=dict)  # the keys within each known component


class Mentions(dict[str, str]):
    """A resource: for each file path as a scene spells it, the place where it is first given."""

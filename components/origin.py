"""Where in a scene file an entity came from."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Origin:
    """`place` is the file and JSON path, for messages. `id` is the file's own number for the entity.

    `kept` holds, in the file's own shape, the keys and components that the engine does not use, so
    that saving loses none of them.
    """

    place: str
    id: int | None = None
    kept: dict[Any, Any] = field(default_factory=dict)

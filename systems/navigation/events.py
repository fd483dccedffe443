"""What agents tell of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DestinationReached:
    """An event: an entity's `NavigationAgent` has come within its `stop_distance` of its goal."""

    entity: int

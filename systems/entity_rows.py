"""A system's own numbers for the entities that have a component."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cubelet_core.arrays import Array, Ints


class EntityRows:
    """Parallel arrays in the order of the `entities`' ids, so that history decides nothing."""

    def __init__(self, dtype: np.dtype[np.void]) -> None:
        self.entities = np.zeros(0, np.int64)
        self.components: Array = np.zeros(0, object)
        self.records: Array = np.zeros(0, dtype)

    def __len__(self) -> int:
        return len(self.entities)

    def places(self, entities: list[int]) -> Ints:
        return self.entities.searchsorted(entities)

    def update(self, changed: list[int], present: Mapping[int, Any]) -> Ints | None:
        """Of the `changed` entities, keep those that are `present`, with these components.

        A new record is all zeros. If rows came or went, it returns the new place of each old one, or -1.
        """
        old, moves = self.entities, None
        is_kept = ~np.isin(old, [entity for entity in changed if entity not in present])
        entities = np.union1d(old[is_kept], np.fromiter(present, np.int64, len(present)))
        if not np.array_equal(entities, old):
            moves = np.where(is_kept, entities.searchsorted(old), -1)
            components, records = np.zeros(len(entities), object), np.zeros(len(entities), self.records.dtype)
            components[moves[is_kept]] = self.components[is_kept]
            whole = f"V{records.itemsize}"  # NumPy would copy field by field
            records.view(whole)[moves[is_kept]] = self.records.view(whole)[is_kept]
            self.entities, self.components, self.records = entities, components, records
        self.components[self.places(list(present))] = np.fromiter(present.values(), object, len(present))
        return moves

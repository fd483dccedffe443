"""Which regions of which grounds each body can reach within a step, for all bodies at once."""

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.physics._kernels import reached_spans
from systems.physics.bodies import BodyRecord
from systems.regions.patches import Span


class BroadPhase:
    """Has a row for each body handle."""

    def __init__(self) -> None:
        self._bodies = np.zeros((0, 9))  # as `reached_spans` takes them
        self.gravity_scales = np.zeros(0)
        self._known: set[int] = set()

    def measure(self, record: BodyRecord) -> None:
        handle, body = record.handle, record.desc
        if handle >= len(self._bodies):
            self._bodies = np.resize(self._bodies, (2 * handle + 16, 9))
            self.gravity_scales = np.resize(self.gravity_scales, len(self._bodies))
        (middle, halves), body_from_entity = body.box, record.members[record.entity]
        entity_from_body = np.linalg.inv(body_from_entity[:, :3])
        layers = mask = 0
        for collider in body.colliders:
            layers, mask = layers | 1 << collider.layer, mask | collider.mask
        row = self._bodies[handle]
        row[:3] = entity_from_body @ (middle - body_from_entity[:, 3])
        row[3:6] = np.abs(entity_from_body) @ halves
        row[6:] = body.bounding_radius(body.mass.frame.position), layers, mask
        self.gravity_scales[handle] = body.gravity_scale
        self._known.add(handle)

    def forget(self, handle: int) -> None:
        self._known.discard(handle)

    def measured(self, handles: set[int]) -> Ints:
        """Those of some handles that have a row, in order."""
        return np.array(sorted(handles & self._known), np.int64)

    def spans(
        self, handles: Ints, world_from_entity: Floats, motions: Floats, grids: Floats
    ) -> dict[int, dict[int, Span]]:
        """As `reached_spans`."""
        return reached_spans(self._bodies, handles, world_from_entity, motions, grids)

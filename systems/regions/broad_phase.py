"""Which regions of which grounds each body can reach within a step, for all bodies at once."""

import math
from collections.abc import Iterator

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.geometry.aabb import transform_boxes
from systems.physics.bodies import BodyRecord
from systems.physics.grounds import PlacedGround
from systems.regions.patches import Span

MARGIN = 0.04  # metres: more than the distance at which either engine makes a contact
_MAX_REBOUND = 1.0  # metres that a body is allowed for going any other way than it heads
_PAIRS_AT_ONCE = 1 << 18
_FEW_PAIRS = 4  # of a body and a ground: up to here, plain floats beat NumPy's cost per call


class BroadPhase:
    """Has a row for each body handle."""

    def __init__(self) -> None:
        self._boxes = np.zeros((0, 2, 3))  # in its entity's space
        self._radii = np.zeros(0)  # its bounding radius about its centre of mass
        self._filters = np.zeros((0, 2), np.int64)  # its layers and its mask
        self.gravity_scales = np.zeros(0)
        self._known: set[int] = set()

    def measure(self, record: BodyRecord) -> None:
        handle, body = record.handle, record.desc
        if handle >= len(self._radii):
            self._boxes, self._radii, self._filters, self.gravity_scales = (
                np.resize(table, (2 * handle + 16, *table.shape[1:]))
                for table in (self._boxes, self._radii, self._filters, self.gravity_scales)
            )
        middle, halves = body.box
        entity_from_body = np.linalg.inv(np.vstack([record.members[record.entity], (0, 0, 0, 1)]))
        self._boxes[handle] = transform_boxes(entity_from_body, middle - halves, middle + halves)
        self._radii[handle] = body.bounding_radius(body.mass.frame.position)
        layers = mask = 0
        for collider in body.colliders:
            layers, mask = layers | 1 << collider.layer, mask | collider.mask
        self._filters[handle], self.gravity_scales[handle] = (layers, mask), body.gravity_scale
        self._known.add(handle)

    def forget(self, handle: int) -> None:
        self._known.discard(handle)

    def measured(self, handles: set[int]) -> Ints:
        """Those of some handles that have a row, in order."""
        return np.array(sorted(handles & self._known), np.int64)

    def spans(
        self,
        handles: Ints,
        world_from_entity: Floats,
        motions: Floats,
        grounds: list[PlacedGround],
        ground_boxes: Floats,
    ) -> Iterator[tuple[int, int, Span]]:
        """Each body with the tag of each ground that it may touch, and the regions where.

        `motions` are (N, 2, 3): the metres that each travels and the radians that it turns in the step.
        """
        if len(handles) * len(grounds) <= _FEW_PAIRS:
            for handle, matrix, motion in zip(
                handles.tolist(), world_from_entity, motions.tolist(), strict=True
            ):
                for placed in grounds:
                    if span := self._span(handle, matrix, motion, placed):
                        yield handle, placed.collider.tag, span
            return
        lows, highs, travels = self._boxes[handles, 0], self._boxes[handles, 1], motions[:, 0]
        lengths, angles = np.sqrt((motions * motions).sum(axis=2)).T
        pads = MARGIN + np.minimum(angles, 2) * self._radii[handles]
        rebounds = np.minimum(lengths, _MAX_REBOUND)

        near, met = grounds, np.zeros(1, np.int64)  # a single ground is broadcast
        if len(grounds) > 1:
            low, high = transform_boxes(world_from_entity, lows, highs)
            around = (pads + lengths)[:, None] * math.sqrt(3)
            bodies, met = _meeting(low - around, high + around, ground_boxes)
            if not len(bodies):
                return
            used, met = np.unique(met, return_inverse=True)
            near = [grounds[index] for index in used.tolist()]
            world_from_entity, lows, highs = world_from_entity[bodies], lows[bodies], highs[bodies]
            handles, travels, pads, rebounds = (
                handles[bodies],
                travels[bodies],
                pads[bodies],
                rebounds[bodies],
            )
        matrices = np.array([placed.matrix for placed in near])[met]
        origins, ends, sides = np.array([_grid(placed) for placed in near])[met].swapaxes(0, 1)
        tags, layers, masks = np.array(
            [(p.collider.tag, 1 << p.collider.layer, p.collider.mask) for p in near]
        )[met].T

        low, high = transform_boxes(matrices @ world_from_entity, lows, highs)
        travel = np.einsum("...ij,...j->...i", matrices[:, :3, :3], travels)
        pad, rebound = pads[:, None], rebounds[:, None]
        low, high = low + np.minimum(travel, -rebound) - pad, high + np.maximum(travel, rebound) + pad
        own_layers, own_masks = self._filters[handles].T
        kept = (
            ((low <= ends) & (high >= origins)).all(axis=1)
            & (own_layers & masks > 0)
            & (own_masks & layers > 0)
        )
        last = np.maximum(np.ceil((ends - origins) / sides - 1e-9) - 1, 0)
        corners = [np.floor((corner - origins) / sides).clip(0, last) for corner in (low, high)]
        spans = np.concatenate(corners, axis=1)[kept].astype(np.int64)
        tags = tags[kept] if len(tags) == len(kept) else tags.repeat(len(spans))
        yield from zip(handles[kept].tolist(), tags.tolist(), map(tuple, spans.tolist()), strict=True)

    def _span(
        self, handle: int, world_from_entity: Floats, motion: list[list[float]], placed: PlacedGround
    ) -> Span | None:
        """As `spans`, for one pair."""
        (layers, mask), collider = self._filters[handle].tolist(), placed.collider
        if not (layers & collider.mask and mask >> collider.layer & 1):
            return None
        (lows, highs), (travel, turn) = self._boxes[handle].tolist(), motion
        pad = MARGIN + min(math.hypot(*turn), 2) * float(self._radii[handle])
        rebound, ground = min(math.hypot(*travel), _MAX_REBOUND), collider.ground
        grid = ground.bounds.min.tolist(), ground.bounds.max.tolist(), ground.region_size
        rows = (placed.matrix[:3] @ world_from_entity).tolist(), placed.matrix[:3].tolist()
        firsts, lasts = [], []
        for row, axis, origin, end, side in zip(*rows, *grid, strict=True):
            low = high = row[3]
            for factor, least, most in zip(row, lows, highs, strict=False):
                low, high = (
                    low + min(factor * least, factor * most),
                    high + max(factor * least, factor * most),
                )
            along = axis[0] * travel[0] + axis[1] * travel[1] + axis[2] * travel[2]
            low, high = low + min(along, -rebound) - pad, high + max(along, rebound) + pad
            if not (low <= end and high >= origin):
                return None
            last = max(math.ceil((end - origin) / side - 1e-9) - 1, 0)
            firsts.append(int(min(max((low - origin) / side, 0), last)))
            lasts.append(int(min((high - origin) / side, last)))
        return tuple(firsts + lasts)


def _grid(placed: PlacedGround) -> Floats:
    ground = placed.collider.ground
    return np.array([ground.bounds.min, ground.bounds.max, ground.region_size])


def _meeting(lows: Floats, highs: Floats, boxes: Floats) -> tuple[Ints, Ints]:
    """The index of the first and of the second in each pair of boxes that meet."""
    pairs, step = [], max(_PAIRS_AT_ONCE // len(boxes), 1)
    for start in range(0, len(lows), step):
        low, high = lows[start : start + step, None], highs[start : start + step, None]
        first, second = np.nonzero(((low <= boxes[:, 1]) & (high >= boxes[:, 0])).all(axis=2))
        pairs.append((first + start, second))
    first, second = np.concatenate(pairs, axis=1)
    return first, second

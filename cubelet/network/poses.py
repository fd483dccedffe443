"""Many entities' poses as bytes. A pose is a row of position, quaternion and scale, as in a Transform.

A moving one takes 15 bytes: a gap between ids, three 21-bit numbers of 1/1024 m from an origin, and four
12-bit numbers of its quaternion. An exact one takes 84.
"""

from typing import NamedTuple

import numpy as np

from components.transform import Transform
from cubelet.network.messages import PackedPoses
from cubelet_core.arrays import Bools, Floats, Ints
from cubelet_core.errors import NetworkError
from ecs.table import Columns, mark_written, untracked
from ecs.world import World

FARTHEST = 1e30  # as in a scene
_PER_METRE = 1024
_MIDDLE = 1 << 20
_REACH = (_MIDDLE - 2) / _PER_METRE  # metres from the origin
_PER_UNIT = 2047
_POSITION_SHIFTS, _ROTATION_SHIFTS = 21 * np.arange(3, dtype=np.int64), 12 * np.arange(4, dtype=np.int64)
_POSITION_WEIGHTS, _ROTATION_WEIGHTS = 1 << _POSITION_SHIFTS, 1 << _ROTATION_SHIFTS
_QUANTIZED_BYTES = 14
_EXACT = np.dtype([("entity", "<u4"), ("pose", "<f8", 10)])
_SPANS = {"position": slice(0, 3), "rotation": slice(3, 7), "scale": slice(7, 10)}


class Poses(NamedTuple):
    entities: Ints  # ascending
    values: Floats  # (N, 10). A quantized pose has NaN for its scale, which has not changed

    def find(self, entity: int) -> Floats | None:
        at = int(self.entities.searchsorted(entity))
        return self.values[at] if at < len(self.entities) and self.entities[at] == entity else None


def read_rows(columns: Columns, rows: Ints) -> Floats:
    return np.concatenate([untracked(columns, name).take(rows, axis=0) for name in _SPANS], axis=1)


def write_rows(columns: Columns, rows: Ints, poses: Floats) -> None:
    """Poses of seven numbers leave the scale alone."""
    mark_written(columns, rows)
    for name, span in _SPANS.items():
        if span.stop <= poses.shape[1]:
            untracked(columns, name)[rows] = poses[:, span]


def rows_of(world: World, entities: list[int]) -> Ints:
    """-1 for one that has no Transform."""
    table = world.table
    found = (parts.get(Transform) if (parts := table.get(entity)) else None for entity in entities)
    return np.array([transform.row if transform else -1 for transform in found], np.int64)


def pack(entities: Ints, poses: Floats, is_exact: Bools) -> PackedPoses:
    """The poses must be finite. Those that are too far from the others to be quantized go exactly too."""
    origin, gaps, quantized = np.zeros(3), [], b""
    if not is_exact.all():
        if np.abs(poses[:, :3]).max() > _REACH:
            origin = np.median(poses[~is_exact, :3], axis=0)
            is_exact = is_exact | (np.abs(poses[:, :3] - origin) > _REACH).any(axis=1)
        chosen = np.flatnonzero(~is_exact)
        chosen = chosen[entities[chosen].argsort()]
        ids, moving = entities[chosen], poses.take(chosen, axis=0)
        gaps = [*ids[:1].tolist(), *(ids[1:] - ids[:-1]).tolist()]
        quantized = _quantized(moving[:, :3] - origin, moving[:, 3:7])
    exact = np.empty(np.count_nonzero(is_exact), _EXACT)
    if len(exact):
        exact["entity"], exact["pose"] = entities[is_exact], poses[is_exact]
    x, y, z = origin.tolist()
    return PackedPoses(gaps, (x, y, z), quantized, exact.tobytes())


def unpack(packed: PackedPoses) -> Poses:
    count = len(packed.gaps)
    if len(packed.quantized) != count * _QUANTIZED_BYTES or len(packed.exact) % _EXACT.itemsize:
        raise NetworkError("a snapshot's poses were cut off")
    exact = np.frombuffer(packed.exact, _EXACT)
    with np.errstate(invalid="ignore"):
        if not (np.abs(exact["pose"]) <= FARTHEST).all():
            raise NetworkError("a pose was not finite")
    words = np.zeros((count, 2), "<i8")
    words.view(np.uint8)[:, :_QUANTIZED_BYTES] = np.frombuffer(packed.quantized, np.uint8).reshape(
        count, _QUANTIZED_BYTES
    )
    moving = np.full((count, 10), np.nan)
    moving[:, :3] = ((words[:, :1] >> _POSITION_SHIFTS & 2 * _MIDDLE - 1) - _MIDDLE) / _PER_METRE
    moving[:, :3] += packed.origin
    moving[:, 3:7] = unit((words[:, 1:] >> _ROTATION_SHIFTS & 4095) - (_PER_UNIT + 1.0))
    entities = np.concatenate([np.cumsum(packed.gaps, dtype=np.int64), exact["entity"].astype(np.int64)])
    order = entities.argsort()
    return Poses(entities[order], np.concatenate([moving, exact["pose"]])[order])


def unit(quats: Floats) -> Floats:
    """Zeros stay zeros, which a Transform takes for no rotation."""
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", quats, quats))
    return quats / np.maximum(lengths, 1e-30)[:, None]


def _quantized(offsets: Floats, rotations: Floats) -> bytes:
    words = np.empty((len(offsets), 2), "<i8")
    words[:, 0] = (offsets * _PER_METRE + (_MIDDLE + 0.5)).astype(np.int64) @ _POSITION_WEIGHTS
    words[:, 1] = (unit(rotations) * _PER_UNIT + (_PER_UNIT + 1.5)).astype(np.int64) @ _ROTATION_WEIGHTS
    return words.view(np.uint8)[:, :_QUANTIZED_BYTES].tobytes()

"""Follows the dynamic bodies through a step.

PyBullet does not tell which bodies sleep. One whose pose stops changing is taken to be asleep, and is
looked at again only when something moves near it.
"""

import math
from itertools import chain, repeat

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.geometry.rotations import quat_multiply, rotate
from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.pieces import Piece, Pieces
from cubelet_core.physics.bullet.sweep import first_touch
from cubelet_core.physics.poses import ORIGIN, ZERO, Pose, Vec, add
from cubelet_core.physics.shapes import Triangles

_PATIENCE = 3  # steps without moving; a thrown body can stand still for one, at the top
_MARGIN = 0.05  # metres around a body within which it may wake another


class Tracker:
    """Has a row for each body number. Poses are a position and a rotation in seven columns."""

    def __init__(self, pieces: Pieces) -> None:
        self._pieces = pieces
        self._uid = np.zeros(0, np.int64)
        self._dynamic = np.zeros(0, np.bool_)
        self._patience = np.zeros(0, np.int64)  # above 0 while it is awake
        self._last = np.zeros((0, 7))  # of the piece
        self._offset = np.zeros(0, np.bool_)  # whether the piece's frame differs from the body's
        self._piece_from_body = np.zeros((0, 7))
        self._reach = np.zeros(0)  # from the piece's origin
        self._safe = np.zeros(0)  # how far it can go in a step without passing through anything

    @property
    def any_awake(self) -> bool:
        return bool(self._patience.any())

    def add(self, piece: Piece) -> None:
        number, piece_from_body = piece.body, piece.body_from_piece.inverse()
        if number >= len(self._uid):
            for name, array in vars(self).items():
                if isinstance(array, np.ndarray):
                    setattr(
                        self,
                        name,
                        np.concatenate([array, np.zeros((number + 16, *array.shape[1:]), array.dtype)]),
                    )
        self._uid[number], self._dynamic[number] = piece.uid, True
        self._offset[number] = piece_from_body != ORIGIN
        self._piece_from_body[number] = (*piece_from_body.position, *piece_from_body.rotation)
        reach, core = 0.0, math.inf
        for part in piece.parts:
            assert not isinstance(part.shape, Triangles)
            arm = math.dist(part.body_from_part.position, piece.body_from_piece.position)
            reach, core = max(reach, arm + part.shape.reach), min(core, part.shape.core)
        self._reach[number], self._safe[number] = reach, core / 2
        self.placed(number)

    def remove(self, number: int) -> None:
        self._dynamic[number], self._patience[number] = False, 0

    def placed(self, number: int) -> None:
        position, rotation = bullet.getBasePositionAndOrientation(self._uid[number], self._pieces.client)
        self._last[number] = position + rotation

    def wake(self, number: int) -> None:
        self._patience[number] = _PATIENCE

    def reach(self, number: int) -> float:
        return float(self._reach[number])

    def follow(self, driven: dict[int, Vec], jointed: list[int]) -> tuple[Ints, Floats]:
        """The bodies that the step moved, and their poses. `driven` has each kinematic uid's travel."""
        numbers, poses = self._find_moved(jointed)
        travels = poses[:, :3] - self._last[numbers, :3]
        fast = (np.einsum("ij,ij->i", travels, travels) > self._safe[numbers] ** 2).nonzero()[0]
        if len(fast):
            self._sweep(numbers, poses, travels, fast, driven)
        self._last[numbers] = poses
        offset = self._offset[numbers].nonzero()[0]
        if len(offset):
            piece_from_body, rotations = self._piece_from_body[numbers[offset]], poses[offset, 3:]
            poses[offset, :3] += rotate(rotations, piece_from_body[:, :3])
            poses[offset, 3:] = quat_multiply(rotations, piece_from_body[:, 3:])
        return numbers, poses

    def _find_moved(self, jointed: list[int]) -> tuple[Ints, Floats]:
        asleep = self._dynamic & (self._patience == 0)
        awake = self._patience.nonzero()[0]
        self._patience[awake] -= 1
        if np.count_nonzero(asleep) <= 4 * len(awake):  # then looking at all is cheaper than searching
            return self._read(self._dynamic.nonzero()[0])
        found = [self._read(np.union1d(awake, jointed) if jointed else awake)]
        asleep[jointed] = False
        while len(found[-1][0]):
            near = [piece.body for box in self._swept_boxes(*found[-1]) for piece in self._pieces.near(*box)]
            suspects = np.array(sorted({n for n in near if n < len(asleep) and asleep[n]}), np.int64)
            if not len(suspects):
                break
            asleep[suspects] = False
            found.append(self._read(suspects))
        return np.concatenate([numbers for numbers, _ in found]), np.concatenate(
            [poses for _, poses in found]
        )

    def _read(self, numbers: Ints) -> tuple[Ints, Floats]:
        """Those of these bodies that have moved, and their pieces' poses."""
        pairs = map(
            bullet.getBasePositionAndOrientation, self._uid[numbers].tolist(), repeat(self._pieces.client)
        )
        flat = chain.from_iterable(chain.from_iterable(pairs))
        poses = np.fromiter(flat, np.float64, 7 * len(numbers)).reshape(-1, 7)
        moved = (poses != self._last[numbers]).any(axis=1)
        numbers = numbers[moved]
        self._patience[numbers] = _PATIENCE
        return numbers, poses[moved]

    def _swept_boxes(self, numbers: Ints, poses: Floats) -> list[tuple[Vec, Vec]]:
        start, end, reach = self._last[numbers, :3], poses[:, :3], self._reach[numbers, None] + _MARGIN
        lows, highs = np.minimum(start, end) - reach, np.maximum(start, end) + reach
        return list(zip(lows.tolist(), highs.tolist(), strict=True))

    def _sweep(
        self, numbers: Ints, poses: Floats, travels: Floats, fast: Ints, driven: dict[int, Vec]
    ) -> None:
        """Shorten the step of the bodies at the indices `fast`, in PyBullet and in `poses`."""
        client, uids = self._pieces.client, self._uid[numbers]
        travel_of = driven | dict(zip(uids.tolist(), travels.tolist(), strict=True))
        fast_uids, stopped = set(uids[fast].tolist()), []
        for index, box in zip(fast.tolist(), self._swept_boxes(numbers[fast], poses[fast]), strict=True):
            piece, safe = self._pieces.by_uid[int(uids[index])], float(self._safe[numbers[index]])
            own, row = travel_of[piece.uid], poses[index].tolist()
            end, stop, earliest, velocities = Pose(tuple(row[:3]), tuple(row[3:])), None, 1.0, None
            for other in self._pieces.near(*box):
                theirs = travel_of.get(other.uid, ZERO)
                if math.dist(own, theirs) > safe and self._pieces.collide(piece, other):
                    velocities = velocities or bullet.getBaseVelocity(piece.uid, client)
                    relative = add(own, theirs, -1)
                    share = first_touch(client, piece, end, relative, other, safe)
                    if share < earliest:  # two fast bodies both go back to where they met
                        earliest = share
                        stop = add(end.position, own if other.uid in fast_uids else relative, share - 1)
            if velocities:
                self._pieces.put(piece, end, velocities)
                if stop:
                    stopped.append((index, piece, Pose(stop, end.rotation), velocities))
        for index, piece, pose, velocities in stopped:
            self._pieces.put(piece, pose, velocities)
            poses[index, :3] = pose.position

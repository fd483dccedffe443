"""Follows the dynamic bodies through a step.

PyBullet does not tell which bodies sleep. One whose pose stops changing is taken to be asleep, and is
looked at again only when something moves near it.
"""

from itertools import chain, repeat

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.geometry.rotations import quat_multiply, rotate
from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.pieces import TREMBLING, Piece, Pieces
from cubelet_core.physics.engine import SLEEP_SPEED
from cubelet_core.physics.poses import ORIGIN, Vec

_PATIENCE = 3  # steps without moving; a thrown body can stand still for one, at the top
_CHECK_EVERY = 0.25  # seconds
_MARGIN = 0.05  # metres around a body within which it may wake another


class Tracker:
    """Has a row for each body number. Poses are a position and a rotation in seven columns."""

    def __init__(self, pieces: Pieces) -> None:
        self._pieces = pieces
        self._uid = np.zeros(0, np.int64)
        self._dynamic = np.zeros(0, np.bool_)
        self._patience = np.zeros(0, np.int64)  # above 0 while it is awake
        self._last = np.zeros((0, 7))  # of the piece
        self._earlier = np.zeros((0, 7))  # as of `_unchecked` seconds ago
        self._unchecked = 0.0
        self._was_asleep = np.zeros(0, np.bool_)  # before the last step
        self._offset = np.zeros(0, np.bool_)  # whether the piece's frame differs from the body's
        self._piece_from_body = np.zeros((0, 7))
        self._reach = np.zeros(0)  # from the piece's origin

    @property
    def any_awake(self) -> bool:
        return bool(self._patience.any())

    def add(self, piece: Piece, reach: float) -> None:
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
        self._reach[number] = reach
        self.placed(number)

    def remove(self, number: int) -> None:
        self._dynamic[number], self._patience[number] = False, 0

    def placed(self, number: int) -> None:
        position, rotation = bullet.getBasePositionAndOrientation(self._uid[number], self._pieces.client)
        self._last[number] = position + rotation

    def wake(self, number: int) -> None:
        self._patience[number] = _PATIENCE

    def follow(self, jointed: list[int]) -> tuple[Ints, Floats]:
        """The bodies that the step moved, and their pieces' poses."""
        self._was_asleep = self._patience == 0
        numbers, poses = self._find_moved(jointed)
        self._last[numbers] = poses
        return numbers, poses

    def creeping(self, moved: Ints, seconds: float) -> list[int]:
        """Those of the bodies just `moved` that PyBullet might put to sleep although they are on their way.

        Resting bodies tremble, above all on meshes, so only getting somewhere tells the two apart.
        """
        chosen = self._was_asleep[moved]
        self._unchecked += seconds
        if self._unchecked >= _CHECK_EVERY:
            now, earlier = self._last[moved], self._earlier[moved]
            turn = 2 * np.arccos(np.abs(np.einsum("ij,ij->i", now[:, 3:], earlier[:, 3:])).clip(0, 1))
            speed = np.linalg.norm(now[:, :3] - earlier[:, :3], axis=1) / self._unchecked
            chosen |= (speed + turn * self._reach[moved] / self._unchecked > SLEEP_SPEED) & (
                speed < 2 * TREMBLING
            )
            self._earlier[:], self._unchecked = self._last, 0.0
        return list(moved[chosen].tolist())

    def to_body_poses(self, numbers: Ints, poses: Floats) -> None:
        """Turn the poses of pieces into those of their bodies, in place."""
        offset = self._offset[numbers].nonzero()[0]
        if len(offset):
            piece_from_body, rotations = self._piece_from_body[numbers[offset]], poses[offset, 3:]
            poses[offset, :3] += rotate(rotations, piece_from_body[:, :3])
            poses[offset, 3:] = quat_multiply(rotations, piece_from_body[:, 3:])

    def _find_moved(self, jointed: list[int]) -> tuple[Ints, Floats]:
        asleep = self._dynamic & self._was_asleep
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

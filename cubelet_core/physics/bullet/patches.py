"""Patches of ground. PyBullet keeps a little of every body that it made, so spare boxes wait far away."""

import itertools
from collections.abc import Hashable

from cubelet_core.physics.bullet.pieces import Piece, Pieces
from cubelet_core.physics.engine import Part
from cubelet_core.physics.poses import Pose
from cubelet_core.physics.shapes import Box

_MOST_SPARES = 2048
_FAR = 1e11  # metres: beyond where any body may be put
_APART = 4e6  # more than the largest box


class Patches:
    def __init__(self, pieces: Pieces) -> None:
        self._pieces = pieces
        self.parts: dict[int, dict[int, Part]] = {}  # by body, and then by the patch's number
        self._made: dict[int, list[Piece]] = {}
        self._numbers = itertools.count()
        self._spares: dict[Hashable, list[Piece]] = {}
        self._spare_count = 0

    def of(self, body: int) -> list[Piece]:
        return [piece for patch in self.parts.get(body, ()) for piece in self._made[patch]]

    def attach(self, body: int, pose: Pose, part: Part) -> int:
        patch = next(self._numbers)
        self.parts.setdefault(body, {})[patch] = part
        if spares := self._spares.get(_kind(part)):
            piece = spares.pop()
            piece.body, piece.body_from_piece, piece.parts = body, part.body_from_part, (part,)
            self._pieces.put(piece, pose @ part.body_from_part)
            self._made[patch], self._spare_count = [piece], self._spare_count - 1
        else:
            self._made[patch] = self._pieces.create_patch(body, part, pose)
        return patch

    def detach(self, body: int, patch: int) -> None:
        part = self.parts[body].pop(patch)
        for piece in self._made.pop(patch):
            if isinstance(part.shape, Box) and self._spare_count < _MOST_SPARES:
                self._pieces.put(piece, Pose((_FAR + piece.uid * _APART, _FAR, _FAR)))
                self._spares.setdefault(_kind(part), []).append(piece)
                self._spare_count += 1
            else:
                self._pieces.destroy(piece)

    def detach_all(self, body: int) -> None:
        for patch in list(self.parts.get(body, ())):
            self.detach(body, patch)
        self.parts.pop(body, None)

    def recreate(self, poses: dict[int, Pose]) -> None:
        """Call this after a reset, with the pose of each body that has patches."""
        self._spares, self._spare_count = {}, 0
        for body, parts in self.parts.items():
            for patch, part in parts.items():
                self._made[patch] = self._pieces.create_patch(body, part, poses[body])


def _kind(part: Part) -> Hashable:
    return part.shape, part.friction, part.restitution, part.layer, part.mask

"""Sends each voxel model once, and after that its edits."""

from collections.abc import Mapping

from components.voxels import CubeObject
from cubelet.network.messages import Changes
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.difference import are_comparable, difference
from cubelet_core.voxel.snapshot import encode_snapshot


class VoxelCapture:
    """Clients do not generate terrain, since another processor might round one cell the other way."""

    def __init__(self) -> None:
        self._sent: dict[int, CubeBox] = {}
        self._new: dict[int, CubeBox] = {}
        self._encoded: dict[CubeBox, bytes] = {}  # for the last client that joined

    def remember(self, entity: int, voxels: CubeObject) -> None:
        if voxels.box is not None:
            self._sent[entity] = voxels.box

    def add(self, entity: int, voxels: CubeObject) -> None:
        if voxels.box is not None:
            self._sent[entity] = self._new[entity] = voxels.box

    def edit(self, entity: int, voxels: CubeObject, changes: Changes) -> None:
        old, new = self._sent.get(entity), voxels.box
        if old is None or new is None or not are_comparable(old, new):
            self.add(entity, voxels)
        elif old != new:
            changes.edits[entity], self._sent[entity] = encode_snapshot(difference(old, new)), new

    def forget(self, entity: int) -> None:
        self._sent.pop(entity, None)

    def finish(self, changes: Changes) -> None:
        if self._new:
            changes.boxes = [(encode_snapshot(box), owners) for box, owners in _owners(self._new).items()]
            self._new = {}

    def whole(self, changes: Changes) -> None:
        owners = _owners(self._sent)
        self._encoded = {box: self._encoded.get(box) or encode_snapshot(box) for box in owners}
        changes.boxes = [(self._encoded[box], entities) for box, entities in owners.items()]


def _owners(boxes: Mapping[int, CubeBox]) -> dict[CubeBox, list[int]]:
    owners: dict[CubeBox, list[int]] = {}
    for entity, box in boxes.items():
        owners.setdefault(box, []).append(entity)
    return owners

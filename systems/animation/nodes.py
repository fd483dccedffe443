"""Node entities: their Transforms follow the pose, and what is written to those moves the nodes."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import force_setattr

from components.animation import ModelNode
from components.transform import Transform
from cubelet_core.animation._kernels import follow_nodes
from cubelet_core.arrays import Bools, Floats, Ints
from cubelet_core.geometry.rotations import compose
from ecs.table import mark_written, untracked
from ecs.world import World
from systems.animation.group import Group, assign_all

_POSE_COLUMNS = {"position": slice(0, 3), "rotation": slice(3, 7), "scale": slice(7, 10)}


class BoundNode(NamedTuple):
    entity: int
    node: int  # in the rig
    component: ModelNode
    row: int  # of its Transform


class NodeTable:
    """Those of one group, with a row for each. The rows are also those of `Instances.offsets`."""

    def __init__(self, world: World, group: Group) -> None:
        self._group, self._columns = group, world.columns(Transform)
        self.by_slot: dict[int, list[BoundNode]] = {}
        self.is_outdated = False
        self._slots: Ints
        self._fill()

    def __len__(self) -> int:
        return len(self._rows)

    def set(self, slot: int, nodes: list[BoundNode]) -> None:
        if nodes or slot in self.by_slot:
            self.by_slot[slot], self.is_outdated = nodes, True
            if not nodes:
                del self.by_slot[slot]

    def take_moves(self, ignored: list[int]) -> Ints:
        """Turn what was written to the Transforms into offsets. Returns the slots that this changed."""
        now, instances = self._read(), self._group.instances
        moved = (now != self._placed).any(axis=1) & np.isfinite(now).all(axis=1)
        if ignored:
            moved &= ~np.isin(self._entities, ignored)
        if not moved.any():
            return self._slots[:0]
        slots: Ints = self._slots[moved]
        wanted = _matrices(now[moved])
        wanted[:, :3, 3] -= self._group.members["shift"][slots]
        bases = np.tile(np.eye(4), (len(slots), 1, 1))
        bases[:, :3] = np.nan_to_num(instances.bases[moved]).reshape(-1, 3, 4)
        instances.offsets[moved] = (np.linalg.pinv(bases) @ wanted)[:, :3].reshape(-1, 12)
        instances.stale[slots] = True
        assign_all(self._components[moved], "offset", list(map(tuple, instances.offsets[moved].tolist())))
        self._note(moved, now)
        return slots

    def refill(self) -> None:
        if self.is_outdated:
            self._fill()
            self.is_outdated = False

    def follow(self) -> None:
        """Pose the instances that have node entities, and bring those along."""
        instances = self._group.instances
        instances.pose(self._wanted)
        now = self._read()
        changed = follow_nodes(
            instances.bases, instances.offsets, self._group.members["shift"][self._slots], now
        )
        # If this is interrupted, a half-written Transform must not pass for a move.
        assign_all(self._components[changed], "placed", [None] * np.count_nonzero(changed))
        mark_written(self._columns, rows := self._rows[changed])
        for name, span in _POSE_COLUMNS.items():
            untracked(self._columns, name)[rows] = now[changed, span]
        self._note(changed | (now != self._placed).any(axis=1), now)

    @property
    def _wanted(self) -> Bools:
        wanted = np.zeros(len(self._group.members), np.bool_)
        wanted[self._slots] = True
        return wanted

    def _fill(self) -> None:
        instances = self._group.instances
        listed = [(slot, bound) for slot, nodes in self.by_slot.items() for bound in nodes]
        numbers = np.array([(slot, b.entity, b.node, b.row) for slot, b in listed], np.int64).reshape(-1, 4)
        self._slots, self._entities, nodes, self._rows = np.ascontiguousarray(numbers.T)
        self._components = np.fromiter((bound.component for _, bound in listed), object, len(listed))
        self._placed = self._read()
        for component, placed in zip(self._components, self._placed, strict=True):
            if component.offset is None or len(component.offset) != 12:
                force_setattr(component, "offset", tuple(_matrices(placed)[:3].ravel().tolist()))
            elif component.placed is not None and len(component.placed) == 10:
                placed[:] = component.placed  # a move that was not taken yet is still to be found
        instances.offsets = np.array([component.offset for component in self._components]).reshape(-1, 12)
        instances.bases = np.zeros_like(instances.offsets)
        for row in np.flatnonzero((self._placed != self._read()).any(axis=1)):  # what those moves start from
            placed, offset = _matrices(self._placed[row]), np.eye(4)
            placed[:3, 3] -= self._group.members["shift"][self._slots[row]]
            offset[:3] = np.nan_to_num(instances.offsets[row]).reshape(3, 4)
            instances.bases[row] = (placed @ np.linalg.pinv(offset))[:3].ravel()
        instances.offset_rows[:] = -1
        instances.offset_rows[self._slots, nodes] = np.arange(len(listed))
        instances.stale[self._slots] = True
        self._note(np.ones(len(listed), np.bool_), self._placed)

    def _read(self) -> Floats:
        return np.concatenate([untracked(self._columns, name)[self._rows] for name in _POSE_COLUMNS], axis=1)

    def _note(self, chosen: Bools, now: Floats) -> None:
        """A restored Transform comes with another `placed`, and so does not pass for a move."""
        self._placed[chosen] = now[chosen]
        assign_all(self._components[chosen], "placed", list(map(tuple, now[chosen].tolist())))


def _matrices(poses: Floats) -> Floats:
    return compose(poses[..., :3], poses[..., 3:7], poses[..., 7:])

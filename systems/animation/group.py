"""The entities that share one rig."""

from collections import deque
from itertools import repeat

import numpy as np
from msgspec.structs import force_setattr

from components.animation import AnimationAction, Animator
from cubelet_core.animation import _kernels
from cubelet_core.animation.instances import Instances
from cubelet_core.animation.layout import PosePool
from cubelet_core.arrays import Array, Bools, Floats, Ints
from cubelet_core.assets.rig import Rig
from ecs.world import World
from systems.animation.events import AnimationEnded

MEMBER = np.dtype(
    [
        ("entity", np.int64),  # 0 in a free slot
        ("row", np.int64),  # of its Transform
        ("shift", np.float64, 3),  # from the rig's space to the entity's
        ("envelope", np.float64, (2, 3)),  # what it goes through while it moves; NaN while it stands still
        ("is_tight", np.bool_),  # whether its Bounds are those of its present pose
        ("needs_bounds", np.bool_),
        ("is_unbounded", np.bool_),  # whether it may reach beyond `Instances.radius`
    ]
)


def assign_all(components: Array, field: str, values: list[object]) -> None:
    """Sets a field of many components with no Python for each, and without marking them as changed."""
    deque(map(force_setattr, components.tolist(), repeat(field), values), maxlen=0)


class Group:
    """`members` has a row for each slot of `instances`, and `playbacks` the component of each action."""

    def __init__(self, rig: Rig, pool: PosePool) -> None:
        self.rig, self.instances = rig, Instances(rig, pool)
        self.members = np.zeros(0, MEMBER)
        self.playbacks: Array = np.empty((0, 1), object)

    @property
    def live(self) -> Bools:
        live: Bools = self.members["entity"] > 0
        return live

    def add(self, entity: int) -> int:
        slot = self.instances.add()
        self.make_room()
        self.members[slot] = entity, 0, 0, np.nan, False, True, False
        return slot

    def remove(self, slot: int) -> None:
        self.instances.remove(slot)
        self.members[slot], self.playbacks[slot] = 0, None

    def make_room(self) -> None:
        if (shape := self.instances.actions.shape) != self.playbacks.shape:
            old, self.playbacks = self.playbacks, np.empty(shape, object)
            self.playbacks[: len(old), : old.shape[1]] = old
            self.members = np.concatenate([self.members, np.zeros(shape[0] - len(old), MEMBER)])

    def advance(self, world: World, dt: float) -> None:
        """Move time on, and write it back to the components, which is where saves and snapshots find it."""
        actions = self.instances.actions
        if not (happened := _kernels.advance(actions.reshape(-1).view(np.uint8), dt)):
            return
        events, members = actions["events"], self.members
        moved = events.any(axis=1)
        self.instances.stale |= moved
        members["needs_bounds"] |= moved & members["is_tight"]
        timed = events & _kernels.TIME_CHANGED > 0
        assign_all(self.playbacks[timed], "time", actions["time"][timed].tolist())
        if happened & _kernels.WEIGHT_CHANGED:
            fading = events & _kernels.WEIGHT_CHANGED > 0
            for field in ("weight", "fade"):
                assign_all(self.playbacks[fading], field, actions[field][fading].tolist())
        if happened & (_kernels.ENDED | _kernels.FADED):
            for slot, column in np.argwhere(events & (_kernels.ENDED | _kernels.FADED)).tolist():
                self._finish(
                    world, int(members["entity"][slot]), self.playbacks[slot, column], events[slot, column]
                )

    def boxes(self, slots: Ints, *, tight: bool) -> tuple[Floats, Floats]:
        """The corners for their Bounds, and those that cameras frame, which hold still while a clip plays."""
        members = self.members
        framed = members["envelope"][slots]
        still = np.isnan(framed[:, 0, 0])
        exact, corners = still | tight, framed.copy()
        corners[exact] = self.instances.boxes(slots[exact])
        framed[still] = corners[still]
        members["is_tight"][slots], members["needs_bounds"][slots] = exact, False
        shifts = members["shift"][slots, None]
        return corners + shifts, framed + shifts

    def _finish(self, world: World, entity: int, playback: Animator | AnimationAction, events: int) -> None:
        if events & _kernels.ENDED and playback.clip is not None:
            force_setattr(playback, "finished", True)
            world.events.defer([AnimationEnded(entity, playback.clip)])
        if events & _kernels.FADED and not playback.weight and isinstance(playback, AnimationAction):
            animator = world.get(entity, Animator)
            animator.actions = tuple(action for action in animator.actions if action is not playback)

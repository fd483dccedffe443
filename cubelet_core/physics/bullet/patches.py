"""Patches of ground. PyBullet keeps a little of every body that it made, so spare boxes wait far away."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from cubelet_core.physics.bullet.floors import MergedFloors
from cubelet_core.physics.bullet.world import BulletWorld, NativeBody
from cubelet_core.physics.engine import ColliderDesc
from cubelet_core.physics.poses import Pose
from cubelet_core.physics.shapes import Box

_MAX_SPARES = 2048
_FAR = 1e11  # metres: beyond where any body may be put
_APART = 4e6  # more than the largest box


class SavedPatches(NamedTuple):
    colliders: dict[int, dict[int, ColliderDesc]]
    handles_given: int


class Patches:
    def __init__(self, world: BulletWorld, floors: MergedFloors) -> None:
        self._world, self._floors = world, floors
        self.colliders: dict[int, dict[int, ColliderDesc]] = {}  # by body, and then by the patch's handle
        self._made: dict[int, list[NativeBody]] = {}
        self._count = 0  # of the handles given out
        self._spares: dict[Hashable, list[NativeBody]] = {}
        self._spare_count = 0

    def of(self, body: int) -> list[NativeBody]:
        return [native for patch in self.colliders.get(body, ()) for native in self._made[patch]]

    def attach(self, body: int, pose: Pose, collider: ColliderDesc) -> int:
        patch = self._count = self._count + 1
        self.colliders.setdefault(body, {})[patch] = collider
        if spares := self._spares.get(_kind(collider)):
            native = spares.pop()
            native.body, native.body_from_native, native.colliders = (
                body,
                collider.body_from_collider,
                (collider,),
            )
            self._world.put(native, pose @ collider.body_from_collider)
            self._made[patch], self._spare_count = [native], self._spare_count - 1
        else:
            self._made[patch] = self._world.create_patch(body, collider, pose)
        self._floors.lay_patch(self._made[patch][0], pose)
        return patch

    def detach(self, body: int, patch: int) -> None:
        collider = self.colliders[body].pop(patch)
        self._floors.lift(self._made[patch])
        for native in self._made.pop(patch):
            if isinstance(collider.shape, Box) and self._spare_count < _MAX_SPARES:
                self._world.put(native, Pose((_FAR + native.uid * _APART, _FAR, _FAR)))
                self._spares.setdefault(_kind(collider), []).append(native)
                self._spare_count += 1
            else:
                self._world.destroy(native)

    def detach_all(self, body: int) -> None:
        for patch in list(self.colliders.get(body, ())):
            self.detach(body, patch)
        self.colliders.pop(body, None)

    def save(self) -> SavedPatches:
        return SavedPatches({body: dict(patches) for body, patches in self.colliders.items()}, self._count)

    def load(self, saved: SavedPatches, pose_of: Callable[[int], Pose]) -> None:
        """Call this while there are none."""
        self.colliders = {body: dict(patches) for body, patches in saved.colliders.items()}
        self._count = saved.handles_given
        for body, colliders in self.colliders.items():
            for patch, collider in colliders.items():
                self._made[patch] = self._world.create_patch(body, collider, pose_of(body))
                self._floors.lay_patch(self._made[patch][0], pose_of(body))


def _kind(collider: ColliderDesc) -> Hashable:
    return collider.shape, collider.friction, collider.restitution, collider.layer, collider.mask

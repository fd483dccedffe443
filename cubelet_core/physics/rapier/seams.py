"""Rapier's physics hook that drops the contacts with the hidden edges of floor tiles."""

from copy import copy

import rapier3d as rapier

from cubelet_core.physics.engine import ColliderDesc
from cubelet_core.physics.poses import Pose, scaled
from cubelet_core.physics.tiles import Floors, Tile, tile_of


class Seams:
    def __init__(self) -> None:
        self._floors = Floors()
        self._tiles: dict[int, Tile] = {}  # by the index of the collider's handle
        self._handles: dict[Tile, rapier.ColliderHandle] = {}

    def __copy__(self) -> "Seams":
        other = Seams()
        other._floors, other._tiles, other._handles = (
            copy(self._floors),
            copy(self._tiles),
            copy(self._handles),
        )
        return other

    def install(self, world: rapier.PhysicsWorld) -> None:
        """For a world that was restored, which has the colliders' flags but no hook."""
        if self._floors.has_seams:
            self._hook(world)

    def add(
        self, world: rapier.PhysicsWorld, handle: rapier.ColliderHandle, desc: ColliderDesc, pose: Pose
    ) -> None:
        """Take note of a collider of a fixed body at `pose`."""
        if tile := tile_of(desc.shape, pose @ desc.body_from_collider):
            self._tiles[handle.index], self._handles[tile] = tile, handle
            for shared in self._floors.add(tile):
                world.colliders[
                    self._handles[shared]
                ].active_hooks = rapier.ActiveHooks.MODIFY_SOLVER_CONTACTS
                self._hook(world)

    def remove(self, handle: rapier.ColliderHandle) -> None:
        if tile := self._tiles.pop(handle.index, None):
            del self._handles[tile]
            self._floors.remove(tile)

    def _hook(self, world: rapier.PhysicsWorld) -> None:
        world.physics_hooks = self  # type: ignore[assignment]  # Rapier calls only the hooks that are flagged

    def modify_solver_contacts(self, context: rapier.ContactModificationContext) -> None:
        first = self._tiles.get(context.collider1.index)
        if not (tile := first or self._tiles.get(context.collider2.index)):
            return
        normal = scaled(context.normal.to_tuple(), 1 if first else -1)
        if not tile.is_along(normal):
            for index, contact in reversed(list(enumerate(context.solver_contacts))):
                if self._floors.is_ghost(
                    tile, (contact.point if first else contact.point2).to_tuple(), normal
                ):
                    context.remove_solver_contact(index)

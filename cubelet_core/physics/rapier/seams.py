"""Rapier's physics hook for the seams between tiles and between triangles, and for cylinders' contacts."""

import math
from copy import copy

import rapier3d as rapier

from cubelet_core.physics.engine import ColliderDesc
from cubelet_core.physics.poses import Pose, add, cross, dot, scaled, turned
from cubelet_core.physics.shapes import Cylinder
from cubelet_core.physics.tiles import Floors, Tile, tile_of

_MESH = rapier.ShapeType.TRIMESH
_TOUCHING = 1e-4  # metres
_ASTRAY = 0.035  # the sine of 2°: a normal's error from which the contact's point is the better guide


class Seams:
    def __init__(self) -> None:
        self._floors = Floors()
        self._tiles: dict[int, Tile] = {}  # by the index of the collider's handle
        # Those of dynamic bodies, by the same index: the radius, and whether it can roll.
        self._cylinders: dict[int, tuple[float, bool]] = {}
        self._handles: dict[Tile, rapier.ColliderHandle] = {}

    def __copy__(self) -> "Seams":
        other = Seams()
        other._floors, other._tiles, other._handles = (
            copy(self._floors),
            copy(self._tiles),
            copy(self._handles),
        )
        other._cylinders = dict(self._cylinders)
        return other

    def install(self, world: rapier.PhysicsWorld) -> None:
        """For a world that was restored, which has the colliders' flags but no hook."""
        if self._cylinders or self._floors.has_seams:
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

    def add_dynamic(
        self, world: rapier.PhysicsWorld, handle: rapier.ColliderHandle, desc: ColliderDesc, can_roll: bool
    ) -> None:
        if isinstance(desc.shape, Cylinder):
            self._cylinders[handle.index] = desc.shape.radius, can_roll
            world.colliders[handle].active_hooks = rapier.ActiveHooks.MODIFY_SOLVER_CONTACTS
            self._hook(world)

    def remove(self, handle: rapier.ColliderHandle) -> None:
        self._cylinders.pop(handle.index, None)
        if tile := self._tiles.pop(handle.index, None):
            del self._handles[tile]
            self._floors.remove(tile)

    def _hook(self, world: rapier.PhysicsWorld) -> None:
        world.physics_hooks = self  # type: ignore[assignment]  # Rapier calls only the hooks that are flagged

    def modify_solver_contacts(self, context: rapier.ContactModificationContext) -> None:
        for own, other in ((context.collider1, context.collider2), (context.collider2, context.collider1)):
            if own.index in self._cylinders:
                radius, can_roll = self._cylinders[own.index]
                if can_roll and context.colliders[other].shape.shape_type == _MESH:
                    _center_contacts(context, context.colliders[own])
                else:
                    _correct_normal(context, own, radius)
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


def _correct_normal(
    context: rapier.ContactModificationContext, handle: rapier.ColliderHandle, radius: float
) -> None:
    """Make the normal on a cylinder's side pass through its axis.

    Where two shapes only just touch, Rapier's 32-bit GJK finds the right point and a normal that is up to
    60° off. That would stop a character who runs along a wall.
    """
    contacts = context.solver_contacts
    if not contacts or abs(contacts[0].dist) > _TOUCHING:
        return
    cylinder, normal = context.colliders[handle], context.normal.to_tuple()
    axis = turned(cylinder.rotation.to_tuple(), (0.0, 1.0, 0.0))
    around = cross(axis, add(contacts[0].point.to_tuple(), cylinder.translation.to_tuple(), -1))
    is_on_side = abs(math.hypot(*around) - radius) < _TOUCHING and abs(dot(normal, axis)) < 0.5
    if is_on_side and abs(dot(normal, around)) > _ASTRAY * radius:
        outwards = cross(around, axis)
        length = math.hypot(*outwards) * (1 if handle == context.collider1 else -1)
        context.normal = rapier.Vec3(*scaled(outwards, 1 / length))


def _center_contacts(context: rapier.ContactModificationContext, cylinder: rapier.Collider) -> None:
    """Put a lying cylinder's contacts under its axis.

    At an inner edge Rapier corrects the normal and not the point. The spin drives a point that lies ahead
    into the ground, and the solver answers with a hop.
    """
    side = cross(turned(cylinder.rotation.to_tuple(), (0.0, 1.0, 0.0)), context.normal.to_tuple())
    if (length := math.hypot(*side)) > 0.5:
        side, center = scaled(side, 1 / length), cylinder.translation.to_tuple()
        for index, contact in enumerate(context.solver_contacts):
            first, second = contact.point.to_tuple(), contact.point2.to_tuple()
            if abs(offset := dot(add(first, center, -1), side)) > 1e-4:
                context.set_solver_contact(
                    index, point=add(first, side, -offset), point2=add(second, side, -offset)
                )

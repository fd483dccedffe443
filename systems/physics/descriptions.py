"""Reads a body off its entities: which colliders it has, what they are made of and what it weighs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce

from components.geometry import Geometry
from components.physics import Collider, RigidBody
from components.transform import Transform
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError, LimitError, PhysicsError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.physics.engine import ColliderDesc, RigidBodyDesc
from cubelet_core.physics.mass import Mass, combined, mass_of
from cubelet_core.physics.poses import Pose, scaled
from cubelet_core.physics.shapes import Triangles
from ecs.world import World
from systems.diagnostics import place_of, warn_at
from systems.physics import checks
from systems.physics.backend import BackendChoice
from systems.physics.colliders import ColliderReader
from systems.physics.frames import body_from_entity, check_transform, has_stretched_parent, pose_of
from systems.physics.grounds import GroundCollider

_FIXED = RigidBody(body_type="fixed")


@dataclass(frozen=True)
class BodyDescription:
    """A body as its entities describe it. Each collider is tagged with its entity."""

    desc: RigidBodyDesc
    pose: Pose
    triggers: tuple[ColliderDesc, ...]
    members: dict[int, Floats]  # the body's entity and its colliders', each with its `body_from_entity`
    grounds: tuple[GroundCollider, ...]


def owner_of(world: World, entity: int) -> int | None:
    """The entity whose body this one is a part of: the nearest with a `RigidBody`, else a lone collider."""
    if world.has(entity, RigidBody):
        return entity
    for ancestor in world.ancestors(entity):
        if world.has(ancestor, RigidBody):
            return ancestor
    return entity if world.has(entity, Collider) else None


@contextmanager
def errors_at(world: World, entity: int) -> Iterator[None]:
    """Put the entity's place before any complaint about a value."""
    try:
        yield
    except (InvalidValueError, LimitError) as error:
        raise PhysicsError(f"{place_of(world, entity)}: {error}") from None


class BodyReader:
    def __init__(self, world: World, backend: BackendChoice) -> None:
        self._world, self._backend = world, backend
        self._reader = ColliderReader(world, backend)

    def describe(self, owner: int) -> BodyDescription:
        """Raises `PhysicsError` for anything that must not reach an engine."""
        world = self._world
        settings = world.try_get(owner, RigidBody) or _FIXED
        with errors_at(world, owner):
            check_transform(transform := world.get(owner, Transform))
        pose = pose_of(world.columns(Transform), transform.row)
        members = {owner: body_from_entity(pose, transform)}
        solids: list[tuple[ColliderDesc, float]] = []
        triggers: list[tuple[ColliderDesc, float]] = []
        grounds: list[GroundCollider] = []
        for entity, component in self._colliders(owner):
            with errors_at(world, entity):
                if entity != owner:
                    check_transform(transform := world.get(entity, Transform))
                    members[entity] = body_from_entity(pose, transform)
                if component.enabled:
                    collider, density = self._reader.describe(entity, component, settings, members[entity])
                    if isinstance(collider, GroundCollider):
                        grounds.append(collider)
                    else:
                        (triggers if component.is_trigger else solids).extend(
                            (part, density) for part in collider
                        )
        colliders = tuple(collider for collider, _ in solids)
        with errors_at(world, owner):
            if settings.body_type == "dynamic":
                body = self._dynamic(
                    owner, settings, colliders, _mass(settings, solids or triggers, members[owner])
                )
            else:
                boxes = [collider.ground.bounds.to_world(*collider.body_from_ground) for collider in grounds]
                body = RigidBodyDesc(
                    settings.body_type, colliders, ground_bounds=reduce(Aabb.union, boxes) if boxes else None
                )
        return BodyDescription(
            body, pose, tuple(collider for collider, _ in triggers), members, tuple(grounds)
        )

    def _colliders(self, owner: int) -> list[tuple[int, Collider]]:
        world, family = self._world, [owner]
        for entity in family if world.has(owner, RigidBody) else ():
            family.extend(child for child in world.children(entity) if not world.has(child, RigidBody))
        found = [(e, c) for e in family if (c := world.try_get(e, Collider)) and world.has(e, Transform)]
        if not world.has(owner, Collider) and all(collider.is_trigger for _, collider in found):
            if self._reader.own_kind(owner):
                found.insert(0, (owner, Collider()))
            elif geometry := world.try_get(owner, Geometry):
                found.insert(0, (owner, Collider(collider_type=geometry.natural_collider)))
            elif not found and world.get(owner, RigidBody).body_type == "dynamic":
                warn_at(
                    self._world, owner, "its body has no collider and no mesh, so it collides with nothing"
                )
        return found

    def _dynamic(
        self, owner: int, settings: RigidBody, colliders: tuple[ColliderDesc, ...], mass: Mass
    ) -> RigidBodyDesc:
        row = self._world.get(owner, Transform).row
        if not settings.lock_rotation and has_stretched_parent(self._world.columns(Transform), row):
            warn_at(
                self._world,
                owner,
                "its parent is scaled unevenly, so as it turns its picture will shear and part from its "
                "collider; scale the parent evenly, or take the body out of it",
            )
        surfaces = {
            (collider.friction, collider.restitution, collider.layer, collider.mask) for collider in colliders
        }
        if len(surfaces) > 1 and not (backend := self._backend.get()).has_collider_materials:
            warn_at(
                self._world,
                owner,
                f"on {backend.title} a dynamic body has one material and one filter, so its colliders share "
                "their mean friction and restitution, and all their layers and masks",
            )
        return RigidBodyDesc(
            "dynamic",
            colliders,
            mass,
            checks.within(settings.gravity_scale, "its gravity scale", (-checks.MAX_SPEED, checks.MAX_SPEED)),
            settings.linear_damping,
            settings.angular_damping,
            settings.lock_rotation,
            settings.can_sleep,
        )


def _mass(settings: RigidBody, colliders: list[tuple[ColliderDesc, float]], body_from_owner: Floats) -> Mass:
    masses = [
        mass_of(collider.shape, collider.body_from_collider, density)
        for collider, density in colliders
        if not isinstance(collider.shape, Triangles)
    ]
    total, inertia, frame = combined(masses) if masses else RigidBodyDesc.mass
    wanted = checks.within(settings.mass or total, "its mass in kg", checks.MASSES)
    if settings.center_of_mass is not None:
        center = body_from_owner @ (*settings.center_of_mass, 1)
        frame = Pose(checks.vector(center, "its centre of mass", checks.SIZES[1]), frame.rotation)
    return Mass(wanted, scaled(inertia, wanted / total), frame)

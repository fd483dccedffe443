"""Reads a body off its entities: which colliders it has, what they are made of and what it weighs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce

from components.geometry import Geometry, Pivot
from components.physics import Collider, ColliderSize, ColliderType, GroundSource, PhysicsMaterial, RigidBody
from components.transform import Transform
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError, LimitError, PhysicsError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.physics.engine import ALL_LAYERS, Body, Part
from cubelet_core.physics.ground import Ground
from cubelet_core.physics.mass import Mass, combined, mass_of
from cubelet_core.physics.poses import Pose, Vec, scaled
from cubelet_core.physics.shapes import Shape, Triangles
from ecs.warnings import Warnings
from ecs.world import World
from systems.physics import checks, fitting
from systems.physics.frames import body_from_entity, check_transform, pose_of
from systems.physics.grounds import GroundPart
from systems.physics.voxels import VoxelShapes, frame_and_scale
from systems.places import place_of
from systems.voxels.resolve import voxel_model

_DEFAULTS = {"friction": 0.7, "restitution": 0.3, "density": 1.0}
_MOST_FRICTION = 10.0  # PyBullet's cap
_FIXED = RigidBody(body_type="fixed")


@dataclass(frozen=True)
class Blueprint:
    """Parts are tagged with their collider's entity."""

    body: Body
    pose: Pose
    triggers: tuple[Part, ...]
    members: dict[int, Floats]  # the body's entity and its colliders', each with its `body_from_entity`
    grounds: tuple[GroundPart, ...]


def owner_of(world: World, entity: int) -> int | None:
    """The entity whose body this one is a part of: the nearest with a `RigidBody`, else a lone collider."""
    if world.has(entity, RigidBody):
        return entity
    for ancestor in world.ancestors(entity):
        if world.has(ancestor, RigidBody):
            return ancestor
    return entity if world.has(entity, Collider) else None


@contextmanager
def blame(world: World, entity: int) -> Iterator[None]:
    """Put the entity's place before any complaint about a value."""
    try:
        yield
    except (InvalidValueError, LimitError) as error:
        raise PhysicsError(f"{place_of(world, entity)}: {error}") from None


class Blueprints:
    def __init__(self, world: World, engine_name: str) -> None:
        self._world, self._engine_name = world, engine_name
        self._meshes, self._voxels = fitting.MeshShapes(), VoxelShapes(engine_name)

    def draw(self, owner: int) -> Blueprint:
        """Raises `PhysicsError` for anything that must not reach an engine."""
        world = self._world
        settings = world.try_get(owner, RigidBody) or _FIXED
        with blame(world, owner):
            check_transform(transform := world.get(owner, Transform))
        pose = pose_of(world.columns(Transform), transform.row)
        members = {owner: body_from_entity(pose, transform)}
        solids: list[tuple[Part, float]] = []
        triggers: list[tuple[Part, float]] = []
        grounds: list[GroundPart] = []
        for entity, collider in self._colliders(owner):
            with blame(world, entity):
                if entity != owner:
                    check_transform(transform := world.get(entity, Transform))
                    members[entity] = body_from_entity(pose, transform)
                if collider.enabled:
                    part, density = self._part(entity, collider, settings, members[entity])
                    if isinstance(part, GroundPart):
                        grounds.append(part)
                    elif part:
                        (triggers if collider.is_trigger else solids).append((part, density))
        parts = tuple(part for part, _ in solids)
        with blame(world, owner):
            if settings.body_type == "dynamic":
                body = self._dynamic(
                    owner, settings, parts, _mass(settings, solids or triggers, members[owner])
                )
            else:
                rooms = [part.ground.bounds.to_world(*part.body_from_ground) for part in grounds]
                body = Body(settings.body_type, parts, room=reduce(Aabb.union, rooms) if rooms else None)
        return Blueprint(body, pose, tuple(part for part, _ in triggers), members, tuple(grounds))

    def _colliders(self, owner: int) -> list[tuple[int, Collider]]:
        world, family = self._world, [owner]
        for entity in family if world.has(owner, RigidBody) else ():
            family.extend(child for child in world.children(entity) if not world.has(child, RigidBody))
        found = [(e, c) for e in family if (c := world.try_get(e, Collider)) and world.has(e, Transform)]
        if not world.has(owner, Collider) and all(collider.is_trigger for _, collider in found):
            if self._own_kind(owner):
                found.insert(0, (owner, Collider()))
            elif geometry := world.try_get(owner, Geometry):
                found.insert(0, (owner, Collider(collider_type=geometry.natural_collider)))
            elif not found and world.get(owner, RigidBody).body_type == "dynamic":
                self._warn(owner, "its body has no collider and no mesh, so it collides with nothing")
        return found

    def _own_kind(self, entity: int) -> ColliderType | None:
        if source := self._world.try_get(entity, GroundSource):
            return source.kind
        return "voxels" if voxel_model(self._world, entity) else None

    def _kind(self, entity: int, collider: Collider) -> ColliderType:
        kind, own = collider.collider_type, self._own_kind(entity)
        if kind is None:
            return own if own and collider.size is None else "box"
        if kind in ("mesh", "heightfield") and own == "voxels":
            return own
        if kind in ("voxels", "sdf") and kind != own:
            needed, instead = "CubeObject" if kind == "voxels" else "field", f"its {own}" if own else "a box"
            self._warn(entity, f"it has no {needed} for its {kind} collider, so it collides as {instead}")
            return own or "box"
        return kind

    def _part(
        self, entity: int, collider: Collider, body: RigidBody, matrix: Floats
    ) -> tuple[Part | GroundPart | None, float]:
        """A collider as a part, unless it is empty, and its density."""
        friction, restitution, density = (
            _material_value(name, collider.physics_material, body.material) for name in _DEFAULTS
        )
        mask = ALL_LAYERS if collider.mask is None else sum({1 << layer for layer in collider.mask})
        surface = min(friction, _MOST_FRICTION), restitution, collider.layer, mask
        kind, part = self._kind(entity, collider), None
        if kind in ("voxels", "sdf") and body.body_type == "fixed" and not collider.is_trigger:
            pose, scale = frame_and_scale(matrix, collider.center)
            checks.vector(pose.position, "its collider's offset from the body", checks.SIZES[1])
            return GroundPart(self._ground(entity, scale), entity, pose, *surface), density
        if found := self._shape(entity, kind, collider, body, matrix):
            checks.vector(found[1].position, "its collider's offset from the body", checks.SIZES[1])
            part = Part(found[0], entity, found[1], *surface)
        return part, density

    def _ground(self, entity: int, scale: Vec) -> Ground:
        if source := self._world.try_get(entity, GroundSource):
            ground = source.make(scale)
            checks.within(ground.bounds.size.max(), "the scaled size of its collider in metres", checks.SIZES)
            return ground
        model = voxel_model(self._world, entity)
        assert model is not None
        return self._voxels.ground(model, self._world.get(entity, Pivot), scale)

    def _shape(
        self, entity: int, kind: ColliderType, collider: Collider, body: RigidBody, matrix: Floats
    ) -> tuple[Shape, Pose] | None:
        center = collider.center
        geometry, pivot = self._world.try_get(entity, Geometry), self._world.try_get(entity, Pivot)
        if (
            kind == "voxels"
            and not collider.is_trigger
            and pivot
            and (model := voxel_model(self._world, entity))
        ):
            return self._voxels.moving(model, pivot, *frame_and_scale(matrix, center))
        if kind in ("convex", "mesh", "heightfield", "voxels", "sdf"):
            convex = kind == "convex" or collider.is_trigger or body.body_type == "dynamic"
            if (
                geometry
                and pivot
                and (found := self._meshes.exact(geometry.model, pivot, center, matrix, convex=convex))
            ):
                if convex and kind != "convex":
                    who = "a trigger" if collider.is_trigger else "a dynamic body"
                    self._warn(
                        entity, f"{who} needs an inside, so its {kind} collider is the mesh's convex hull"
                    )
                return found
            self._warn(entity, f"it has no triangles for a {kind} collider, so it collides as a box")
            kind = "box"
        if collider.size is None and geometry and pivot and pivot.bounds:
            return self._meshes.fitted(kind, geometry.model, pivot, center, matrix)
        return fitting.sized(kind, collider.size or ColliderSize(), center, matrix)

    def _dynamic(self, owner: int, settings: RigidBody, parts: tuple[Part, ...], mass: Mass) -> Body:
        surfaces = {(part.friction, part.restitution, part.layer, part.mask) for part in parts}
        if len(surfaces) > 1 and self._engine_name == "bullet":
            self._warn(
                owner,
                "on PyBullet a dynamic body has one material and one filter, so its colliders share their "
                "mean friction and restitution, and all their layers and masks",
            )
        return Body(
            "dynamic",
            parts,
            mass,
            checks.within(settings.gravity_scale, "its gravity scale", (-checks.FASTEST, checks.FASTEST)),
            settings.linear_damping,
            settings.angular_damping,
            settings.lock_rotation,
            settings.can_sleep,
        )

    def _warn(self, entity: int, message: str) -> None:
        self._world.ensure_resource(Warnings).add(f"{place_of(self._world, entity)}: {message}")


def _material_value(name: str, *materials: PhysicsMaterial | None) -> float:
    given = (getattr(material, name) for material in materials if material is not None)
    return next((value for value in given if value is not None), _DEFAULTS[name])


def _mass(settings: RigidBody, parts: list[tuple[Part, float]], body_from_owner: Floats) -> Mass:
    masses = [
        mass_of(part.shape, part.body_from_part, density)
        for part, density in parts
        if not isinstance(part.shape, Triangles)
    ]
    total, inertia, frame = combined(masses) if masses else Body.mass
    wanted = checks.within(settings.mass or total, "its mass in kg", checks.MASSES)
    if settings.center_of_mass is not None:
        center = body_from_owner @ (*settings.center_of_mass, 1)
        frame = Pose(checks.vector(center, "its centre of mass", checks.SIZES[1]), frame.rotation)
    return Mass(wanted, scaled(inertia, wanted / total), frame)

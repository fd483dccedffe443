"""Reads one collider off its entity: its shape, and what it is made of."""

from components.geometry import Geometry, Pivot
from components.physics import Collider, ColliderSize, ColliderType, GroundSource, PhysicsMaterial, RigidBody
from cubelet_core.arrays import Floats
from cubelet_core.browser import IN_BROWSER
from cubelet_core.physics.backends import installed_engines
from cubelet_core.physics.engine import ALL_LAYERS, ColliderDesc
from cubelet_core.physics.ground import Ground
from cubelet_core.physics.poses import Pose, Vec
from cubelet_core.physics.shapes import Shape
from ecs.world import World
from systems.diagnostics import warn_at
from systems.physics import checks, fitting
from systems.physics.backend import BackendChoice
from systems.physics.grounds import GroundCollider
from systems.physics.voxels import VoxelShapes, frame_and_scale
from systems.voxels.source import voxel_model

_DEFAULTS = {"friction": 0.7, "restitution": 0.3, "density": 1.0}
_MAX_FRICTION = 10.0  # PyBullet's cap


class ColliderReader:
    def __init__(self, world: World, backend: BackendChoice) -> None:
        self._world = world
        self._meshes, self._voxels = fitting.MeshShapes(), VoxelShapes(backend)

    def own_kind(self, entity: int) -> ColliderType | None:
        if source := self._world.try_get(entity, GroundSource):
            return source.kind
        return "voxels" if voxel_model(self._world, entity) else None

    def _kind(self, entity: int, collider: Collider) -> ColliderType:
        kind, own = collider.collider_type, self.own_kind(entity)
        if kind is None:
            return own if own and collider.size is None else "box"
        if kind in ("mesh", "heightfield") and own == "voxels":
            return own
        if kind in ("voxels", "sdf") and kind != own:
            needed, instead = "CubeObject" if kind == "voxels" else "field", f"its {own}" if own else "a box"
            warn_at(
                self._world,
                entity,
                f"it has no {needed} for its {kind} collider, so it collides as {instead}",
            )
            return own or "box"
        return kind

    def describe(
        self, entity: int, collider: Collider, body: RigidBody, matrix: Floats
    ) -> tuple[list[ColliderDesc] | GroundCollider, float]:
        """The descriptions of the collider's parts, of which nearly all have one, and its density."""
        friction, restitution, density = (
            _material_value(name, collider.physics_material, body.material) for name in _DEFAULTS
        )
        if friction > _MAX_FRICTION:
            warn_at(
                self._world,
                entity,
                f"its friction of {friction:g} counts as {_MAX_FRICTION:g}, which is the most",
            )
        mask = ALL_LAYERS if collider.mask is None else sum({1 << layer for layer in collider.mask})
        surface = min(friction, _MAX_FRICTION), restitution, collider.layer, mask
        kind = self._kind(entity, collider)
        if kind in ("voxels", "sdf") and body.body_type == "fixed" and not collider.is_trigger:
            pose, scale = frame_and_scale(matrix, collider.center)
            checks.vector(pose.position, "its collider's offset from the body", checks.SIZES[1])
            return GroundCollider(self._ground(entity, scale), entity, pose, *surface), density
        parts = self._decomposed(entity, collider, matrix) if kind == "decomposed" else []
        if not parts and (
            found := self._shape(entity, "convex" if kind == "decomposed" else kind, collider, body, matrix)
        ):
            parts = [found]
        for _, pose in parts:
            checks.vector(pose.position, "its collider's offset from the body", checks.SIZES[1])
        return [ColliderDesc(shape, entity, pose, *surface) for shape, pose in parts], density

    def _decomposed(self, entity: int, collider: Collider, matrix: Floats) -> list[tuple[Shape, Pose]]:
        geometry, pivot = self._world.try_get(entity, Geometry), self._world.try_get(entity, Pivot)
        if collider.is_trigger:
            warn_at(self._world, entity, "a trigger is one shape, so its collider is the mesh's convex hull")
        elif not IN_BROWSER and "rapier" not in (engines := installed_engines()):
            if engines:  # without any, the shape is of no account
                warn_at(self._world, entity, "only Rapier decomposes, so its collider is a convex hull")
        elif geometry and pivot:
            return self._meshes.decomposed(geometry.model, pivot, collider.center, matrix)
        return []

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
                    warn_at(
                        self._world,
                        entity,
                        f"{who} needs an inside, so its {kind} collider is the mesh's convex hull",
                    )
                return found
            warn_at(
                self._world, entity, f"it has no triangles for a {kind} collider, so it collides as a box"
            )
            kind = "box"
        if collider.size is None and geometry and pivot and pivot.bounds:
            return self._meshes.fitted(kind, geometry.model, pivot, center, matrix)
        return fitting.sized(kind, collider.size or ColliderSize(), center, matrix)


def _material_value(name: str, *materials: PhysicsMaterial | None) -> float:
    given = (getattr(material, name) for material in materials if material is not None)
    return next((value for value in given if value is not None), _DEFAULTS[name])

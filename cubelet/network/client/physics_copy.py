"""A second world on a client, with just what collides, in which its own entity is simulated.

The world that is shown simulates nothing, so steps are replayed here without its systems or events.
Of the bodies that can move, only a few near the player take part. The others cost no Python.
"""

from collections.abc import Collection
from copy import copy
from typing import Any

import numpy as np

from components.animation import ModelNode
from components.fields import Fabric, SdfShape
from components.meshes import LOD, CustomMesh, GeometryAsset, Instanced, MeshRenderer, Terrain
from components.physics import Collider, Joint, PhysicsSettings, RigidBody
from components.transform import Transform
from components.vehicle import Wheel
from components.voxels import CubeObject
from cubelet.network import poses
from cubelet.network.extent import extent_of
from cubelet.network.players import RUNNING
from cubelet_core.arrays import Floats, Ints
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.physics.backends import EngineName
from cubelet_core.physics.poses import ZERO, Vec
from ecs.changes import WHOLE, Hierarchy
from ecs.warnings import Warnings
from ecs.world import World
from systems.physics.backend import BackendChoice
from systems.plugins import install_systems
from systems.render.raster import ActiveRenderer
from systems.transform import Motion

_SHAPING: tuple[type, ...] = (
    *(Collider, MeshRenderer, LOD, GeometryAsset, Instanced, Terrain, CubeObject, Fabric, ModelNode),
    *(CustomMesh, SdfShape),  # a client's own code may add these
)
_STEERING: tuple[type, ...] = (*RUNNING, Wheel)
# Assigning these in the shown world changes nothing here: they are looks, or state that runs on here.
_IGNORED: dict[type, Collection[str]] = {
    **RUNNING,
    Wheel: ("roll_angle", "roll_speed", "is_grounded", "is_skidding"),
    RigidBody: ("velocity", "angular_velocity"),
    MeshRenderer: ("material", "material_id", "materials", "cast_shadows", "receive_shadows"),
}
_MAX_NEAR = 12  # bodies
_STAYING = 1.0  # metres by which a near body may go further off before it is left out again


class PhysicsCopy:
    def __init__(self, shown: World) -> None:
        self.world = world = World()
        for kind in (AssetLibrary, Warnings, ActiveRenderer):
            world.set_resource(shown.ensure_resource(kind))
        self.schedule = install_systems(world)
        self.own: int | None = None
        self.near: set[int] = set()
        self._shown, self._columns = shown, shown.columns(Transform)
        self._logs = {kind: shown.watch(kind) for kind in (RigidBody, *_SHAPING, *_STEERING)}
        self._relinked = shown.track(Hierarchy, Transform, among=(Hierarchy,))
        self._placed = shown.watch(Transform)
        self._extents: dict[int, float] = {}  # of the bodies that can move
        self._seen_tick = -1
        self._list()

    def choose_engine(self, name: EngineName | None) -> None:
        """Call this before the first body."""
        bodies = self.world.resource(BackendChoice)
        if name and not bodies.settled:
            self.world.resource(PhysicsSettings).engine = name

    def set_own(self, entity: int | None) -> None:
        """Only this entity keeps its controller and its wheels."""
        for each in {self.own, entity} - {None} if entity != self.own else ():
            assert each is not None
            self.world.despawn(each)
            if self._shown.alive(each):
                self._relinked.mark(each)
        self.own = entity

    def update(self, unfollowed: Collection[int]) -> bool:
        """Take up the shown world's changes, and its poses but for some. Returns whether more than poses."""
        is_changed = self._take_changes()
        moved = self._columns.moved_at[self._shown_rows] > self._seen_tick
        self._seen_tick = self._shown.resource(Motion).tick
        if unfollowed and moved.any():
            moved &= ~np.isin(self._entities, list(unfollowed))
        if moved.any():
            given = poses.read_rows(self._columns, self._shown_rows[moved])
            poses.write_rows(self.world.columns(Transform), self._rows[moved], given)
        return is_changed

    def choose_near(self, position: Vec, reach: float) -> None:
        """Let the nearest bodies within `reach` metres of the player take part."""
        places = self._columns.world_from_local[self._mover_rows, :3, 3]
        with np.errstate(all="ignore"):
            gaps = np.linalg.norm(places - position, axis=1) - self._mover_extents
        gaps -= self._extents.get(self.own or 0, 0.0) + _STAYING * np.isin(self._movers, list(self.near))
        within = np.flatnonzero((gaps < reach) & (self._movers != self.own))
        old, self.near = self.near, set(self._movers[within[gaps[within].argsort()[:_MAX_NEAR]]].tolist())
        for entity in old ^ self.near:
            self.world.add(entity, self._body(entity))

    def _take_changes(self) -> bool:
        shown, world = self._shown, self.world
        wholly = {entity for entity in (self._placed.take() if self._placed else ()) if world.alive(entity)}
        for root in self._relinked.take() if self._relinked else ():
            wholly.update((root, *shown.descendants(root)) if shown.alive(root) else (root,))
        is_changed = False
        for kind, log in self._logs.items():
            for entity, fields in log.take().items() if log else ():
                if WHOLE in fields or not shown.has(entity, kind):
                    has_family = kind in (RigidBody, Collider) and shown.alive(entity)
                    wholly.update((entity, *shown.descendants(entity)) if has_family else (entity,))
                elif world.has(entity, kind) and (fields := fields.difference(_IGNORED.get(kind, ()))):
                    is_changed = True
                    if kind is RigidBody:
                        wholly.add(entity)
                    for name in () if kind is RigidBody else fields:
                        setattr(world.get(entity, kind), name, getattr(shown.get(entity, kind), name))
        if not (wholly := {each for each in wholly if world.alive(each) or self._is_physical(each)}):
            return is_changed
        for entity in sorted(
            wholly, key=lambda each: len(shown.ancestors(each)) if shown.alive(each) else 1e9
        ):
            self._copy(entity)
        self._list()
        return True

    def _is_physical(self, entity: int) -> bool:
        table = self._shown.table
        line = (entity, *self._shown.ancestors(entity)) if entity in table else ()
        return any(RigidBody in table[each] or Collider in table[each] for each in line)

    def _copy(self, entity: int) -> None:
        shown, world = self._shown, self.world
        self._extents.pop(entity, None)
        if not shown.alive(entity):
            world.despawn(entity)
            return
        if (parent := shown.parent(entity)) is not None and not world.alive(parent):
            self._copy(parent)
        given = shown.table[entity]
        is_own = self.own is not None and self.own in (entity, parent)
        kinds = (*_SHAPING, *(_STEERING if is_own else ())) if self._is_physical(entity) else ()
        parts: dict[type, Any] = {kind: copy(given[kind]) for kind in (Transform, *kinds) if kind in given}
        if (body := given.get(RigidBody)) and Transform in given:
            parts[RigidBody] = self._body(entity)
            if body.body_type != "fixed":
                self._extents[entity] = extent_of(shown, entity)
        if world.alive(entity):
            for kind in [kind for kind in (Transform, *self._logs) if kind not in parts]:
                if world.has(entity, kind):
                    world.remove(entity, kind)
            if world.has(entity, Transform) and (entity == self.own or entity in self.near):
                parts.pop(Transform, None)
            world.add(entity, *parts.values())
        else:
            world.spawn_reserved({entity: parts}, {entity: shown.name(entity)}, {})
            world.run_hooks()
        if parent is not None and entity in world.ancestors(parent):  # they have changed places
            world.set_parent(parent, None)
        world.set_parent(entity, parent)

    def _body(self, entity: int) -> RigidBody:
        """What joints or another player steer can only be moved along as it was going."""
        shown, body = self._shown, copy(self._shown.get(entity, RigidBody))
        body.velocity = body.angular_velocity = ZERO
        if body.body_type == "fixed" or entity == self.own:
            return body
        if entity not in self.near:
            body.enabled = False
        elif self.is_steered(entity) or any(
            entity in (holder, joint.connected_body, shown.parent(holder))
            for holder, joint in shown.query(Joint)
        ):
            body.body_type = "kinematic"
        return body

    def is_steered(self, entity: int) -> bool:
        return not self._shown.table[entity].keys().isdisjoint(RUNNING)

    def _list(self) -> None:
        world, shown = self.world, self._shown
        self._extents = {entity: extent for entity, extent in self._extents.items() if world.alive(entity)}
        self.near &= self._extents.keys()
        self._rows: Ints = world.rows(Transform, without=(ModelNode,))
        self._entities: Ints = world.columns(Transform).entities[self._rows]
        self._shown_rows = poses.rows_of(shown, self._entities.tolist())
        self._movers: Ints = np.array(list(self._extents), np.int64)
        self._mover_rows = poses.rows_of(shown, list(self._extents))
        self._mover_extents: Floats = np.array(list(self._extents.values()))

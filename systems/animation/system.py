"""The system itself: changes go into the tables, and poses, boxes and node Transforms come out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from components.animation import Animator, ImportFromModel, ModelNode
from components.geometry import Appearance, Geometry, Posed
from components.meshes import MeshRenderer
from components.physics import Collider
from components.transform import Transform
from cubelet_core.animation.layout import PosePool
from cubelet_core.arrays import Bools
from cubelet_core.assets.model import Model, Part
from cubelet_core.assets.rig import Rig
from cubelet_core.errors import CubeletError
from cubelet_core.geometry.pivot import pivot_offset
from cubelet_core.geometry.rotations import compose
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.layouts import POSE_CULLED
from cubelet_core.raster.settings import RenderSettings
from cubelet_core.text import did_you_mean
from ecs.changes import WHOLE, ChangeLog, Hierarchy
from ecs.table import is_written
from ecs.world import World
from systems.animation.clips import Playbacks
from systems.animation.culling import Frustum
from systems.animation.geometry import EditedModel, node_model, part_appearances, posed_parts
from systems.animation.group import Group
from systems.animation.imports import import_from_model
from systems.animation.nodes import BoundNode, NodeTable
from systems.bounds import LocalBoxes
from systems.camera import CameraView
from systems.diagnostics import Notices
from systems.geometry.files import NodeSource
from systems.interpolation import Interpolation
from systems.render.viewports import Viewports
from systems.transform import Motion

_ROOTS = (Animator, ImportFromModel, Posed)
_FITTED = (None, "box", "sphere", "capsule", "cylinder")  # colliders that go by the model's box alone
_HIDDEN = Appearance(visible=False)


class _Rigged:
    """All that is kept for one rig."""

    def __init__(self, world: World, rig: Rig, pool: PosePool) -> None:
        self.group = Group(rig, pool)
        self.nodes, self.playbacks = NodeTable(world, self.group), Playbacks(world, self.group)
        self.node_geometry: dict[int, Geometry | None] = {}


@dataclass(slots=True)
class _Member:
    rigged: _Rigged
    slot: int
    node_entities: tuple[int, ...] = ()


class Animate:
    def __init__(self, world: World, changed: ChangeLog) -> None:
        """`changed` is a log of Animator, ModelNode and ImportFromModel."""
        self._world, self._changed = world, changed
        self._around = world.track(Geometry, Transform, Collider, among=(*_ROOTS, ModelNode))
        self._node_log = world.track(MeshRenderer, Hierarchy, among=(ModelNode,))
        self._notices, self._boxes = world.ensure_resource(Notices), world.ensure_resource(LocalBoxes, world)
        self._draws, self._motion = world.ensure_resource(DrawList), world.ensure_resource(Motion)
        self._columns, self._interpolation = (
            world.columns(Transform),
            world.ensure_resource(Interpolation, world),
        )
        self.rebuild()
        world.resource(Viewports).pose = self.pose_for

    def rebuild(self) -> None:
        """The components hold all the state, so the tables can be made again from them."""
        self._pool = PosePool()
        self._rigs: dict[Rig, _Rigged] = {}
        self._members: dict[int, _Member] = {}
        self._roots: dict[int, int] = {}  # by node entity
        self._morphs: dict[int, dict[str, float]] = {}  # the Animators' own, and copies as they were read
        self._morphs_seen: dict[int, dict[str, float]] = {}
        self._seen_tick, self._is_settled = -1, False
        self._world.mark_holders(self._changed, *_ROOTS, ModelNode)

    def advance(self, dt: float) -> None:
        for rigged in self._rigs.values():
            rigged.group.advance(self._world, dt)
        self._is_settled = False

    def settle(self) -> None:
        if self._morphs != self._morphs_seen:
            self._take_morph_edits()
        if self._roots and (is_written(self._columns) or self._seen_tick != self._motion.tick):
            self._take_moves()
        if self._changed or self._around or self._node_log:
            self._take_changes()
            self._take_moves()
        if self._is_settled:
            return
        for rigged in self._rigs.values():
            if len(rigged.nodes):
                rigged.nodes.follow()
            self._push_boxes(rigged.group, rigged.group.members["needs_bounds"], tight=False)
        self._is_settled = True

    def tighten_bounds(self, entity: int | None = None) -> None:
        """Give one entity, or all, the exact box of the present pose. It must be settled before and after."""
        for rigged in self._rigs.values():
            members = rigged.group.members
            wanted = members["entity"] > 0 if entity is None else members["entity"] == entity
            self._push_boxes(rigged.group, wanted & ~members["is_tight"], tight=True)

    def pose_for(self, seen: CameraView | None, settings: RenderSettings) -> None:
        """Pose what a view may show, and have the renderer pass over the rest. Without a view, pose all."""
        if not self._rigs:
            return
        lag, poses = 1 - self._interpolation.blend, self._pool.numbers
        self._draws.poses = poses
        with np.errstate(all="ignore"):
            frustum = seen and Frustum(seen.view, seen.aspect, settings)
            for rigged in self._rigs.values():
                instances, live = rigged.group.instances, rigged.group.live
                shown = live & self._may_show(rigged.group, frustum) if frustum else live
                instances.pose(shown, lag)
                poses[instances.starts[live] + POSE_CULLED] = ~shown[live]

    def present_parts(self, entity: int) -> list[Part]:
        """All parts of an entity's rig as still ones, in the model's space and the last step's pose."""
        member = self._members[entity]
        instances = member.rigged.group.instances
        instances.pose(np.arange(len(instances.starts)) == member.slot)
        pose = self._pool.numbers[instances.starts[member.slot] :][: instances.layout.size]
        every = np.ones(len(instances.rig.parts), np.bool_)
        return posed_parts(instances, pose, every, compose(instances.rig.origin))

    def _may_show(self, group: Group, frustum: Frustum) -> Bools:
        members = group.members
        placed = self._interpolation.matrices()[members["row"], :3]
        centers = np.einsum("nij,nj->ni", placed[..., :3], members["shift"]) + placed[..., 3]
        gram = np.abs(placed[..., :3].swapaxes(1, 2) @ placed[..., :3])  # its rows bound the scale
        radii = group.instances.radius * np.sqrt(gram.sum(axis=2).max(axis=1))
        return np.asarray(members["is_unbounded"] | frustum.may_show(centers, radii))

    def _push_boxes(self, group: Group, wanted: Bools, *, tight: bool) -> None:
        if len(slots := np.flatnonzero(wanted)):
            self._boxes.posed.append(
                (group.members["entity"][slots].tolist(), *group.boxes(slots, tight=tight))
            )

    def _take_morph_edits(self) -> None:
        """A change inside a dict marks nothing by itself. Assigning the dict checks it too."""
        for entity, weights in list(self._morphs.items()):
            if weights != self._morphs_seen[entity]:
                self._morphs_seen[entity] = dict(weights)
                if animator := self._world.try_get(entity, Animator):
                    try:
                        animator.morph_weights = animator.morph_weights
                    except CubeletError:
                        animator.morph_weights = {}
                        raise

    def _take_moves(self) -> None:
        self._seen_tick = self._motion.tick
        replaced = [entity for entity in (*self._changed, *self._node_log) if entity in self._roots]
        replaced = [entity for entity in replaced if entity in self._changed or not self._world.alive(entity)]
        replaced += [entity for entity in self._around if entity in self._roots and self._is_replaced(entity)]
        for rigged in self._rigs.values():
            if len(rigged.nodes) and len(slots := rigged.nodes.take_moves(replaced)):
                members, self._is_settled = rigged.group.members, False
                members["needs_bounds"][slots] = True
                entities = members["entity"][slots].tolist()
                self._around.mark_all([entity for entity in entities if self._has_exact_collider(entity)])

    def _is_replaced(self, node_entity: int) -> bool:
        """Whether a node entity has lost the Transform that its row in the table stands for."""
        member, transform = (
            self._members[self._roots[node_entity]],
            self._world.table.get(node_entity, {}).get(Transform),
        )
        return not any(
            bound.row == getattr(transform, "row", -1) for bound in member.rigged.nodes.by_slot[member.slot]
        )

    def _has_exact_collider(self, entity: int) -> bool:
        collider = self._world.table.get(entity, {}).get(Collider)
        return bool(collider and collider.collider_type not in _FITTED)

    def _take_changes(self) -> None:
        world, self._is_settled = self._world, False
        for entity in self._changed.peek():
            if world.has(entity, ImportFromModel) and world.has(entity, Geometry):
                import_from_model(world, entity, self._rig(entity))
        roots, replayed = set(), []
        for entity in {*self._changed.peek(), *self._around.peek(), *self._node_log.peek()}:
            if entity in self._roots:
                roots.add(self._roots[entity])
            if world.has(entity, ModelNode):
                if (parent := world.parent(entity)) is None:
                    self._notices.warn(world, entity, "a ModelNode needs a model as its parent", fault=True)
                else:
                    roots.add(parent)
            fields = self._changed.get(entity, ())
            if entity in self._members and entity not in self._around and fields and WHOLE not in fields:
                replayed.append(entity)
            elif entity in self._members or any(world.has(entity, kind) for kind in _ROOTS):
                roots.add(entity)
        for entity in sorted(roots):
            self._bind(entity)
        for rigged in self._rigs.values():
            rigged.nodes.refill()
        for entity in sorted(roots & self._members.keys()):
            self._derive_geometry(entity)
        for entity in sorted({*replayed, *roots} & self._members.keys()):
            self._read_animator(entity)
        self._rigs = {rig: rigged for rig, rigged in self._rigs.items() if len(rigged.group.instances)}
        for log in (self._changed, self._around, self._node_log):
            log.clear()

    def _rig(self, entity: int) -> Rig | None:
        geometry = self._world.try_get(entity, Geometry)
        try:
            rig = geometry.model.rig if geometry else None
        except CubeletError as error:
            self._notices.warn(self._world, entity, f"{error}; so it stands still", fault=True)
            return None
        for warning in rig.warnings if rig else ():
            self._notices.warn(self._world, entity, warning)
        return rig

    def _bind(self, entity: int) -> None:
        world, member = self._world, self._members.get(entity)
        children = (
            [child for child in world.children(entity) if world.has(child, ModelNode)]
            if world.alive(entity)
            else []
        )
        wanted = world.has(entity, Transform) and bool(children or world.has(entity, Animator))
        rig = self._rig(entity) if wanted else None
        if wanted and not rig and world.has(entity, Geometry):
            self._notices.warn(world, entity, "only a glTF model has nodes and clips, so nothing of it moves")
        for node_entity in member.node_entities if member else ():
            if self._roots.get(node_entity) == entity:
                del self._roots[node_entity]
        if member and member.rigged.group.rig is not rig:
            member.rigged.nodes.set(member.slot, [])
            member.rigged.group.remove(member.slot)
            for table in (self._members, self._morphs, self._morphs_seen):
                table.pop(entity, None)
        if rig is None:
            self._release(entity)
            return
        if entity not in self._members:
            rigged = self._rigs.get(rig) or self._rigs.setdefault(rig, _Rigged(world, rig, self._pool))
            self._members[entity] = _Member(rigged, rigged.group.add(entity))
        member, geometry = self._members[entity], world.get(entity, Geometry)
        nodes = self._nodes(entity, rig, children)
        member.rigged.nodes.set(member.slot, nodes)
        member.node_entities = tuple(bound.entity for bound in nodes)
        self._roots.update(dict.fromkeys(member.node_entities, entity))
        group, slot = member.rigged.group, member.slot
        group.members["row"][slot] = world.get(entity, Transform).row
        group.members["shift"][slot] = pivot_offset(geometry.model.bounds, geometry.origin_mode) + rig.origin
        looks = part_appearances(world, rig, geometry.appearance, nodes)
        # A model that is hidden as a whole keeps its box, as a still one does.
        shown = looks if geometry.appearance.visible else part_appearances(world, rig, Appearance(), nodes)
        group.instances.visible[slot] = [look.visible for look in shown]
        layout = group.instances.layout
        posed = Posed(int(group.instances.starts[slot]), layout.size, layout.offsets, looks)
        if posed != world.try_get(entity, Posed):
            world.add_shared([entity], posed)

    def _release(self, entity: int) -> None:
        world = self._world
        if world.has(entity, Posed):
            world.remove(entity, Posed)
        if (geometry := world.table.get(entity, {}).get(Geometry)) and isinstance(
            geometry.model, EditedModel
        ):
            world.add_shared([entity], replace(geometry, model=geometry.model.original))

    def _nodes(self, entity: int, rig: Rig, children: Iterable[int]) -> list[BoundNode]:
        world, found = self._world, dict[int, BoundNode]()
        for child in children:
            component, transform = world.get(child, ModelNode), world.try_get(child, Transform)
            if (node := rig.find(component.node)) is None:
                hint = partial(did_you_mean, str(component.node), rig.by_name)
                cause = f"its parent's model has no node {component.node!r}"
                self._notices.warn(world, child, cause, fault=True, hint=hint)
            elif node in found:
                self._notices.warn(
                    world, child, f"another entity already stands for the node {component.node!r}"
                )
            elif transform:
                found[node] = BoundNode(child, node, component, transform.row)
        return list(found.values())

    def _derive_geometry(self, entity: int) -> None:
        """Each node entity gets its node's geometry, and an exact collider gets the model as it is edited."""
        world, member = self._world, self._members[entity]
        rigged, instances = member.rigged, member.rigged.group.instances
        solid, nodes = instances.visible[member.slot].astype(bool), rigged.nodes.by_slot.get(member.slot, [])
        for bound in nodes:
            if bound.node not in rigged.node_geometry:
                model = node_model(instances, bound.node)
                rigged.node_geometry[bound.node] = Geometry(model, appearance=_HIDDEN) if model else None
            geometry, components = rigged.node_geometry[bound.node], world.table[bound.entity]
            if (
                geometry
                and components.get(Geometry) is not geometry
                and world.resource(NodeSource).applies(components)
            ):
                world.add_shared([bound.entity], geometry)
            if Collider in components:
                solid &= ~instances.rig.subtree(bound.node)[[part.node for part in instances.rig.parts]]
        geometry = world.get(entity, Geometry)
        edited: Model = geometry.model.original if isinstance(geometry.model, EditedModel) else geometry.model
        if nodes and self._has_exact_collider(entity):
            pose = instances.rest_pose(member.slot)
            edited = EditedModel(edited, posed_parts(instances, pose, solid, compose(instances.rig.origin)))
        if edited is not geometry.model:
            world.add_shared([entity], replace(geometry, model=edited))

    def _read_animator(self, entity: int) -> None:
        member, animator = self._members[entity], self._world.try_get(entity, Animator)
        group, slot = member.rigged.group, member.slot
        member.rigged.playbacks.read(entity, slot, animator)
        weights = animator.morph_weights if animator else {}
        self._morphs[entity], self._morphs_seen[entity] = weights, dict(weights)
        actions = group.instances.actions[slot]
        moves = bool(((actions["clip"] >= 0) & ((actions["speed"] != 0) | (actions["fade"] != 0))).any())
        group.members["envelope"][slot] = group.instances.envelope(slot) if moves else np.nan
        group.members["needs_bounds"][slot] = True
        group.members["is_unbounded"][slot] = bool(weights or member.node_entities)

"""The system itself: before each step, every body that may move gets the patches that it can reach."""

import math
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from components.physics import PhysicsSettings
from components.transform import Transform
from cubelet_core import limits
from cubelet_core.arrays import Floats, Ints
from cubelet_core.physics.poses import Pose, Vec, add, scaled
from ecs.schedule import Batchable, Rebuildable
from ecs.world import World
from systems.diagnostics import Notices
from systems.physics.bodies import BodyRecord
from systems.physics.frames import pose_of
from systems.physics.grounds import GroundCollider, PlacedGround
from systems.physics.simulation import Simulation
from systems.regions import depenetration
from systems.regions.broad_phase import BroadPhase
from systems.regions.patches import Patches, Span, span_size

_CHECK_EVERY = 32  # steps between two looks at whether a moving body has got into the ground
_WIDEST = round(limits.BODY_REGIONS.most ** (1 / 3)) - 1


# What `Regions` remembers beside its patches.
_SAVED = (
    "_placed",
    "_changed_grounds",
    "_due",
    "_broad_phase",
    "_spans",
    "_lingering",
    "_maybe_penetrating",
    "_now",
    "_steps",
)


class SavedRegions(NamedTuple):
    patches: dict[int, Patches]
    attributes: dict[str, object]


class Regions(Batchable, Rebuildable):
    """A resource, and the system of the "regions" phase."""

    def __init__(self, world: World, simulation: Simulation) -> None:
        self._world, self._simulation, self._bodies = world, simulation, simulation.bodies
        self._columns = world.columns(Transform)
        self._reset()
        simulation.on_restart.append(self._reset)

    def rebuild(self) -> None:
        """The patches are in the engine, so both start again."""
        self._simulation.rebuild()

    def can_batch(self) -> bool:
        return not (self._patches or self._bodies.grounds.by_tag)

    def _reset(self) -> None:
        # What physics has reported stays in these three until it is dealt with, since a ground may raise.
        self._placed: set[int] = set()
        self._changed_grounds: set[int] = set()
        self._due: set[int] = set()  # the handles of the bodies to look at
        self._broad_phase = BroadPhase()
        self._patches: dict[int, Patches] = {}  # by the ground's tag
        self._spans: dict[int, dict[int, Span]] = {}  # by body handle, and then by tag
        self._lingering: set[int] = set()  # tags
        self._maybe_penetrating: set[int] = set()  # bodies around which the ground has changed
        self._now, self._steps = 0.0, 0

    def save(self) -> SavedRegions | None:
        """For an engine that is saved with its patches. None if there is no ground."""
        if not (self._patches or self._changed_grounds):
            return None
        patches = {tag: each.copy_for(None) for tag, each in self._patches.items()}
        return SavedRegions(patches, deepcopy({name: getattr(self, name) for name in _SAVED}))

    def load(self, saved: SavedRegions) -> None:
        """Call this once that engine has been loaded."""
        vars(self).update(deepcopy(saved.attributes))
        self._patches = {tag: each.copy_for(self._bodies.engine) for tag, each in saved.patches.items()}
        grounds = self._bodies.grounds
        for tag in self._patches.keys() - self._changed_grounds - grounds.changed:
            self._patches[tag].placed = grounds.by_tag[tag]

    @property
    def faces(self) -> int:
        """How many faces of ground the engine has. A triangle counts as one, and a box as six."""
        return sum(patches.faces for patches in self._patches.values())

    def corners(self) -> Floats:
        return np.concatenate([np.empty((0, 8, 3)), *(one.corners() for one in self._patches.values())])

    def __call__(self, world: World, dt: float) -> None:
        bodies = self._bodies
        self._simulation.catch_up()
        if not (self._patches or bodies.grounds.by_tag or self._changed_grounds):
            return
        activity = bodies.take_activity()
        self._placed |= activity.placed
        self._due |= activity.woken
        self._changed_grounds |= activity.grounds
        if self._changed_grounds:
            self._follow_grounds()
        if not self._patches:
            self._broad_phase = BroadPhase()
            self._placed.clear()
            self._due.clear()
            return
        self._now, self._steps = self._now + dt, self._steps + 1
        placed = sorted(self._placed)
        self._due.update(placed, self._simulation.awake.tolist())
        self._due.update(bodies.by_entity[e].handle for e in self._simulation.forces if e in bodies.by_entity)
        for handle in placed:
            if record := self._dynamic(handle):
                self._broad_phase.measure(record)
            else:
                self._broad_phase.forget(handle)
        if self._due:
            self._cover(dt)
        self._maybe_penetrating.update(n for n in self._due if (n + self._steps) % _CHECK_EVERY == 0)
        candidates, self._maybe_penetrating = self._maybe_penetrating, set()
        self._placed.clear()
        lifted = [self._depenetrate(handle, just_placed=True) for handle in placed]
        lifted += [
            self._depenetrate(handle, just_placed=False) for handle in sorted(candidates.difference(placed))
        ]
        if any(lifted):
            self._cover(dt)
        self._due.clear()
        self._lingering = {
            tag for tag in sorted(self._lingering) if self._patches[tag].drop_unused(self._now)
        }

    def _dynamic(self, handle: int) -> BodyRecord | None:
        record = self._bodies.by_handle.get(handle)
        return record if record and record.desc.kind == "dynamic" and record.desc.colliders else None

    def _follow_grounds(self) -> None:
        bodies = self._bodies
        for tag in sorted(self._changed_grounds):
            patches, new = self._patches.get(tag), bodies.grounds.by_tag.get(tag)
            changes = None
            if patches and new and _surface(patches.placed.collider) == _surface(new.collider):
                changes = new.collider.ground.changes_since(patches.placed.collider.ground)
            if patches and new and changes is not None and new.pose_token is patches.placed.pose_token:
                affected = patches.edit(new, changes, self._now)
                self._maybe_penetrating |= affected
                self._lingering.add(tag)
            else:
                affected = self._forget(tag)
                if patches and new and changes is not None:  # it has moved, so its patches still serve
                    patches.edit(new, changes, self._now)
                    self._patches[tag] = patches
                elif new:
                    self._patches[tag] = Patches(bodies.engine, new)
                if new:
                    self._placed.update(self._near(new))
            for handle in sorted(affected):
                if self._dynamic(handle):
                    bodies.engine.wake(handle)
            self._due |= affected
            self._changed_grounds.discard(tag)

    def _forget(self, tag: int) -> set[int]:
        """Take a ground's patches out, and return the bodies that held some."""
        if (patches := self._patches.pop(tag, None)) is None:
            return set()
        holders, record = set(patches.held), self._bodies.by_handle.get(patches.placed.body)
        patches.clear(attached=record is not None and record.pose_token is patches.placed.pose_token)
        for handle in holders:
            del self._spans[handle][tag]
        self._lingering.discard(tag)
        return holders

    def _near(self, placed: PlacedGround) -> list[int]:
        """The dynamic bodies around a new ground, asleep or not, which are woken."""
        bodies, found = self._bodies, []
        records = [record for handle in bodies.by_handle if (record := self._dynamic(handle))]
        places = self._columns.world_from_local[bodies.rows[[record.handle for record in records]], :3, 3]
        gaps = np.maximum(placed.box.min - places, places - placed.box.max).max(axis=1)
        for record, gap in zip(records, gaps.tolist(), strict=True):
            # Nothing is measured while there is no ground.
            if len(self._patches) == 1 and record.handle not in self._placed:
                self._broad_phase.measure(record)
            if gap < 2 * record.desc.bounding_radius():
                bodies.engine.wake(record.handle)
                found.append(record.handle)
        return found

    def _cover(self, dt: float) -> None:
        handles, wanted = self._broad_phase.measured(self._due), dict[int, dict[int, Span]]()
        if len(handles):
            matrices = self._columns.world_from_local.take(self._bodies.rows[handles], axis=0)
            grids = self._bodies.grounds.grids()
            wanted = self._broad_phase.spans(handles, matrices, self._motions(handles, dt), grids)
        held = self._spans.get
        for handle in sorted([n for n in self._due if wanted.get(n) != held(n)]):
            self._hold(handle, wanted.get(handle, {}))

    def _motions(self, handles: Ints, dt: float) -> Floats:
        bodies, gravity = self._bodies, self._world.resource(PhysicsSettings).gravity
        speeds = bodies.engine.velocities(handles.tolist())
        speeds[:, 0] += self._broad_phase.gravity_scales[handles, None] * scaled(gravity, dt)
        if forces := self._simulation.forces:
            for index, record in enumerate(map(bodies.by_handle.__getitem__, handles.tolist())):
                if push := forces.get(record.entity):
                    mass = record.desc.mass
                    speeds[index] += np.array(push) * ((dt / mass.total,), (dt / min(mass.inertia),))
        return speeds * dt if np.isfinite(speeds).all() else np.nan_to_num(speeds * dt)

    def _hold(self, handle: int, spans: dict[int, Span]) -> None:
        held = self._spans.setdefault(handle, {})
        self._lingering.update(held, spans)
        for tag in [tag for tag in held if tag not in spans]:
            self._patches[tag].release(handle, self._now)
            del held[tag]
        for tag, span in spans.items():
            if span != held.get(tag):
                self._patches[tag].hold(handle, self._limited(handle, tag, span), self._now)
                held[tag] = span
        if not held:
            del self._spans[handle]

    def _limited(self, handle: int, tag: int, span: Span) -> Span:
        """A span, or the part of it around the body if it has too many regions."""
        if span_size(span) <= limits.BODY_REGIONS.most:
            return span
        record, placed = self._bodies.by_handle[handle], self._patches[tag].placed
        self._warn(
            record,
            f"it is too large or too fast for {self._world.describe(tag)}, of which a body meets at most "
            f"{limits.BODY_REGIONS.most:,} regions in a step, so it may pass through",
        )
        ground, place = placed.collider.ground, placed.ground_from_world.apply(self._pose(record).position)
        middle = ((place - ground.bounds.min) // ground.region_size).clip(span[:3], span[3:])
        ends = [(middle + side * _WIDEST // 2).clip(span[:3], span[3:]) for side in (-1, 1)]
        return tuple(np.concatenate(ends).astype(np.int64).tolist())

    def _depenetrate(self, handle: int, *, just_placed: bool) -> bool:
        """Lift a body out of the ground. Landings sink, so one that came by itself must be wholly in."""
        record = self._dynamic(handle)
        for tag in self._spans.get(handle, ()) if record else ():
            assert record is not None
            pose, placed = self._pose(record), self._patches[tag].placed
            inside = depenetration.points_inside(record.desc, pose, placed)
            if any(inside) if just_placed else all(inside):
                up = self._up()
                lift = depenetration.separation_distance(record.desc, pose, placed, up)
                self._simulation.put(record, Pose(add(pose.position, up, lift), pose.rotation))
                self._warn(record, f"it was buried in {self._world.describe(tag)}, and has been lifted out")
                return True
        return False

    def _pose(self, record: BodyRecord) -> Pose:
        return pose_of(self._columns, self._bodies.rows[record.handle])

    def _up(self) -> Vec:
        gravity = self._world.resource(PhysicsSettings).gravity
        return scaled(gravity, -1 / math.hypot(*gravity)) if any(gravity) else (0.0, 1.0, 0.0)

    def _warn(self, record: BodyRecord, cause: str) -> None:
        self._world.ensure_resource(Notices).warn(self._world, record.entity, cause)


def _surface(collider: GroundCollider) -> object:
    return collider.body_from_ground, collider.friction, collider.restitution, collider.layer, collider.mask

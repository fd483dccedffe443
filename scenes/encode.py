"""Turns a world into a scene's plain data."""

import itertools
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from components.animation import ModelNode
from components.camera import Camera
from components.elapsed import Elapsed
from components.material import Materials
from components.meshes import CustomMesh
from components.physics import PhysicsSettings, RigidBody
from components.source_info import SourceInfo, UnknownKeys
from components.transform import Transform
from cubelet_core.arrays import Floats
from cubelet_core.assets.model import Image
from cubelet_core.errors import CubeletError
from cubelet_core.geometry.rotations import decompose, euler_from_quat, normalized, quat_from_euler
from ecs.clock import Clock
from ecs.component import Component
from ecs.schedule import Schedule
from ecs.table import untracked
from ecs.world import World
from scenes.catalog import NEWER_COMPONENTS, Catalog
from scenes.document import Document
from scenes.embedded_images import ImagesToEmbed
from scenes.entity_tree import PARENT_KEYS, STATE_KEY
from scenes.fields import REQUIRED, Field, fields_of
from scenes.read import SceneExtras
from scenes.report import Report
from scenes.saved_state import Capture
from scenes.values import converted

_NO_SOURCE = SourceInfo("")


class Encoder:
    def __init__(self, world: World, report: Report) -> None:
        self._world, self._report, self._images = world, report, ImagesToEmbed()
        self._kinds = set(world.ensure_resource(Catalog).kinds.values())
        if any(world.query(ModelNode)):
            with suppress(CubeletError):  # the world is worth saving all the same
                world.resource(Schedule).settle()  # so that the nodes' last moves are in their offsets
        capture = Capture(world, report)
        self._bodies, self._states = capture.bodies, capture.states
        self._rotations = _readable(untracked(world.columns(Transform), "rotation"))
        self._ids = _file_ids(world)
        # A parent that was never found must not turn up as one of the new ids.
        parents = [origin.kept.get(key) for _, origin in world.query(SourceInfo) for key in PARENT_KEYS]
        taken = set(map(str, (*self._ids.values(), *parents)))
        self._new_ids = (number for number in itertools.count(1) if str(number) not in taken)

    def document(self) -> Document:
        world, extras = self._world, self._world.ensure_resource(SceneExtras)
        physics = self._fields(world.ensure_resource(PhysicsSettings), extras.physics, "physics")
        materials = [
            {"id": name} | self._fields(material, extras.materials.get(name, {}), f"material {name!r}")
            for name, material in world.ensure_resource(Materials).items()
        ]
        bodies = {entity: self._entity(entity) for entity in world.entities()}
        # Only now is it known which entities are referred to, and so need an id.
        entities = [{"id": self._ids[e]} | body if e in self._ids else body for e, body in bodies.items()]
        now = world.ensure_resource(Clock)
        clock = self._fields(Elapsed(now.steps, now.time), {}, "clock")
        parts = {"clock": clock, "physics": physics, "materials": materials}
        optional = {key: value for key, value in parts.items() if value}
        return extras.document | optional | {"entities": entities} | self._images.document()

    def _entity(self, entity: int) -> Document:
        world = self._world
        origin, described = world.try_get(entity, SourceInfo) or _NO_SOURCE, world.describe(entity)
        written: Document = {"name": name} if (name := world.name(entity)) else {}
        written |= {key: value for key, value in origin.kept.items() if key != "components"}
        if (parent := world.parent(entity)) is not None:
            written["parentId"] = self._id(parent)
        components = {}
        for component in world.components(entity):
            kind = type(component)
            if kind in self._kinds:
                saved = self._bodies.get(entity, component) if kind is RigidBody else component
                if kind is Transform and (node := world.try_get(entity, ModelNode)) and node.offset:
                    saved = Transform(
                        *(part.round(12) for part in decompose(np.reshape(node.offset, (3, 4))))
                    )
                place = f"{described}: {kind.__name__}"
                components[kind.__name__] = self._fields(saved, origin.kept_in.get(kind, {}), place)
            elif kind is CustomMesh:
                self._report.warn(described, "a CustomMesh is not saved")
            elif kind in NEWER_COMPONENTS:
                self._report.warn(
                    described, f"a class of yours has its name, so Cubelet's {kind.__name__} is not saved"
                )
            elif kind.__module__.partition(".")[0] not in ("components", "systems"):  # ours are derived
                self._report.warn(
                    described, f"{kind.__name__} is not in components=[...], so it is not saved"
                )
        unknown = origin.kept.get("components", {}).items()
        written["components"] = components | {k: v for k, v in unknown if k not in components}
        if lacking := _lacking(world.components(entity)):
            self._states[entity].without = lacking
        if entity in self._states:
            written[STATE_KEY] = self._fields(self._states[entity], {}, f"{described}: {STATE_KEY}")
        return written

    def _fields(self, component: object, kept: UnknownKeys, place: str) -> Document:
        """The fields that differ from their defaults, and then the kept keys."""
        kind: type = type(component)
        fields, written = fields_of(kind), {}
        for key, field in fields.items():
            value = getattr(component, field.name, REQUIRED)
            if value is REQUIRED:
                self._report.error(place, f"cannot be saved, since it keeps no attribute {field.name!r}")
                continue
            if isinstance(component, Transform) and key == "rotation":
                value = (
                    self._rotations[component.row]
                    if component.row >= 0
                    else _readable(component.rotation[None])[0]
                )
            if value is field.default and not (field.nested and value and key in kept):
                continue
            plain = self._value(field, value, kept.get(key) if field.nested else None, f"{place}.{key}")
            if field.default is REQUIRED or plain != self._value(field, field.default, None, place):
                written[key] = plain
                if not (isinstance(component, Component) or field.nested or "entity" in field.marks):
                    # Nothing has checked these yet, and a NaN must not make a file that cannot be loaded.
                    converted(plain, field.annotation, f"{place}.{key}", self._report)
        nested = {key for key, field in fields.items() if field.nested} if kept else ()
        return written | {
            key: value for key, value in kept.items() if key not in written and key not in nested
        }

    def _value(self, field: Field, value: Any, kept: UnknownKeys | None, place: str) -> Any:
        kept = kept or {}
        if field.sequence and value is not None:
            return [self._item(field, item, kept.get(index, {}), place) for index, item in enumerate(value)]
        return self._item(field, value, kept, place)

    def _item(self, field: Field, value: Any, kept: UnknownKeys, place: str) -> Any:
        if value is None:
            return None
        if field.nested:
            return self._fields(value, kept, place)
        if "entity" in field.marks:
            return self._id(int(value)) if self._world.alive(value) else None
        if "image" in field.marks and isinstance(value, Image):
            return self._images.index(value)
        if "keyed" in field.marks:
            return dict(zip(field.marks["keys"], value, strict=False))
        try:
            plain = msgspec.to_builtins(value, enc_hook=_from_numpy, str_keys=True)
        except TypeError as error:
            self._report.error(place, str(error))
            return None
        return list(plain) if isinstance(plain, tuple) else plain

    def _id(self, entity: int) -> int | str:
        if entity not in self._ids:
            self._ids[entity] = next(self._new_ids)
        return self._ids[entity]


def _file_ids(world: World) -> dict[int, int | str]:
    """The ids that entities keep: those from their file, each for its first owner."""
    owners = {origin.id: entity for entity, origin in reversed(list(world.query(SourceInfo)))}
    if any(camera.follow_target == owners.get(0, -1) for _, camera in world.query(Camera)):
        del owners[0]  # a followTarget of 0 means none
    return {entity: number for number, entity in owners.items() if number is not None}


def _lacking(components: list[Any]) -> tuple[str, ...]:
    """The names of the components that loading would add to these."""
    wanted: list[type] = [Transform]
    for kind in itertools.chain(map(type, components), wanted):
        wanted += (
            [other for other in kind.requires if other not in wanted] if issubclass(kind, Component) else []
        )
    present = set(map(type, components))
    return tuple(kind.__name__ for kind in wanted if kind not in present)


def _readable(quats: Floats) -> list[list[float]]:
    """Euler angles, which people and the editor read; a quaternion only where they would lose precision."""
    rotations: list[list[float]] = quats.tolist()
    with np.errstate(all="ignore"):
        exact, unit = euler_from_quat(quats), normalized(quats)
        for angles in (exact, exact.round(9) + 0.0):  # the rounder one wins where both will do
            again = quat_from_euler(angles)
            error = np.minimum(np.abs(again - unit).max(axis=1), np.abs(again + unit).max(axis=1))
            for row in np.flatnonzero(error < 1e-14).tolist():
                rotations[row] = angles[row].tolist()
    return rotations


def _from_numpy(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"a scene cannot hold the type {type(value).__name__}")
    return value.tolist()

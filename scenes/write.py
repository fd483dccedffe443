"""Writes a world as a scene file, and one scene file as another."""

import itertools
import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from components.material import Material, Materials
from components.meshes import CustomMesh
from components.origin import Origin
from components.physics import PhysicsSettings
from components.transform import Transform
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.errors import SceneError
from cubelet_core.geometry.rotations import euler_from_quat, normalized, quat_from_euler
from ecs.warnings import Warnings
from ecs.world import World
from scenes.catalog import Catalog
from scenes.document import Document, read_document, write_document
from scenes.fields import REQUIRED, Field, fields_of, folded
from scenes.read import SceneExtras, read_scene
from scenes.report import Report


def write_scene(world: World, path: Path, stand_ins: dict[int, list[object]] | None = None) -> None:
    """Write every entity with its catalogued components. `stand_ins` are written in place of their type's."""
    report = Report(path)
    _write(world, _Encoder(world, report, stand_ins or {}).document(), report)


def convert_scene(source: Path, target: Path, world: World) -> None:
    """Check `source` by reading it into `world`, then write the same document, with prefabs unexpanded."""
    read_scene(source, world)
    _write(world, read_document(source, Report(source)), Report(target))


def _write(world: World, document: Document, report: Report) -> None:
    kinds = (Material, *world.ensure_resource(Catalog).kinds.values())
    path_keys = {
        folded(key) for kind in kinds for key, field in fields_of(kind).items() if "path" in field.marks
    }
    old, new = world.ensure_resource(AssetLibrary), AssetLibrary(report.path.parent)

    def relocated(value: Any, key: str = "") -> Any:
        """File paths that would mean something else beside the new file are made relative to it."""
        if isinstance(value, dict):
            return {inner: relocated(part, inner) for inner, part in value.items()}
        if isinstance(value, list):
            return [relocated(part) for part in value]
        if not (isinstance(value, str) and folded(key) in path_keys and (file := old.find(value))):
            return value
        if new.folder == old.folder or new.find(value) == file:
            return value
        return Path(
            os.path.relpath(file, new.folder) if file.anchor == new.folder.anchor else file
        ).as_posix()

    write_document(report.path, relocated(document), report)
    for warning in report.warnings():
        world.ensure_resource(Warnings).add(warning)


class _Encoder:
    def __init__(self, world: World, report: Report, stand_ins: dict[int, list[object]]) -> None:
        self._world, self._report, self._stand_ins = world, report, stand_ins
        self._kinds = set(world.ensure_resource(Catalog).kinds.values())
        # Entities keep the ids that their file gave them, and the others get unused ones.
        owners = {origin.id: entity for entity, origin in reversed(list(world.query(Origin)))}
        self._ids = {entity: file_id for file_id, entity in owners.items() if file_id is not None}
        unused = (number for number in itertools.count(1) if number not in owners)
        self._ids |= {entity: next(unused) for entity in world.entities() if entity not in self._ids}

    def document(self) -> Document:
        world, extras = self._world, self._world.ensure_resource(SceneExtras)
        materials = [
            _with_kept({"id": name} | self._fields(material), extras.materials.get(name, {}))
            for name, material in world.ensure_resource(Materials).items()
        ]
        document = {"physics": self._fields(world.ensure_resource(PhysicsSettings)), "materials": materials}
        document = {key: value for key, value in document.items() if value}
        entities = [self._entity(entity) for entity in world.entities()]
        return dict(_with_kept(document, extras.document)) | {"entities": entities}

    def _entity(self, entity: int) -> Any:
        world = self._world
        written: Document = {"id": self._ids[entity]}
        if name := world.name(entity):
            written["name"] = name
        if (parent := world.parent(entity)) is not None:
            written["parentId"] = self._ids[parent]
        components = {
            type(part): part for part in (*world.components(entity), *self._stand_ins.get(entity, ()))
        }
        written["components"] = {
            kind.__name__: self._fields(component)
            for kind, component in components.items()
            if kind in self._kinds
        }
        for kind in components.keys() - self._kinds:
            if kind is CustomMesh or kind.__module__.partition(".")[0] not in ("components", "systems"):
                cause = f"{kind.__name__} is not a registered scene component, so it is not saved"
                self._report.warn(world.describe(entity), cause)

        origin = world.try_get(entity, Origin)
        kept = dict(origin.kept) if origin else {}
        if "components" in kept:  # a removed component takes its unknown keys with it
            gone = {kind.__name__ for kind in self._kinds - components.keys()}
            kept["components"] = {name: keys for name, keys in kept["components"].items() if name not in gone}
        return _with_kept(written, kept)

    def _fields(self, component: object) -> Document:
        """The fields that differ from their defaults."""
        kind: type = type(component)
        written = {}
        for key, field in fields_of(kind).items():
            if not hasattr(component, field.name):
                raise SceneError(f"{kind.__name__} cannot be saved: it keeps no {field.name!r}")
            value = getattr(component, field.name)
            if isinstance(component, Transform) and key == "rotation":
                value = _angles(value)
            value = self._value(field, value)
            if field.default is REQUIRED or value != self._value(field, field.default):
                written[key] = value
        return written

    def _value(self, field: Field, value: Any) -> Any:
        if value is None:
            return None
        if field.nested:
            return [self._fields(part) for part in value] if field.repeated else self._fields(value)
        if "entity" in field.marks:
            # To the editor a followTarget of 0 means none, so such an entity goes by its name.
            return (
                self._ids.get(value)
                or (self._world.alive(value) and self._world.name(value))
                or self._ids.get(value)
            )
        if "keyed" in field.marks:
            return dict(zip(field.marks["keys"], value, strict=False))
        try:
            plain = msgspec.to_builtins(value, enc_hook=_from_numpy)
        except TypeError as error:
            raise SceneError(f"{field.name} cannot be saved: {error}") from None
        return list(plain) if isinstance(plain, tuple) else plain


def _from_numpy(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"a scene cannot hold a {type(value).__name__}")
    return value.tolist()


def _angles(quat: Any) -> Any:
    """Euler angles, which people and the editor read; the quaternion only where they would lose precision."""
    exact, unit = euler_from_quat(quat), normalized(quat)
    for angles in (exact.round(9) + 0.0, exact):
        again = quat_from_euler(angles)
        if min(np.abs(again - unit).max(), np.abs(again + unit).max()) < 1e-14:
            return angles
    return quat


def _with_kept(written: Any, kept: Any) -> Any:
    """`written`, and whatever `kept` has beyond it. A list's kept keys are filed under their index."""
    if isinstance(written, list) and isinstance(kept, dict):
        return [_with_kept(part, kept.get(index, {})) for index, part in enumerate(written)]
    if not (isinstance(written, dict) and isinstance(kept, dict)):
        return written
    both = {key: _with_kept(value, kept.get(key)) for key, value in written.items()}
    return both | {key: value for key, value in kept.items() if key not in written and not _is_indexed(value)}


def _is_indexed(kept: Any) -> bool:
    return isinstance(kept, dict) and any(isinstance(key, int) for key in kept)

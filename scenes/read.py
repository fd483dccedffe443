"""Fills a world from a scene file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from components.material import Material, Materials
from components.origin import Origin
from components.physics import PhysicsSettings
from components.transform import Transform
from cubelet_core.errors import CubeletError
from cubelet_core.text import did_you_mean
from ecs.warnings import Warnings
from ecs.world import World
from scenes.catalog import Catalog
from scenes.decode import Decoder, Kept, expect, split_keys
from scenes.dialect import BOOKKEEPING_COMPONENTS, COMPONENTS_NOT_RUN, DOCUMENT_KEYS
from scenes.document import Document, read_document
from scenes.outline import Node, Outline
from scenes.prefabs import Prefabs
from scenes.report import Report


@dataclass
class SceneExtras:
    """A resource: what the file held beside its entities that the engine does not use, kept for saving."""

    document: Kept = field(default_factory=dict)
    materials: dict[str, Kept] = field(default_factory=dict)


def read_scene(path: Path, world: World) -> None:
    """Spawn the scene's entities and set its resources. Raises one `SceneError` with all its faults."""
    report = Report(path)
    try:
        _Reader(world, report).read(read_document(path, report))
    finally:
        for warning in report.warnings():
            world.ensure_resource(Warnings).add(warning)
    report.raise_errors()


class _Reader:
    def __init__(self, world: World, report: Report) -> None:
        self._world, self._report = world, report
        self._catalog = world.ensure_resource(Catalog)
        self._extras = world.ensure_resource(SceneExtras)
        self._decoder = Decoder(report, self._find_entity)
        self._entities: dict[Node | None, int] = {}

    def read(self, document: Document) -> None:
        report = self._report
        found, kept = split_keys(document, ("entities", "materials", "physics"), DOCUMENT_KEYS, "$", report)
        self._extras.document = kept
        if "entities" not in found:
            report.error("$", 'a scene needs a list of "entities"')
        entities = found.get("entities", [])
        self._outline = Outline(entities if expect(entities, list, "$.entities", report) else [], report)
        nodes = self._outline.nodes
        nodes = nodes + Prefabs(_or(kept.get("prefabs"), []), report).expand(nodes)

        self._read_materials(_or(found.get("materials"), []))
        settings, unused = self._decoder.decode(PhysicsSettings, _or(found.get("physics"), {}), "$.physics")
        self._world.set_resource(settings or PhysicsSettings())
        kept |= {"physics": unused} if unused else {}

        # All entities exist before any component is read, since components refer to them.
        for node in nodes:
            origin = Origin(f"{report.path}: {node.place}", node.id, node.kept)
            self._entities[node] = self._world.spawn(origin, name=node.name)
        for node in nodes:
            try:
                if node.parent:
                    self._world.set_parent(self._entities[node], self._entities[node.parent])
                self._world.add(self._entities[node], *self._components(node))
            except CubeletError as error:
                report.error(node.place, str(error))

    def _read_materials(self, given: Any) -> None:
        report, materials = self._report, self._world.ensure_resource(Materials)
        for index, entry in enumerate(given if expect(given, list, "$.materials", report) else ()):
            place = f"$.materials[{index}]"
            material, kept = self._decoder.decode(Material, entry, place)
            if material and expect(kept.get("id"), str, f"{place}.id", report):
                if kept["id"] in materials:
                    report.warn(place, f"material {kept['id']!r} is defined twice, and only the last counts")
                materials[kept["id"]] = material
                self._extras.materials[kept["id"]] = kept

    def _components(self, node: Node) -> list[object]:
        components: dict[type, object] = {}
        kept: Kept = {}
        for name, given in node.components.items():
            place, kind = f"{node.place}.components.{name}", self._catalog.find(name)
            if kind is None:
                kept[name] = given
                self._report_unused(name, place)
            elif kind in components:
                self._report.error(place, f"the entity has a {kind.__name__} already")
            elif given is not None:
                components[kind], unused = self._decoder.decode(kind, given, place)
                kept |= {kind.__name__: unused} if unused else {}
        node.kept |= {"components": kept} if kept else {}
        components.setdefault(Transform, Transform())
        return [component for component in components.values() if component is not None]

    def _report_unused(self, name: str, place: str) -> None:
        if name in COMPONENTS_NOT_RUN:
            self._report.warn(place, f"{name} components are kept, but Cubelet does not run them")
        elif name not in BOOKKEEPING_COMPONENTS:
            self._report.warn(place, f"unknown component {name!r}{did_you_mean(name, self._catalog.kinds)}")

    def _find_entity(self, reference: Any, place: str) -> int | None:
        return self._entities.get(self._outline.find(reference, place))


def _or(value: Any, default: Any) -> Any:
    """Null means absent. Other false values are left to be refused."""
    return default if value is None else value

"""Fills a world from a scene file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from components.elapsed import Elapsed
from components.material import Material, Materials
from components.physics import PhysicsSettings
from components.saved_state import SavedState
from components.source_info import PathLocations, SourceInfo, UnknownKeys
from components.transform import Transform
from components.voxels import CubeObject
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.collector import collector_paused
from cubelet_core.errors import CubeletError, LimitError
from ecs.clock import Clock
from ecs.store import ByKind
from ecs.validation import validate
from ecs.warnings import Warnings
from ecs.world import World
from scenes import edited_voxels, embedded_images, saved_state
from scenes.catalog import NEWER_COMPONENTS, Catalog
from scenes.decode import Decoder, split_keys
from scenes.dialect import BOOKKEEPING_COMPONENTS, COMPONENTS_NOT_RUN, DOCUMENT_KEYS
from scenes.document import ASSET_ROOT_KEY, Document, read_document
from scenes.entity_tree import STATE_KEY, EntityTree, Node
from scenes.prefabs import Prefabs
from scenes.report import Report


@dataclass
class SceneExtras:
    """A resource: what the file held beside its entities that the engine does not use, kept for saving."""

    document: UnknownKeys = field(default_factory=dict)
    physics: UnknownKeys = field(default_factory=dict)
    materials: dict[str, UnknownKeys] = field(default_factory=dict)


def read_scene(path: Path, world: World) -> Document:
    """Spawn the scene's entities and set its resources, and return the file's own data.

    Raises one `SceneError` with all the faults. The world then holds what could be read in spite of them.
    """
    report = Report(path)
    try:
        document = read_document(path, report)
        _Reader(world, report).read(document)
    finally:
        for warning in report.warnings():
            world.ensure_resource(Warnings).add(warning)
        for fault in dict.fromkeys(report.forgiven):
            world.ensure_resource(Warnings).add(fault, fault=True)
    report.raise_errors()
    return document


class _Reader:
    def __init__(self, world: World, report: Report) -> None:
        self._world, self._report = world, report
        self._catalog = world.ensure_resource(Catalog)
        self._extras = world.ensure_resource(SceneExtras)
        self._entities: dict[Node | None, int] = {}

    def read(self, document: Document) -> None:
        report, world, extras = self._report, self._world, self._extras
        known = ("entities", "materials", "physics", "clock", ASSET_ROOT_KEY, edited_voxels.KEY)
        found, extras.document = split_keys(document, known, DOCUMENT_KEYS, "$", report)
        images = embedded_images.EmbeddedImages(document.get(embedded_images.KEY), report)
        self._decoder = Decoder(report, world.ensure_resource(PathLocations), self._find_entity, images)
        if found.get("entities") is None:
            report.error("$", 'a scene needs a list of "entities"')
        self._outline = EntityTree(report.optional(found.get("entities"), list, "$.entities"), report)
        prefabs = Prefabs(report.optional(document.get("prefabs"), list, "$.prefabs"), self._catalog, report)
        nodes = self._outline.nodes + prefabs.expand(self._outline.nodes)

        self._voxels = edited_voxels.EmbeddedVoxels(found.get(edited_voxels.KEY), report)
        if root := report.optional(found.get(ASSET_ROOT_KEY), str, f"$.{ASSET_ROOT_KEY}"):
            world.ensure_resource(AssetLibrary).add_root(root)
        self._read_materials(report.optional(found.get("materials"), list, "$.materials"))
        physics = report.optional(found.get("physics"), dict, "$.physics")
        settings, extras.physics = self._decoder.decode(PhysicsSettings, physics, "$.physics")
        world.set_resource(settings)
        elapsed, _ = self._decoder.decode(
            Elapsed, report.optional(found.get("clock"), dict, "$.clock"), "$.clock"
        )
        clock = world.ensure_resource(Clock)
        clock.steps, clock.time = elapsed.steps, elapsed.time

        with collector_paused():
            self._spawn(nodes)
        if images.used:  # otherwise the key may be a game's own, and is kept
            del extras.document[embedded_images.KEY]
        try:
            for node in nodes:
                if node.parent:
                    world.set_parent(self._entities[node], self._entities[node.parent])
        except LimitError as error:
            report.error(node.place, str(error))

    def _spawn(self, nodes: list[Node]) -> None:
        """All entities have their ids before any component is read, since components refer to them."""
        world = self._world
        self._entities = dict(zip(nodes, world.reserve(len(nodes)), strict=True))
        components: dict[int, ByKind] = {}
        for node in nodes:
            entity = self._entities[node]
            components[entity] = {}
            try:
                components[entity] = validate(self._components(node))
                if node.state is not None:
                    self._read_state(node, components[entity])
            except CubeletError as error:
                self._report.error(node.place, str(error))
        world.spawn_reserved(components, {self._entities[node]: node.name for node in nodes if node.name})

    def _read_materials(self, given: list[Any]) -> None:
        report, materials = self._report, self._world.ensure_resource(Materials)
        for index, entry in enumerate(given):
            place = f"$.materials[{index}]"
            material, kept = self._decoder.decode(Material, entry, place)
            if material and "id" not in kept:
                report.error(place, 'a material needs an "id"')
            elif material and report.expect(kept["id"], str, f"{place}.id"):
                if kept["id"] in materials:
                    report.warn(place, f"material {kept['id']!r} is defined twice, and only the last counts")
                materials[kept["id"]] = material
                self._extras.materials[kept["id"]] = kept

    def _components(self, node: Node) -> list[object]:
        origin = SourceInfo(f"{self._report.path}: {node.place}", node.id, node.kept)
        components: dict[type, Any] = {SourceInfo: origin}
        for name, given in node.components.items():
            place, kind = f"{node.place}.components.{name}", self._catalog.find(name)
            if kind is None:
                origin.kept.setdefault("components", {})[name] = given
                self._report_unused(name, place)
            elif kind in NEWER_COMPONENTS and given is not None:
                with self._report.forgiving() as errors:
                    if kind in components:
                        self._report.error(place, f"the entity has a {kind.__name__} already")
                    component, kept = self._decoder.decode(kind, given, place)
                if errors:
                    origin.kept.setdefault("components", {})[name] = given
                else:
                    components[kind], origin.kept_in[kind] = component, kept
            elif kind in components:
                self._report.error(place, f"the entity has a {kind.__name__} already")
            elif given is not None:
                components[kind], kept = self._decoder.decode(kind, given, place)
                if kind is CubeObject and edited_voxels.KEY in kept:
                    box = self._voxels.box(kept.pop(edited_voxels.KEY), f"{place}.{edited_voxels.KEY}")
                    components[kind].box = box
                if kept:
                    origin.kept_in[kind] = kept
        if components.get(Transform) is None:
            components[Transform] = Transform()
        return [component for component in components.values() if component is not None]

    def _read_state(self, node: Node, components: ByKind) -> None:
        state, _ = self._decoder.decode(SavedState, node.state, f"{node.place}.{STATE_KEY}")
        if state is None:
            return
        saved_state.check(state)
        self._world.ensure_resource(saved_state.SavedStates)[self._entities[node]] = state
        for kind in list(components):
            given = any(self._catalog.find(name) is kind for name in node.components)
            if kind.__name__ in state.without and not given:
                del components[kind]

    def _report_unused(self, name: str, place: str) -> None:
        if name in COMPONENTS_NOT_RUN:
            self._report.warn(place, f"{name} components are kept, but Cubelet does not run them")
        elif name not in BOOKKEEPING_COMPONENTS:
            known = (*self._catalog.kinds, *BOOKKEEPING_COMPONENTS)
            self._report.unknown(place, f"unknown component {name!r}", name, known)

    def _find_entity(self, reference: Any, place: str) -> int | None:
        return self._entities.get(self._outline.find(reference, place))

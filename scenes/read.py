"""Fills a world from a scene file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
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
from cubelet_core import limits
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.collector import collector_paused
from cubelet_core.errors import CubeletError, LimitError
from ecs.clock import Clock
from ecs.registry import describe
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
from scenes.fields import folded
from scenes.prefabs import Prefabs
from scenes.report import Report


@dataclass
class SceneExtras:
    """A resource: what the present scene's file held beside its entities, for saving and for prefabs."""

    path: Path | None = None
    document: UnknownKeys = field(default_factory=dict)
    physics: UnknownKeys = field(default_factory=dict)
    materials: dict[str, UnknownKeys] = field(default_factory=dict)
    owned: dict[str, Material] = field(default_factory=dict)  # the materials that end with this scene
    borrowed: dict[tuple[Path, str], str] = field(default_factory=dict)  # ids for instantiated files' own


@dataclass
class Decoded:
    """A scene as components, under reserved ids. None of it is in the world yet."""

    extras: SceneExtras
    settings: PhysicsSettings = field(default_factory=PhysicsSettings)
    elapsed: Elapsed = field(default_factory=Elapsed)
    materials: dict[str, Material] = field(default_factory=dict)
    components: dict[int, ByKind] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)
    parents: dict[int, int] = field(default_factory=dict)
    states: saved_state.SavedStates = field(default_factory=saved_state.SavedStates)

    def spawn(self, world: World) -> None:
        """The entities alone. Their add hooks wait for `world.run_hooks`."""
        world.spawn_reserved(self.components, self.names, self.parents)

    def become_scene(self, world: World) -> None:
        """Spawn the entities, and set the resources other than the materials."""
        for resource in (self.extras, self.settings, self.states):
            world.set_resource(resource)
        clock = world.ensure_resource(Clock)
        clock.steps, clock.time = self.elapsed.steps, self.elapsed.time
        self.spawn(world)


def read_scene(path: Path, world: World) -> Document:
    """Spawn the scene's entities and set its resources, and return the file's own data.

    Raises one `SceneError` with all the faults. The world then holds what could be read in spite of them.
    """
    with reporting(path, world) as report:
        document = read_document(path, report)
        if root := report.optional(asset_root_of(document), str, f"$.{ASSET_ROOT_KEY}"):
            world.ensure_resource(AssetLibrary).add_root(root)
        decoded = Reader(world, report).scene(document)
        world.ensure_resource(Materials).update(decoded.materials)
        decoded.extras.owned = dict(decoded.materials)
        decoded.become_scene(world)
        world.run_hooks()
    return document


def asset_root_of(document: Document) -> Any:
    """However its key is spelled."""
    spellings = (value for key, value in document.items() if folded(key) == folded(ASSET_ROOT_KEY))
    return document.get(ASSET_ROOT_KEY, next(spellings, None))


@contextmanager
def reporting(path: Path, world: World) -> Iterator[Report]:
    """Afterwards its warnings are the world's, and its errors are raised."""
    report = Report(path)
    try:
        yield report
    finally:
        for warning in report.warnings():
            world.ensure_resource(Warnings).add(warning)
        for fault in dict.fromkeys(report.forgiven):
            world.ensure_resource(Warnings).add(fault, fault=True)
    report.raise_errors()


class Reader:
    """Decodes one scene or prefab. `outside` finds an entity of the world for a reference that it lacks."""

    def __init__(
        self, world: World, report: Report, outside: Callable[[Any], int | None] = lambda reference: None
    ) -> None:
        self._world, self._report, self._outside = world, report, outside
        self._catalog = world.ensure_resource(Catalog)
        self._decoded = Decoded(SceneExtras(report.path))
        self._entities: dict[Node | None, int | None] = {}
        self._instance: Mapping[str, Node] = {}  # that of the node which is being read

    def scene(self, document: Document, kept: Sequence[int] = ()) -> Decoded:
        """Each of `kept` takes the place of the scene's entity of its name, if there is exactly one."""
        report, decoded, extras = self._report, self._decoded, self._decoded.extras
        known = ("entities", "materials", "physics", "clock", ASSET_ROOT_KEY, edited_voxels.KEY)
        found, extras.document = split_keys(document, known, DOCUMENT_KEYS, "$", report)
        if found.get("entities") is None:
            report.error("$", 'a scene needs a list of "entities"')
        self._outline = EntityTree(report.optional(found.get("entities"), list, "$.entities"), report)
        prefabs = Prefabs(report.optional(document.get("prefabs"), list, "$.prefabs"), self._catalog, report)
        prefabs.read_all()
        nodes = self._outline.nodes + prefabs.expand(self._outline.nodes)

        images = self._begin(document.get(embedded_images.KEY), found.get(edited_voxels.KEY))
        self._read_materials(report.optional(found.get("materials"), list, "$.materials"))
        physics = report.optional(found.get("physics"), dict, "$.physics")
        decoded.settings, extras.physics = self._decoder.decode(PhysicsSettings, physics, "$.physics")
        clock = report.optional(found.get("clock"), dict, "$.clock")
        decoded.elapsed, _ = self._decoder.decode(Elapsed, clock, "$.clock")
        self._read_nodes(self._without_stand_ins(nodes, kept) if kept else nodes)
        if images.used:  # otherwise the key may be a game's own, and is kept
            del extras.document[embedded_images.KEY]
        return decoded

    def prefab(self, prefabs: list[Any], name: str) -> Decoded:
        """One instance, whose root comes first."""
        self._outline = EntityTree([], self._report)
        self._begin(None, None)
        self._read_nodes(Prefabs(prefabs, self._catalog, self._report).instance(name))
        return self._decoded

    def _begin(self, image_data: Any, voxel_data: Any) -> embedded_images.EmbeddedImages:
        images = embedded_images.EmbeddedImages(image_data, self._report)
        locations = self._world.ensure_resource(PathLocations)
        self._decoder = Decoder(self._report, locations, self._find_entity, images)
        self._voxels = edited_voxels.EmbeddedVoxels(voxel_data, self._report)
        return images

    def _without_stand_ins(self, nodes: list[Node], kept: Sequence[int]) -> list[Node]:
        """References to what is left out go to the kept entity, or to its descendant of the same name."""
        world, counts = self._world, Counter(node.name for node in nodes)
        by_name = {world.name(entity): entity for entity in reversed(kept)}
        children: defaultdict[Node | None, list[Node]] = defaultdict(list)
        for node in nodes:
            children[node.parent].append(node)
        for node in nodes:
            if node.name and counts[node.name] == 1 and (entity := by_name.get(node.name)) is not None:
                below = {world.name(each): each for each in reversed(world.descendants(entity))}
                family, self._entities[node] = list(children[node]), entity
                for member in family:
                    self._entities.setdefault(member, below.get(member.name) if member.name else None)
                    family += children[member]
        return [node for node in nodes if node not in self._entities]

    def _read_nodes(self, nodes: list[Node]) -> None:
        """All entities have their ids before any component is read, since components refer to them."""
        decoded = self._decoded
        entities = dict(zip(nodes, self._world.reserve(len(nodes)), strict=True))
        self._entities.update(entities.items())
        with collector_paused():
            for node, entity in entities.items():
                decoded.components[entity], self._instance = {}, node.instance
                try:
                    decoded.components[entity] = validate(self._components(node))
                    if node.state is not None:
                        self._read_state(node, entity)
                except CubeletError as error:
                    self._report.error(node.place, str(error))
        decoded.names = {entity: node.name for node, entity in entities.items() if node.name}
        try:
            for node, entity in entities.items():
                if node.parent:
                    limits.HIERARCHY_DEPTH.check(node.depth(), describe(entity, decoded.names))
                    decoded.parents[entity] = entities[node.parent]
        except LimitError as error:
            self._report.error(node.place, str(error))

    def _read_materials(self, given: list[Any]) -> None:
        report, materials = self._report, self._decoded.materials
        for index, entry in enumerate(given):
            place = f"$.materials[{index}]"
            material, kept = self._decoder.decode(Material, entry, place)
            if material and "id" not in kept:
                report.error(place, 'a material needs an "id"')
            elif material and report.expect(kept["id"], str, f"{place}.id"):
                if materials.pop(kept["id"], None):
                    report.warn(place, f"material {kept['id']!r} is defined twice, and only the last counts")
                materials[kept["id"]] = material
                self._decoded.extras.materials[kept["id"]] = kept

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

    def _read_state(self, node: Node, entity: int) -> None:
        state, _ = self._decoder.decode(SavedState, node.state, f"{node.place}.{STATE_KEY}")
        if state is None:
            return
        saved_state.check(state)
        self._decoded.states[entity], components = state, self._decoded.components[entity]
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
        if type(reference) in (str, int, float) and reference != "" and not self._outline.lookup(reference):
            if reference in self._instance:
                return self._entities[self._instance[reference]]
            if (entity := self._outside(reference)) is not None:
                return entity
        return self._entities.get(self._outline.find(reference, place))

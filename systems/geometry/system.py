"""The system itself. New entities with equal components are worked out once, and share the result."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from weakref import WeakValueDictionary

import numpy as np
from msgspec.structs import astuple

from components.geometry import Geometry
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.model import Model, Part, Surface
from cubelet_core.errors import CubeletError, MissingAssetError
from cubelet_core.geometry.mesh import Mesh
from ecs.component import Component
from ecs.schedule import Batchable
from ecs.store import ByKind
from ecs.world import World
from systems.diagnostics import Notices
from systems.geometry.meshes import cube
from systems.geometry.source import Faults, Source

# Assigning these leaves the model as it is, and with it the pivot and any collider.
_APPEARANCE_FIELDS = frozenset(
    {"material_id", "base_material_id", "material", "materials", "enabled", "cast_shadows", "receive_shadows"}
)


class ResolveGeometry(Batchable):
    """An entity's geometry comes from the first of the `sources` that applies to it."""

    def __init__(self, world: World, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._inputs = dict.fromkeys(kind for source in sources for kind in source.inputs)
        self._changed = world.watch(*self._inputs)
        self._library, self._notices = world.ensure_resource(AssetLibrary), world.ensure_resource(Notices)
        self._shared: WeakValueDictionary[Hashable, Geometry] = WeakValueDictionary()

    def __call__(self, world: World, dt: float) -> None:
        if not self._changed:
            return
        faults, table = Faults(world), world.table
        for source in self._sources:
            source.prepare(faults)
        for entities in self._groups(world):
            components = table[entities[0]]
            geometry = self._geometry(world, entities[0], components, faults)
            if geometry is components.get(Geometry):
                continue
            if geometry:
                self._notices.pass_on(world, geometry.model)
                world.add_shared(entities, geometry)
            else:
                world.remove(entities[0], Geometry)
        self._changed.clear()
        self._library.release()
        faults.raise_if_any()

    def can_batch(self) -> bool:
        return not self._changed

    def _groups(self, world: World) -> Iterable[list[int]]:
        """The changed entities. Those that have no geometry yet are grouped by the values of their inputs."""
        groups: defaultdict[Hashable, list[int]] = defaultdict(list)
        inputs_of: dict[tuple[type, ...], tuple[type, ...]] = {}
        table = world.table
        for entity in self._changed.peek():
            if (components := table.get(entity)) is None:
                continue
            if Geometry in components:
                groups[entity].append(entity)
                continue
            if (inputs := inputs_of.get(kinds := tuple(components))) is None:
                inputs = inputs_of[kinds] = tuple(kind for kind in kinds if kind in self._inputs)
            try:
                groups[(inputs, *map(astuple, map(components.__getitem__, inputs)))].append(entity)
            except TypeError:
                groups[_nested_key(inputs, components) or entity].append(entity)
        return groups.values()

    def _geometry(self, world: World, entity: int, components: ByKind, faults: Faults) -> Geometry | None:
        source = next((source for source in self._sources if source.applies(components)), None)
        if source is None:
            return None
        geometry = components.get(Geometry)
        try:
            if geometry is None or source.is_deferred or not self._changed[entity] <= _APPEARANCE_FIELDS:
                geometry = source.geometry(entity, components)
        except MissingAssetError as error:
            geometry = Geometry(_placeholder())
            self._notices.missing_model(world, entity, error)
        except CubeletError as error:
            geometry = Geometry(_placeholder())
            faults.add(entity, error)
        if geometry is None:
            return None
        appearance = source.appearance(components, geometry.model)
        if geometry.model is _placeholder():
            appearance = appearance._replace(material_id=None)
        levels = source.levels(components)
        key = geometry.model, geometry.origin_mode, geometry.natural_collider, levels, appearance
        return self._shared.get(key) or self._shared.setdefault(key, Geometry(*key))


def _nested_key(inputs: tuple[type, ...], components: ByKind) -> Hashable:
    """For inputs that hold components, such as an inline material. None if they hold other mutable things."""

    def values(component: Component) -> tuple[object, ...]:
        return tuple([values(each) if isinstance(each, Component) else each for each in astuple(component)])

    try:
        hash(key := (inputs, *(values(components[kind]) for kind in inputs)))
    except TypeError:
        return None
    return key


@cache
def _placeholder() -> Model:
    """A see-through red unit box with solid edges."""
    corners = np.indices((2, 2, 2)).reshape(3, 8).T - 0.5
    edges = Mesh(
        corners, [(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit]
    )
    faces = Surface((1, 0, 0, 0.5), alpha_mode="blend", unlit=True)
    return Model.from_parts([Part(cube(), faces), Part(edges, Surface((1, 0, 0, 1)))])

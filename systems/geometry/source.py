"""What it takes to be a source of geometry."""

from abc import ABC, abstractmethod
from typing import ClassVar

from components.geometry import Appearance, Geometry, LodLevel
from components.material import given_fields
from components.meshes import LOD, GeometryAsset, Instanced, MeshRenderer
from cubelet_core.assets.model import Model
from cubelet_core.errors import CubeletError, SceneError
from ecs.store import ByKind
from ecs.world import World
from systems.diagnostics import place_of
from systems.geometry.lod import lod_levels


class Faults:
    """The errors of one pass. Each is told once, at the first entity that has it, after all are served."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._lines: dict[str, str] = {}

    def add(self, entity: int, error: CubeletError) -> None:
        self._lines.setdefault(str(error), f"{place_of(self._world, entity)}: {error}")

    def raise_if_any(self) -> None:
        if self._lines:
            raise SceneError(*self._lines.values())


class Source(ABC):
    """Turns some components into a model and its appearance. `components` are all of one entity's.

    Entities whose `inputs` are equal are taken to draw the same, and only the first is asked about.
    """

    inputs: ClassVar[tuple[type, ...]]
    is_deferred: ClassVar[bool] = False  # whether its `geometry` gives None

    def __init__(self, world: World) -> None:
        self.world = world

    def prepare(self, faults: Faults) -> None:  # noqa: B027 - most sources have nothing to prepare
        """Called at the start of each pass in which any source's inputs have changed."""

    @abstractmethod
    def applies(self, components: ByKind) -> bool: ...

    @abstractmethod
    def geometry(self, entity: int, components: ByKind) -> Geometry | None:
        """Without its appearance and levels. If this raises a `CubeletError`, a red box stands in.

        None leaves it to a later system.
        """

    def appearance(self, components: ByKind, model: Model) -> Appearance:
        return mesh_appearance(components, own_materials=False)

    def levels(self, components: ByKind) -> tuple[LodLevel, ...]:
        """An LOD can name lighter files for any mesh."""
        renderer, lod = components.get(MeshRenderer), components.get(LOD)
        return lod_levels(renderer, lod) if renderer and lod else ()


def mesh_appearance(components: ByKind, *, own_materials: bool) -> Appearance:
    """A mesh shows, and has shadows, only if its MeshRenderer, GeometryAsset and Instanced all say so."""
    renderer, asset, instanced = map(components.get, (MeshRenderer, GeometryAsset, Instanced))
    switches = [component for component in (renderer, asset, instanced) if component]
    material_id = (
        (asset and asset.material_id)
        or (instanced and instanced.base_material_id)
        or (renderer and renderer.material_id)
    )
    return Appearance(
        None if own_materials else material_id or "default",
        renderer.materials if renderer else (),
        given_fields(renderer and renderer.material),
        all(switch.enabled for switch in switches),
        all(switch.cast_shadows for switch in switches),
        all(switch.receive_shadows for switch in switches),
    )

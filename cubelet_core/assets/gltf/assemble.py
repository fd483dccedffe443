"""The shown scene of a glTF file, put together as a model."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Floats
from cubelet_core.assets.gltf.accessors import Accessors
from cubelet_core.assets.gltf.buffers import Buffers
from cubelet_core.assets.gltf.document import Document
from cubelet_core.assets.gltf.materials import DEFAULT_SURFACE, read_surfaces
from cubelet_core.assets.gltf.nodes import compose_poses, hidden_nodes, place_nodes, read_instances
from cubelet_core.assets.gltf.posing import Skins, morphed
from cubelet_core.assets.gltf.primitives import BYTES_PER_MESH, Geometry, PartOrigin, Primitives, box_around
from cubelet_core.assets.gltf.resources import Resources
from cubelet_core.assets.gltf.textures import Textures
from cubelet_core.assets.model import Model, Part
from cubelet_core.collector import collector_paused
from cubelet_core.files import Stamp, stamp_of
from cubelet_core.geometry.aabb import Aabb, transform_boxes
from cubelet_core.geometry.mesh import Mesh

if TYPE_CHECKING:
    from cubelet_core.assets.rig import Rig


class _Shape(NamedTuple):
    """What decides a node's vertices. Nodes that agree on it share them."""

    mesh: int
    weights: tuple[float, ...]
    skinned_node: int | None
    hidden: bool  # Three.js counts a hidden node in its box, so it is measured but not drawn


class _Drawing(NamedTuple):
    mesh: Mesh
    model_from_mesh: Floats
    origin: PartOrigin


@dataclass(frozen=True, eq=False)
class GltfSource:
    """Where a model came from, for reading its rig."""

    path: Path
    asset_root: Path | None
    stamp: Stamp
    parts: tuple[Part, ...]
    origins: tuple[PartOrigin, ...]

    @cached_property
    def rig(self) -> "Rig":
        if stamp_of(self.path) != self.stamp:  # the parts are no longer the file's
            fresh = read_model(self.path, self.asset_root).rig
            assert fresh is not None
            return fresh
        from cubelet_core.assets.gltf.rigging import read_rig

        with np.errstate(all="ignore"), collector_paused():
            return read_rig(self.path, self.asset_root, self.parts, self.origins)


def read_model(path: Path, asset_root: Path | None) -> Model:
    with collector_paused():
        stamp, document = stamp_of(path), Document(path)
    resources = Resources(document, asset_root)
    buffers = Buffers(document, resources)
    with np.errstate(all="ignore"):  # non-finite numbers pass through, into the bounds
        scene = _Scene(document, buffers)
        bounds = scene.bounds()
    materials = sorted({each.origin.material for each in scene.drawings if each.origin.material is not None})
    surfaces = read_surfaces(document, Textures(document, resources, buffers), materials)
    parts = tuple(
        Part(mesh, DEFAULT_SURFACE if origin.material is None else surfaces[origin.material], matrices)
        for mesh, matrices, origin in scene.drawings
    )
    source = GltfSource(path, asset_root, stamp, parts, tuple(each.origin for each in scene.drawings))
    return Model(parts, bounds, tuple(document.warnings), frozenset(document.faults), source)


class _Scene:
    """The geometry of the shown scene: each mesh once, with every place where it is drawn."""

    def __init__(self, document: Document, buffers: Buffers) -> None:
        self._document = document
        self._accessors = Accessors(document, buffers)
        self._primitives = Primitives(document, buffers, self._accessors)
        shown, self._model_from_node = place_nodes(document)
        self._skins = Skins(document, self._accessors, self._model_from_node)
        self._element_count = 0
        self._boxes: list[tuple[Floats, Floats]] = []  # (K, 4, 4) model_from_box, and the (2, 3) box
        self.drawings: list[_Drawing] = []

        shapes: defaultdict[_Shape, list[int]] = defaultdict(list)
        hidden = hidden_nodes(document, shown)
        for index in sorted(shown):
            node = document.gltf.nodes[index]
            if node.mesh is not None:
                document.item("meshes", node.mesh, f"nodes[{index}].mesh")
                skinned_node = None if node.skin is None else index
                shapes[_Shape(node.mesh, tuple(node.weights), skinned_node, index in hidden)].append(index)
        for shape, nodes in shapes.items():
            self._add_shape(shape, nodes)

    def bounds(self) -> Aabb | None:
        if not self._boxes:
            return None
        matrices, boxes = zip(*self._boxes, strict=True)
        lows, highs = np.repeat(boxes, [len(each) for each in matrices], axis=0).transpose(1, 0, 2)
        return Aabb.around(transform_boxes(np.concatenate(matrices), lows, highs))

    def _add_shape(self, shape: _Shape, nodes: list[int]) -> None:
        document = self._document
        mesh = document.gltf.meshes[shape.mesh]
        plain, instanced = self._split_instanced(nodes)
        model_from_plain = self._model_from_node[plain]
        everywhere = np.concatenate([model_from_plain, *(world @ each for world, each in instanced)])
        everywhere.flags.writeable = False
        for number, primitive in enumerate(mesh.primitives if len(everywhere) else ()):
            place = f"meshes[{shape.mesh}].primitives[{number}]"
            document.budget.spend(BYTES_PER_MESH * (1 + len(instanced)) + everywhere.nbytes, place)
            geometry = self._primitives.read(primitive, place)
            if geometry is None:
                continue
            weights, origin = shape.weights or mesh.weights, PartOrigin(nodes, number, primitive.material)
            if shape.skinned_node is not None and geometry.columns.keys() >= {"JOINTS_0", "WEIGHTS_0"}:
                # A skin's box counts every vertex, so the unused ones go last.
                document.budget.spend(geometry.vertex_count * geometry.vertex_bytes, place)
                posed, model_from_mesh = self._skins.pose(morphed(geometry, weights), nodes[0], place)
                self._boxes.append((model_from_mesh[None], posed.box))
                if not shape.hidden:
                    self._draw(posed.trimmed(), origin, model_from_mesh[None], place)
                continue
            self._boxes.append((model_from_plain, geometry.box))
            for world, each in instanced:  # Three.js boxes the instances in their node's space first
                corners = np.concatenate(transform_boxes(each, *geometry.box))
                self._boxes.append((world[None], box_around(corners)))
            if shape.hidden:
                continue
            used = min(geometry.vertex_count, geometry.indices.size)
            document.budget.spend(used * geometry.vertex_bytes, place)
            self._draw(morphed(geometry.trimmed(), weights), origin, everywhere, place)

    def _split_instanced(self, nodes: list[int]) -> tuple[list[int], list[tuple[Floats, Floats]]]:
        """The nodes that are drawn once, and model_from_node with node_from_instance for the others."""
        plain, instanced = [], []
        for index in nodes:
            node = self._document.gltf.nodes[index]
            instances = read_instances(self._document, self._accessors, node, f"nodes[{index}]")
            if instances is None:
                plain.append(index)
            elif len(instances):
                instanced.append((self._model_from_node[index], compose_poses(instances)))
        return plain, instanced

    def _draw(self, geometry: Geometry, origin: PartOrigin, model_from_mesh: Floats, place: str) -> None:
        self._element_count += len(geometry.indices) * len(model_from_mesh)
        limits.TRIANGLES.check(self._element_count, self._document.describe(place))
        if origin.material is not None:
            self._document.item("materials", origin.material, f"{place}.material")
        if len(geometry.indices):
            self.drawings.append(_Drawing(geometry.mesh(), model_from_mesh, origin))

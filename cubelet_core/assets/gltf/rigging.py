"""A glTF file's rig. It shares the surfaces and the rigid meshes of the model that was read from the file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Floats
from cubelet_core.assets.gltf import nodes
from cubelet_core.assets.gltf.accessors import Accessors
from cubelet_core.assets.gltf.buffers import Buffers
from cubelet_core.assets.gltf.clips import read_clips
from cubelet_core.assets.gltf.document import Document
from cubelet_core.assets.gltf.materials import DEFAULT_SURFACE, read_surfaces
from cubelet_core.assets.gltf.posing import influences, morphed, read_skin
from cubelet_core.assets.gltf.primitives import BYTES_PER_MESH, Geometry, PartOrigin, Primitives
from cubelet_core.assets.gltf.punctual import read_cameras, read_lights
from cubelet_core.assets.gltf.resources import Resources
from cubelet_core.assets.gltf.textures import Textures
from cubelet_core.assets.model import Part, Surface
from cubelet_core.assets.rig import Rig, RigPart
from cubelet_core.geometry.deformable import DeformableMesh
from cubelet_core.geometry.mesh import Mesh

_AT_REST = (0, 0, 0, 0, 0, 0, 1, 1, 1, 1)


def read_rig(
    path: Path, asset_root: Path | None, parts: tuple[Part, ...], origins: tuple[PartOrigin, ...]
) -> Rig:
    document = Document(path, rigged=True)
    return _Reader(document, Resources(document, asset_root), parts, origins).rig()


class _Reader:
    def __init__(
        self,
        document: Document,
        resources: Resources,
        parts: tuple[Part, ...],
        origins: tuple[PartOrigin, ...],
    ) -> None:
        self._document, self._still_parts, self._origins = document, parts, origins
        buffers = Buffers(document, resources)
        self._accessors, self._textures = Accessors(document, buffers), Textures(document, resources, buffers)
        self._primitives = Primitives(document, buffers, self._accessors)
        self._order, self._model_from_node = nodes.place_nodes(document)
        self._indices = {(node, at.primitive): index for index, at in enumerate(origins) for node in at.nodes}
        self._surfaces = {None: DEFAULT_SURFACE} | {
            at.material: part.surface for at, part in zip(origins, parts, strict=True)
        }
        self._meshes: dict[tuple[object, ...], Mesh | None] = {}
        self._skins: dict[int, int] = {}  # the first joint of each
        self._joint_nodes: list[int] = []
        self._inverse_binds: list[Floats] = [np.zeros((0, 4, 4))]
        self._weights: list[float] = []
        self._weight_names: list[str] = []
        self._weight_spans: dict[int, tuple[int, int]] = {}

    def rig(self) -> Rig:
        document, gltf, shown = self._document, self._document.gltf, list(self._order)
        already_told = set(document.warnings)
        parents, rest = [-1] * len(gltf.nodes), [np.tile(np.array(_AT_REST, float), (len(gltf.nodes), 1))]
        if shown:
            rest[0][shown] = nodes.local_poses(document, shown)[0]
        parts: list[RigPart] = []
        for index in sorted(shown):
            node = gltf.nodes[index]
            for child in node.children:
                parents[child] = index
            own = self._parts(index) if node.mesh is not None else []
            instances = (
                nodes.read_instances(document, self._accessors, node, f"nodes[{index}]") if own else None
            )
            if instances is None or own[0].first_joint >= 0:
                parts += own
            else:
                document.budget.spend(len(instances) * len(own) * 1024, f"nodes[{index}]")
                copies = range(len(parents), len(parents) + len(instances))
                parts += [replace(part, node=copy) for copy in copies for part in own]
                parents += [index] * len(copies)
                self._order += copies
                rest.append(instances)
        limits.DRAWN_MESHES.check(len(parts), document.describe("nodes"))
        visible = np.ones(len(parents), np.bool_)
        visible[shown] = [nodes.is_visible(document, index) for index in shown]
        return Rig(
            tuple(node.name or "" for node in gltf.nodes),
            np.array(parents, np.int32),
            np.array(self._order, np.int32),
            np.concatenate(rest),
            visible,
            nodes.origin_of(document),
            tuple(parts),
            np.array(self._joint_nodes, np.int32),
            np.ascontiguousarray(np.concatenate(self._inverse_binds)[:, :3]),
            np.array(self._weights, np.float64),
            tuple(self._weight_names),
            self._weight_spans,
            read_clips(document, self._accessors),
            read_cameras(document, shown),
            read_lights(document, shown),
            tuple(map(self._part_names, self._origins)),
            tuple(warning for warning in document.warnings if warning not in already_told),
        )

    def _part_names(self, origin: PartOrigin) -> tuple[str, str]:
        gltf = self._document.gltf
        node = gltf.nodes[origin.nodes[0]]
        material = "" if origin.material is None else gltf.materials[origin.material].name
        return gltf.meshes[node.mesh].name or node.name or "", material or ""

    def _parts(self, index: int) -> list[RigPart]:
        document, parts = self._document, []
        node = document.gltf.nodes[index]
        mesh = document.item("meshes", node.mesh, f"nodes[{index}].mesh")
        first_weight = self._add_weights(index, node, mesh)
        for number, primitive in enumerate(mesh.primitives):
            place, attributes = f"meshes[{node.mesh}].primitives[{number}]", primitive.attributes
            document.budget.spend(0, place)
            skinned = node.skin is not None and None not in (attributes.JOINTS_0, attributes.WEIGHTS_0)
            still = self._indices.get((index, number), -1)
            # A skinned mesh ignores its node's matrix, but for a mirror, which turns its faces over.
            flipped = skinned and np.linalg.det(self._model_from_node[index]) < 0
            key = (place, node.skin if skinned else None, flipped, tuple(node.weights))
            if still >= 0 and not (skinned or primitive.targets):
                self._meshes[key] = self._still_parts[still].mesh
            elif key not in self._meshes:
                self._meshes[key] = self._mesh(node, primitive, skinned, flipped, place)
            if found := self._meshes[key]:
                joint = self._first_joint(node.skin) if skinned else -1
                surface = self._surface(primitive.material, place)
                parts.append(RigPart(index, found, surface, still, joint, first_weight))
        return parts

    def _add_weights(self, index: int, node: Any, mesh: Any) -> int:
        count = max((len(primitive.targets) for primitive in mesh.primitives), default=0)
        if not count:
            return -1
        self._document.budget.spend(64 * count, f"nodes[{index}]")
        self._weight_spans[index] = len(self._weights), count
        names = [*(mesh.extras or {}).get("targetNames", ())[:count], *[None] * count]
        self._weight_names += [
            name if isinstance(name, str) else str(at) for at, name in enumerate(names[:count])
        ]
        self._weights += [*(node.weights or mesh.weights)[:count], *[0.0] * count][:count]
        return self._weight_spans[index][0]

    def _first_joint(self, skin: int) -> int:
        if skin not in self._skins:
            joints, inverse_binds = read_skin(self._document, self._accessors, skin, "nodes")
            self._document.budget.spend(inverse_binds.nbytes, f"skins[{skin}]")
            self._skins[skin] = len(self._joint_nodes)
            self._joint_nodes += joints
            self._inverse_binds.append(inverse_binds)
        return self._skins[skin]

    def _surface(self, material: int | None, place: str) -> Surface:
        """The model lacks those that only hidden nodes use."""
        if material is not None and material not in self._surfaces:
            self._document.item("materials", material, f"{place}.material")
            self._surfaces[material] = read_surfaces(self._document, self._textures, [material])[material]
        return self._surfaces[material]

    def _mesh(self, node: Any, primitive: Any, skinned: bool, flipped: bool, place: str) -> Mesh | None:
        document, geometry = self._document, self._primitives.read(primitive, place)
        if geometry is None or not len(geometry.indices):
            return None
        geometry = geometry.trimmed()
        count, targets = geometry.vertex_count, geometry.targets
        document.budget.spend(BYTES_PER_MESH + count * (geometry.vertex_bytes + 48 * len(targets)), place)
        if flipped:
            geometry = replace(geometry, indices=geometry.indices[:, ::-1])
        base = _with_looks_baked(geometry, node.weights or document.gltf.meshes[node.mesh].weights).mesh()
        if not (skinned or targets):
            return base
        joint_count = len(document.item("skins", node.skin, "nodes").joints) if skinned else 0
        joints, weights = (
            influences(document, geometry, joint_count, place) if skinned else np.zeros((2, count, 0))
        )
        moves = np.zeros((2, len(targets), count, 3), np.float32)
        for number, target in enumerate(targets):
            moves[0, number], moves[1, number] = target.get("POSITION", 0), target.get("NORMAL", 0)
        return DeformableMesh(base, joints, weights, joint_count, moves[0], moves[1])


def _with_looks_baked(geometry: Geometry, weights: list[float]) -> Geometry:
    """Only positions and normals are morphed in motion. Colours and uvs keep their default weights."""
    looks = [
        {k: v for k, v in target.items() if k not in ("POSITION", "NORMAL")} for target in geometry.targets
    ]
    return morphed(replace(geometry, targets=looks), weights)

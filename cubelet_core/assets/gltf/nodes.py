"""Where the nodes of the shown scene are, by Three.js's arithmetic."""

import sys
from typing import Annotated, Any

import msgspec
import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Floats
from cubelet_core.assets.gltf.accessors import Accessors
from cubelet_core.assets.gltf.document import Document
from cubelet_core.geometry.rotations import IDENTITY, decompose, matrix_from_quat

MATRIX_BYTES = 128

_RESTING = {"translation": (0.0, 0.0, 0.0), "rotation": IDENTITY, "scale": (1.0, 1.0, 1.0)}
_IDENTITY_MATRIX = np.eye(4).ravel().tolist()


class _Instancing(msgspec.Struct):
    attributes: dict[str, int] = {}


class _Visibility(msgspec.Struct):
    visible: bool = True


_Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class _RelativeToCenter(msgspec.Struct):
    center: tuple[_Finite, _Finite, _Finite]


def place_nodes(document: Document) -> tuple[list[int], Floats]:
    """The default scene's nodes, parents first, and (N, 4, 4) model_from_node; the identity for others."""
    gltf = document.gltf
    limits.ENTITIES.check(len(gltf.nodes), document.describe("nodes"))
    model_from_node = np.tile(np.eye(4), (len(gltf.nodes), 1, 1))
    if not gltf.scenes:
        document.warn("scenes", "there is none, so nothing is shown")
        return [], model_from_node
    scene = gltf.scene or 0
    level = [(index, -1) for index in document.item("scenes", scene, "scene").nodes]
    shown: dict[int, None] = {}
    depth = 0
    while level:
        depth += 1
        limits.HIERARCHY_DEPTH.check(depth, document.describe("nodes"))
        for index, parent in level:
            place = f"scenes[{scene}].nodes" if parent < 0 else f"nodes[{parent}].children"
            document.item("nodes", index, place)
            if index in shown:
                raise document.error(place, f"nodes[{index}] has two parents, or is its own ancestor")
            shown[index] = None
        indices, parents = (list(column) for column in zip(*level, strict=True))
        parent_from_node = local_poses(document, indices)[1]
        model_from_node[indices] = (
            model_from_node[parents] @ parent_from_node if depth > 1 else parent_from_node
        )
        level = [(child, index) for index in indices for child in gltf.nodes[index].children]
    model_from_node[:, :3, 3] += origin_of(document)
    return list(shown), model_from_node


def origin_of(document: Document) -> tuple[float, float, float]:
    relative = document.optional_extension(document.gltf, "CESIUM_RTC", _RelativeToCenter, "")
    return relative.center if relative else (0.0, 0.0, 0.0)


def is_visible(document: Document, index: int) -> bool:
    """A node's own flag."""
    node = document.gltf.nodes[index]
    own = document.optional_extension(node, "KHR_node_visibility", _Visibility, f"nodes[{index}]")
    return own is None or own.visible


def hidden_nodes(document: Document, scene_nodes: list[int]) -> set[int]:
    """Those of `scene_nodes` that are not visible, or have an ancestor that is not."""
    nodes = document.gltf.nodes
    unvisited = [index for index in scene_nodes if not is_visible(document, index)]
    hidden = set()
    while unvisited:
        if (index := unvisited.pop()) not in hidden:
            hidden.add(index)
            unvisited += nodes[index].children
    return hidden


def read_instances(document: Document, accessors: Accessors, node: Any, place: str) -> Floats | None:
    """The (K, 10) translations, quaternions and scales of a GPU-instanced node's instances."""
    instancing = document.extension(node, "EXT_mesh_gpu_instancing", _Instancing, place)
    if instancing is None:
        return None
    if "_COLOR_0" in instancing.attributes:
        document.warn_once(place, "the colours of instances (_COLOR_0) are left out")
    columns = {
        name: accessors.read(instancing.attributes[name.upper()], (len(resting),), place)
        for name, resting in _RESTING.items()
        if name.upper() in instancing.attributes
    }
    counts = {len(rows) for rows in columns.values()}
    if len(counts) > 1:
        raise document.error(place, "its instances' translations, rotations and scales differ in number")
    if not counts:
        return None
    count = counts.pop()
    document.budget.spend(count * MATRIX_BYTES, place)
    filled = [columns.get(name, np.tile(resting, (count, 1))) for name, resting in _RESTING.items()]
    return np.concatenate(filled, axis=1, dtype=np.float64)


def local_poses(document: Document, indices: list[int]) -> tuple[Floats, Floats]:
    """These nodes' (N, 10) translations, quaternions and scales, and their (N, 4, 4) parent_from_node."""

    def gather(field: str, default: Any, chosen: list[int]) -> Floats:
        nodes = document.gltf.nodes
        return np.array(
            [document.numbers(getattr(nodes[i], field), default, f"nodes[{i}].{field}") for i in chosen]
        )

    columns = [gather(field, resting, indices) for field, resting in _RESTING.items()]
    matrices = compose_poses(poses := np.concatenate(columns, axis=1, dtype=np.float64))
    rows = [row for row, index in enumerate(indices) if document.gltf.nodes[index].matrix]
    if rows:
        column_major = gather("matrix", _IDENTITY_MATRIX, [indices[row] for row in rows])
        poses[rows], matrices[rows] = _recompose(column_major.reshape(-1, 4, 4).transpose(0, 2, 1))
    return poses, matrices


def compose_poses(poses: Floats) -> Floats:
    """T·R·S. Three.js does not normalise a quaternion, which scales R - I by its squared length."""
    translations, quats, scales = poses[:, :3], poses[:, 3:7], poses[:, 7:]
    turns = np.eye(3) + (matrix_from_quat(quats) - np.eye(3)) * (quats * quats).sum(axis=1)[:, None, None]
    matrices = np.tile(np.eye(4), (len(quats), 1, 1))
    matrices[:, :3, :3] = turns * scales[:, None, :]
    matrices[:, :3, 3] = translations
    return matrices


def _recompose(matrices: Floats) -> tuple[Floats, Floats]:
    """Split into T, R and S and put together again, as Three.js does. Only a shear comes out changed."""
    linear = matrices[:, :3, :3]
    scales = np.linalg.norm(linear, axis=1)
    scales[np.linalg.det(linear) < 0, 0] *= -1
    (a, b, c), (d, e, f), (g, h, i) = (linear / scales[:, None, :]).transpose(1, 2, 0)
    # Row k is the quaternion times four times its own part k. With a shear the rows disagree, so which
    # one is taken matters.
    table = np.array(
        [
            [1 + a - e - i, b + d, c + g, h - f],
            [b + d, 1 - a + e - i, f + h, c - g],
            [c + g, f + h, 1 - a - e + i, d - b],
            [h - f, c - g, d - b, 1 + a + e + i],
        ]
    )
    k, each = np.select([a + e + i > 0, (a > e) & (a > i), e > i], [3, 0, 1], 2), np.arange(len(matrices))
    quats = table[k, :, each] / (2 * np.sqrt(table[k, k, each]))[:, None]
    rebuilt = compose_poses(poses := np.concatenate([matrices[:, :3, 3], quats, scales], axis=1))
    flat = (scales == 0).any(axis=1)  # no rotation can be found for these
    if flat.any():
        rebuilt[flat, :3, :3], poses[flat] = linear[flat], np.concatenate(decompose(matrices[flat]), axis=1)
    return poses, rebuilt

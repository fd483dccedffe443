"""Morph targets and skins: reading them, and baking their rest pose into the vertices."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cubelet_core.arrays import Floats, Ints
from cubelet_core.assets.gltf.accessors import Accessors
from cubelet_core.assets.gltf.document import Document
from cubelet_core.assets.gltf.nodes import MATRIX_BYTES
from cubelet_core.assets.gltf.primitives import Geometry, box_around


def morphed(geometry: Geometry, weights: Sequence[float]) -> Geometry:
    """`geometry` with each target added by its weight. A missing weight is 0."""
    columns = dict(geometry.columns)
    for target, weight in zip(geometry.targets, weights, strict=False):
        for name in target.keys() & columns.keys() if weight else ():
            columns[name] = columns[name].astype(np.float64)
            width = min(columns[name].shape[1], target[name].shape[1])  # colours come with or without alpha
            columns[name][:, :width] += float(weight) * target[name][:, :width]
    return replace(geometry, columns=columns, targets=[])


class Skins:
    def __init__(self, document: Document, accessors: Accessors, model_from_node: Floats) -> None:
        self._document = document
        self._accessors = accessors
        self._model_from_node = model_from_node
        self._joints: dict[int, Floats] = {}

    def pose(self, geometry: Geometry, node: int, place: str) -> tuple[Geometry, Floats]:
        """`geometry` as the joints of `node`'s skin hold it, with its model_from_mesh.

        The joints alone say where the vertices are. They are given in the node's space all the same,
        because Three.js takes their box there, and a mirrored node turns their faces over.
        """
        model_from_bind = self._joint_matrices(self._document.gltf.nodes[node].skin, f"nodes[{node}].skin")
        columns = dict(geometry.columns)
        joints, weights = influences(self._document, geometry, len(model_from_bind), place)
        model_from_mesh = self._model_from_node[node]
        if not 0 < abs(np.linalg.det(model_from_mesh)) < np.inf:
            model_from_mesh = np.eye(4)
        mesh_from_bind = (np.linalg.inv(model_from_mesh) @ model_from_bind)[:, :3]
        blended = _blended(mesh_from_bind, joints, weights)
        for name in columns.keys() & {"POSITION", "NORMAL"}:
            columns[name] = np.einsum("vij,vj->vi", blended[..., :3], columns[name])
        if (tangents := columns.get("TANGENT")) is not None:
            turned = np.einsum("vij,vj->vi", blended[..., :3], tangents[:, :3])
            columns["TANGENT"] = np.column_stack([turned, tangents[:, 3]])
        measured = columns["POSITION"] = columns["POSITION"] + blended[..., 3]
        if joints.shape[1] > 4:  # Three.js's box goes by the first four
            blended = _blended(mesh_from_bind, joints[:, :4], _summing_to_one(weights[:, :4]))
            measured = (
                np.einsum("vij,vj->vi", blended[..., :3], geometry.columns["POSITION"]) + blended[..., 3]
            )
        return replace(geometry, columns=columns, box=box_around(measured)), model_from_mesh

    def _joint_matrices(self, index: int, referrer: str) -> Floats:
        """(J, 4, 4) model_from_bind."""
        if index not in self._joints:
            nodes, inverse_binds = read_skin(self._document, self._accessors, index, referrer)
            self._joints[index] = self._model_from_node[nodes] @ inverse_binds
        return self._joints[index]


def read_skin(
    document: Document, accessors: Accessors, index: int, referrer: str
) -> tuple[list[int], Floats]:
    """The joints' nodes, and their (J, 4, 4) inverse bind matrices."""
    skin, place = document.item("skins", index, referrer), f"skins[{index}]"
    for joint in skin.joints:
        document.item("nodes", joint, f"{place}.joints")
    count = len(skin.joints)
    if skin.inverseBindMatrices is None:
        return skin.joints, np.tile(np.eye(4), (count, 1, 1))
    rows = accessors.read(skin.inverseBindMatrices, (16,), f"{place}.inverseBindMatrices")
    if len(rows) < count:
        raise document.error(place, f"{len(rows)} inverse bind matrices for {count} joints")
    return skin.joints, rows[:count].reshape(-1, 4, 4).transpose(0, 2, 1).astype(np.float64)


def influences(document: Document, geometry: Geometry, joint_count: int, place: str) -> tuple[Ints, Floats]:
    """(V, K) joints that are in range, and their weights."""
    sets = range(sum(name.startswith("WEIGHTS_") for name in geometry.columns))
    joints, weights = (
        np.concatenate([geometry.columns[f"{kind}_{number}"] for number in sets], axis=1, dtype=np.float64)
        for kind in ("JOINTS", "WEIGHTS")
    )
    document.budget.spend((joint_count + len(joints) * len(sets)) * MATRIX_BYTES, place)
    outside = ~((joints >= 0) & (joints < joint_count))
    if (outside & (weights != 0))[:, 4:].any():
        document.warn_once(place, "a joint after a vertex's first four is outside its skin, and is left out")
        weights[:, 4:][outside[:, 4:]] = 0
    weights = _summing_to_one(weights)
    if (outside & (weights != 0)).any():
        raise document.error(place, f"JOINTS_0 names a joint outside the {joint_count} of its skin")
    return np.where(weights != 0, joints, 0).astype(np.int64), weights  # unused places hold anything


def _summing_to_one(weights: Floats) -> Floats:
    """A vertex without any weight follows its first joint."""
    totals = np.abs(weights).sum(axis=1, keepdims=True)
    return np.where(totals > 0, weights / totals, np.eye(1, weights.shape[1]))


def _blended(matrices: Floats, joints: Ints, weights: Floats) -> Floats:
    blended = np.zeros((len(joints), 3, 4))
    for joint, weight in zip(joints.T, weights.T, strict=True):
        blended += matrices[joint] * weight[:, None, None]
    return blended

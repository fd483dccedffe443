"""Morph targets and skins, baked into the vertices."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cubelet_core.arrays import Floats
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
        joints, weights = columns["JOINTS_0"], columns["WEIGHTS_0"].astype(np.float64)
        self._document.budget.spend((len(model_from_bind) + len(joints)) * MATRIX_BYTES, place)
        totals = np.abs(weights).sum(axis=1, keepdims=True)
        weights = np.where(totals > 0, weights / totals, (1, 0, 0, 0))
        joints = np.where(weights != 0, joints, 0)  # writers leave anything in the unused places
        if not ((joints >= 0) & (joints < len(model_from_bind))).all():
            cause = f"JOINTS_0 names a joint outside the {len(model_from_bind)} of its skin"
            raise self._document.error(place, cause)

        model_from_mesh = self._model_from_node[node]
        if not 0 < abs(np.linalg.det(model_from_mesh)) < np.inf:
            model_from_mesh = np.eye(4)
        mesh_from_bind = (np.linalg.inv(model_from_mesh) @ model_from_bind)[:, :3]
        blended = np.zeros((len(joints), 3, 4))
        for joint, weight in zip(joints.astype(np.intp).T, weights.T, strict=True):
            blended += mesh_from_bind[joint] * weight[:, None, None]
        for name in columns.keys() & {"POSITION", "NORMAL"}:
            columns[name] = np.einsum("vij,vj->vi", blended[..., :3], columns[name])
        columns["POSITION"] += blended[..., 3]
        return replace(geometry, columns=columns, box=box_around(columns["POSITION"])), model_from_mesh

    def _joint_matrices(self, index: int, referrer: str) -> Floats:
        """(J, 4, 4) model_from_bind."""
        if index not in self._joints:
            document, place = self._document, f"skins[{index}]"
            skin = document.item("skins", index, referrer)
            for joint in skin.joints:
                document.item("nodes", joint, f"{place}.joints")
            matrices = self._model_from_node[skin.joints]
            if skin.inverseBindMatrices is not None:
                rows = self._accessors.read(skin.inverseBindMatrices, (16,), f"{place}.inverseBindMatrices")
                if len(rows) < len(matrices):
                    raise document.error(
                        place, f"{len(rows)} inverse bind matrices for {len(matrices)} joints"
                    )
                matrices = matrices @ rows[: len(matrices)].reshape(-1, 4, 4).transpose(0, 2, 1)
            self._joints[index] = matrices
        return self._joints[index]

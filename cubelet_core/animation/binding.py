"""Fits a clip to a rig, which may be another file's, and finds how far it can take the rig's vertices."""

from typing import NamedTuple

import numpy as np

from cubelet_core.animation._kernels import CompiledClip
from cubelet_core.animation.layout import PROPERTY_STARTS
from cubelet_core.arrays import Floats, Ints32
from cubelet_core.assets.rig import INTERPOLATIONS, ROTATION, SCALE, TRANSLATION, WEIGHTS, Clip, Rig
from cubelet_core.geometry.deformable import DeformableMesh

_CUBIC = INTERPOLATIONS.index("CUBICSPLINE")


class Extremes(NamedTuple):
    """The most that each node is moved and scaled by, and the largest morph weight. No blend goes beyond."""

    translations: Floats
    scales: Floats
    weight: float

    @classmethod
    def at_rest(cls, rig: Rig) -> "Extremes":
        # A quaternion that is longer than 1 stretches too.
        stretches = np.maximum(2 * (rig.rest[:, 3:7] ** 2).sum(axis=1) - 1, 1)
        scales = np.abs(rig.rest[:, 7:]).max(axis=1) * stretches
        return cls(np.linalg.norm(rig.rest[:, :3], axis=1), scales, np.abs(rig.rest_weights).max(initial=0))

    def with_tracks(self, tracks: Ints32, clip: Clip) -> "Extremes":
        translations, scales, weight = self.translations.copy(), self.scales.copy(), self.weight
        for node, path, interpolation, width, keys, times, start in tracks[tracks[:, 1] != ROTATION].tolist():
            count = 3 if interpolation == _CUBIC else 1
            values = np.abs(clip.data[start : start + keys * count * width], dtype=np.float64)
            most = values.reshape(keys, count, width).max(axis=0)
            if interpolation == _CUBIC:  # each tangent adds at most 4/27 of its length over a span
                span = np.diff(clip.data[times : times + keys]).max(initial=0)
                most = most[1:2] + (most[0] + most[2]) * span * 4 / 27
            if path == TRANSLATION:
                translations[node] = max(translations[node], np.linalg.norm(most))
            elif path == SCALE:
                scales[node] = max(scales[node], most.max())
            else:
                weight = max(weight, most.max())
        return Extremes(translations, scales, weight)

    def radius(self, rig: Rig) -> float:
        """Of a ball about the rig's origin that holds every vertex, however the nodes turn."""
        radii = np.zeros(len(rig.parents) + 1)  # about each node in its own space; the last is the rig's
        for part in rig.parts:
            if isinstance(part.mesh, DeformableMesh):
                joints, low, high = np.split(part.joint_boxes, [1, 4], axis=1)
                grown = self.weight * np.abs(part.morph_boxes).max(axis=1).sum(axis=0)
                centers, halves = (low + high) / 2, (high - low) / 2 + grown
                nodes = np.array([part.node])
                if part.first_joint >= 0:
                    skin = part.first_joint + joints[:, 0].astype(np.int64)
                    nodes, matrices = rig.joint_nodes[skin], rig.inverse_binds[skin]
                    centers = np.einsum("nij,nj->ni", matrices[..., :3], centers) + matrices[..., 3]
                    halves = np.einsum("nij,nj->ni", np.abs(matrices[..., :3]), halves)
                np.maximum.at(radii, nodes[: len(centers)], np.linalg.norm(np.abs(centers) + halves, axis=1))
            elif box := part.mesh.bounds:
                radii[part.node] = np.maximum(radii[part.node], np.linalg.norm(np.maximum(-box.min, box.max)))
        outside = np.delete(radii[:-1], rig.order).max(initial=0)  # joints that are in no scene stay put
        for level in reversed(rig.levels):
            np.maximum.at(
                radii, rig.parents[level], self.translations[level] + self.scales[level] * radii[level]
            )
        return float(np.maximum(radii[-1], outside))


def retarget(clip: Clip, source: Rig, rig: Rig) -> Ints32:
    """The tracks of a clip of `source` that `rig` can play, with its nodes. Other files' go by name."""
    tracks = clip.tracks.copy()
    if source is not rig:
        tracks[:, 0] = [rig.by_name.get(source.names[node], -1) for node in tracks[:, 0].tolist()]
    targets = np.array([rig.weight_spans.get(node, (0, 0))[1] for node in tracks[:, 0].tolist()], np.int32)
    return tracks.compress((tracks[:, 0] >= 0) & ((tracks[:, 1] != WEIGHTS) | (tracks[:, 3] <= targets)), 0)


def compile_clip(tracks: Ints32, clip: Clip, rig: Rig) -> CompiledClip:
    nodes, paths = tracks[:, 0], tracks[:, 1]
    targets = 10 * nodes + PROPERTY_STARTS[np.minimum(paths, SCALE)]
    for row in np.flatnonzero(paths == WEIGHTS):
        targets[row] = 10 * len(rig.parents) + rig.weight_spans[nodes[row]][0]
    table = np.column_stack([targets, nodes, paths == ROTATION, tracks[:, 2:]])
    return CompiledClip(np.ascontiguousarray(table, np.int32), clip.data)

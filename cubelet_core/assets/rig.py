"""What moves in a model: its nodes, skins, morph weights and clips. Nodes are numbered as in the file."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from cubelet_core.arrays import Bools, Floats, Floats32, Ints32
from cubelet_core.assets.model import Surface
from cubelet_core.geometry.deformable import DeformableMesh
from cubelet_core.geometry.mesh import Mesh

PATHS = ("translation", "rotation", "scale", "weights")
INTERPOLATIONS = ("STEP", "LINEAR", "CUBICSPLINE")
TRANSLATION, ROTATION, SCALE, WEIGHTS = range(4)


@dataclass(frozen=True, eq=False)
class Clip:
    """An animation of a model: its `name`, which may be empty, and its `duration` in seconds."""

    name: str
    duration: float
    # A row for each track: node, path, interpolation, width, key count, and where its times and its values
    # begin in `data`. The clips of a file share that.
    tracks: Ints32
    data: Floats32

    def __repr__(self) -> str:
        return f"Clip({self.name!r}, {self.duration:g} s)"


class NodeCamera(NamedTuple):
    """It looks along its node's -Z."""

    perspective: bool
    extent: float  # the vertical field of view in radians, or half the height in metres
    near: float
    far: float


class NodeLight(NamedTuple):
    """It shines along its node's -Z. Angles are half-angles, in radians."""

    kind: Literal["directional", "point", "spot"]
    color: tuple[float, float, float]
    intensity: float
    range: float
    inner_angle: float
    outer_angle: float


@dataclass(frozen=True, eq=False)
class RigPart:
    """One primitive of one node. A skinned one is in the model's space, wherever its node is."""

    node: int
    mesh: Mesh
    surface: Surface
    index: int  # in `Model.parts`, or -1 if the file hides it
    first_joint: int = -1  # of its skin, in `Rig.joint_nodes`
    first_weight: int = -1  # of its morph targets, in `Rig.rest_weights`

    @cached_property
    def used_vertices(self) -> Ints32:
        used = np.zeros(len(self.mesh.positions), np.bool_)
        used[self.mesh.indices] = True
        return np.flatnonzero(used & np.isfinite(self.mesh.positions).all(axis=1)).astype(np.int32)

    @cached_property
    def joint_boxes(self) -> Floats:
        """Rows of a joint and the two corners of the vertices that it moves. Without a skin, one row."""
        mesh = self.mesh
        assert isinstance(mesh, DeformableMesh)
        vertices, joints = self.used_vertices, np.zeros(len(self.used_vertices), np.int32)
        if mesh.joints.size:
            rows, columns = mesh.weights[vertices].nonzero()
            vertices, joints = vertices[rows], mesh.joints[vertices[rows], columns]
        order = joints.argsort(kind="stable")
        found, starts = np.unique(joints[order], return_index=True)
        points = mesh.positions[vertices[order]].astype(np.float64)
        return np.column_stack(
            [found, np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)]
        )

    @cached_property
    def morph_boxes(self) -> Floats:
        """(T, 2, 3): the least and the most that each target adds."""
        mesh = self.mesh
        assert isinstance(mesh, DeformableMesh)
        moves = mesh.morph_positions.astype(np.float64)
        return np.stack([moves.min(axis=1), moves.max(axis=1)], axis=1)


@dataclass(frozen=True, eq=False)
class Rig:
    """Immutable, and shared by every entity that shows the model.

    After the file's own nodes comes one for each GPU instance.
    """

    names: tuple[str, ...]  # of the file's nodes
    parents: Ints32  # -1 for a root
    order: Ints32  # the nodes of the shown scene, each after its parent
    rest: Floats  # (N, 10): translation, quaternion and scale
    visible: Bools  # each node's own flag
    origin: tuple[float, float, float]  # where the roots' space is in the model's
    parts: tuple[RigPart, ...]
    joint_nodes: Ints32  # of all skins, end to end
    inverse_binds: Floats  # (J, 3, 4)
    rest_weights: Floats  # of all nodes' morph targets, end to end
    weight_names: tuple[str, ...]
    weight_spans: dict[int, tuple[int, int]]  # by node: the first of them, and how many
    clips: tuple[Clip, ...]
    cameras: dict[int, NodeCamera]  # by node
    lights: dict[int, NodeLight]
    part_names: tuple[tuple[str, str], ...]  # for each of `Model.parts`: its mesh's and its material's
    warnings: tuple[str, ...]

    @cached_property
    def by_name(self) -> dict[str, int]:
        """The first node of the shown scene that has each name."""
        shown = sorted(self.order[self.order < len(self.names)].tolist(), reverse=True)
        return {self.names[node]: node for node in shown if self.names[node]}

    def find(self, node: str | int) -> int | None:
        """A node of the shown scene, by name or by its index in the file."""
        if isinstance(node, str):
            return self.by_name.get(node)
        return node if 0 <= node < len(self.names) and node in self.order else None

    def subtree(self, node: int) -> Bools:
        """Marks a node and all below it."""
        inside = np.zeros(len(self.parents) + 1, np.bool_)  # the last stands for a root's parent
        inside[node] = True
        for level in self.levels:
            inside[level] |= inside[self.parents[level]]
        return inside[:-1]

    @cached_property
    def levels(self) -> list[Ints32]:
        """The shown nodes, by their depth."""
        depths, parents = {-1: -1}, self.parents.tolist()
        for node in self.order.tolist():
            depths[node] = depths[parents[node]] + 1
        found = np.array(list(depths.values())[1:], np.int64)
        return [self.order[found == depth] for depth in range(found.max(initial=-1) + 1)]

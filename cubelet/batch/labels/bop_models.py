"""Objects as BOP has them: a rigid mesh in millimetres, around the centre of its box, and a pose."""

from collections.abc import Hashable
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from components.geometry import Geometry, Pivot, Posed
from components.transform import Transform
from cubelet.batch.labels.layout import MESHES, write_json
from cubelet_core.arrays import Floats
from cubelet_core.assets.model import Model
from cubelet_core.assets.ply_writer import encode_ply
from cubelet_core.files import write_file
from cubelet_core.geometry.diameter import diameter
from ecs.warnings import Warnings
from ecs.world import World

MILLIMETRES = 1000  # in a metre


class Placed(NamedTuple):
    mesh: str  # a digest of its content, which names its files
    world_from_model: Floats


class _Mesh(NamedTuple):
    digest: str
    center: Floats  # of its box, in metres from the object's origin


class RigidModels:
    """Writes each distinct mesh once, to a folder that all workers share."""

    def __init__(self, world: World, folder: Path) -> None:
        self._world, self._folder = world, folder / MESHES
        self._meshes: dict[Hashable, _Mesh | None] = {}
        self._first: dict[int, tuple[_Mesh | None, Floats]] = {}

    def placed(self, entity: int, members: list[int]) -> Placed | None:
        """The object that these drawn entities make up, in the shape that it first had.

        None if it has no triangles.
        """
        world = self._world
        transform = world.try_get(entity, Transform)
        world_from_object = _rigid_part(transform.world_from_local) if transform else np.eye(4)
        object_from_world = np.linalg.inv(world_from_object)
        exact = [object_from_world @ _world_from_geometry(world, member) for member in members]
        # Rounded, so that copies which stand differently share a mesh.
        layout: Floats = np.array(exact, np.float64).round(9) + 0.0
        if entity not in self._first:
            models = tuple(world.get(member, Geometry).model for member in members)
            if (key := (models, layout.tobytes())) not in self._meshes:
                self._meshes[key] = self._store(models, layout)
            self._first[entity] = self._meshes[key], layout
        mesh, first_layout = self._first[entity]
        if mesh is None:
            self._warn(entity, "has no triangles, so BOP leaves it out")
            return None
        is_rigid = layout.shape == first_layout.shape and np.allclose(layout, first_layout, atol=1e-6)
        if not is_rigid or any(world.has(member, Posed) for member in members):
            self._warn(entity, "is not rigid, so its model in BOP does not fit its masks")
        world_from_object[:3, 3] += world_from_object[:3, :3] @ mesh.center
        return Placed(mesh.digest, world_from_object)

    def _store(self, models: tuple[Model, ...], layout: Floats) -> _Mesh | None:
        parts = (
            replace(part, model_from_mesh=matrix @ part.model_from_mesh)
            for model, matrix in zip(models, layout, strict=True)
            for part in model.parts
        )
        positions, indices = Model(tuple(parts), None).triangles()
        if not len(indices):
            return None
        used, corners = np.unique(indices, return_inverse=True)
        positions, indices = positions[used], corners.astype(np.int32).reshape(-1, 3)
        center = (positions.min(axis=0) + positions.max(axis=0)) / 2
        points = ((positions - center) * MILLIMETRES).astype(np.float32)
        digest = sha256(points.tobytes() + indices.tobytes()).hexdigest()[:16]
        ply, measures = (self._folder / f"{digest}.{suffix}" for suffix in ("ply", "json"))
        if not (ply.is_file() and measures.is_file()):
            write_file(ply, encode_ply(points, indices))
            info = {"diameter": diameter(points.astype(np.float64))}
            for name, values in (("min", points.min(axis=0)), ("size", np.ptp(points, axis=0))):
                info |= {f"{name}_{axis}": float(value) for axis, value in zip("xyz", values, strict=True)}
            write_json(measures, info)
        return _Mesh(digest, center)

    def _warn(self, entity: int, cause: str) -> None:
        self._world.ensure_resource(Warnings).add(f"{self._world.describe(entity)} {cause}")


def _world_from_geometry(world: World, entity: int) -> Floats:
    matrix = np.array(world.get(entity, Transform).world_from_local)
    matrix[:3, 3] += matrix[:3, :3] @ world.get(entity, Pivot).offset
    return matrix


def _rigid_part(matrix: Floats) -> Floats:
    """Its rotation and translation. Scale, shear and mirroring are left for the mesh."""
    rotation, stretch = np.linalg.qr(matrix[:3, :3])
    rotation *= np.where(stretch.diagonal() < 0, -1, 1)
    rotation[:, 0] *= np.sign(np.linalg.det(rotation))
    rigid = np.array(matrix)
    rigid[:3, :3] = rotation
    return rigid

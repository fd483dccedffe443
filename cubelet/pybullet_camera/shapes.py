"""From PyBullet's visual shapes to meshes."""

import os
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.model import Image, Model, Part, Surface, Texture
from cubelet_core.errors import AssetError
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.primitives import primitive
from cubelet_core.geometry.primitives.building import revolved, vectors
from cubelet_core.geometry.rotations import compose, world_from_upright

SPHERE, BOX, CYLINDER, MESH, PLANE, CAPSULE, HEIGHTFIELD = 2, 3, 4, 5, 6, 7, 9  # PyBullet's GEOM_ constants

_PLANE_SIDE = 256  # metres, as TinyRenderer draws it, in squares of 1 m
_PLANE_BLUE = (173, 199, 255, 255)
_Z_FROM_Y = np.eye(4)
_Z_FROM_Y[:3, :3] = world_from_upright((0, 0, 1))


class Shape(NamedTuple):
    """An item of `getVisualShapeData`. Its pose is in its link's frame."""

    kind: int
    dimensions: tuple[float, float, float]  # a mesh's scale; a length and a radius; a radius; a box's sides
    file: bytes
    position: tuple[float, float, float]
    orientation: tuple[float, float, float, float]
    has_texture: bool

    @property
    def link_from_shape(self) -> Floats:
        return compose(self.position, self.orientation)


class MeshFiles:
    """Reads the files that PyBullet has read, which it names as they were given to it."""

    def __init__(self, search_paths: Sequence[Path]) -> None:
        data = find_spec("pybullet_data")
        self._folders = [Path(), *search_paths, *([Path(data.origin).parent] if data and data.origin else [])]

    def find(self, name: str) -> Path:
        for folder in self._folders:
            if (folder / name).is_file():
                return (folder / name).resolve()
        raise AssetError(f"{name} is not found; name its folder in PyBulletCamera's search_paths")

    def model(self, name: str) -> Model:
        """PyBullet turns no file upright, and takes materials from any folder."""
        path = self.find(name)
        if path.suffix.lower() not in (".obj", ".stl", ".dae"):
            raise AssetError(f"{name} is not OBJ, STL or COLLADA")
        return AssetLibrary(path.parent, Path(path.anchor)).model(path.name, "y")


def shape_model(shape: Shape, files: MeshFiles) -> Model:
    """In the shape's own frame. Of its surfaces, only the colour textures count. Raises `CubeletError`."""
    size, radius, _ = shape.dimensions
    if shape.kind == SPHERE:
        return _primitive_model("sphere", _Z_FROM_Y * (2 * size, 2 * size, 2 * size, 1))
    if shape.kind == BOX:
        return _primitive_model("cube", np.diag((*shape.dimensions, 1)) @ _Z_FROM_Y)
    if shape.kind == CYLINDER:
        return _primitive_model("cylinder", _Z_FROM_Y * (2 * radius, size, 2 * radius, 1))
    if shape.kind == CAPSULE:
        return Model.from_parts([Part(_capsule(size, radius), model_from_mesh=_Z_FROM_Y[None])])
    if shape.kind == PLANE:
        return _plane()
    if shape.kind == MESH and shape.file:
        return files.model(os.fsdecode(shape.file))
    kinds = {MESH: "a mesh that was made from arrays", HEIGHTFIELD: "a heightfield"}
    what = kinds.get(shape.kind, f"a shape of type {shape.kind}")
    raise AssetError(f"PyBullet does not give back {what}; pass it to the camera's set_mesh")


def shape_parts(shape: Shape, model: Model, link_from_shape: Floats) -> list[Part]:
    """Its triangles in the link's frame. As in PyBullet, an OBJ's texture covers parts that name none."""
    if shape.kind == MESH:
        link_from_shape = link_from_shape * (*shape.dimensions, 1)
    textures = [part.surface.color_texture for part in model.parts]
    first = next(filter(None, textures), None)
    return [
        Part(
            part.mesh,
            Surface(color_texture=texture or (first if part.mesh.uvs is not None else None)),
            link_from_shape @ part.model_from_mesh,
        )
        for part, texture in zip(model.parts, textures, strict=True)
        if part.mesh.triangle_count
    ]


def _primitive_model(name: str, shape_from_mesh: Floats) -> Model:
    mesh = primitive(name)
    assert mesh
    return Model((Part(mesh, model_from_mesh=shape_from_mesh[None]),), None)


@lru_cache(maxsize=256)
def _capsule(length: float, radius: float) -> Mesh:
    """Along Y. `length` is between the centres of its caps."""
    quarter = np.linspace(0, np.pi / 2, 7)
    angles = np.concatenate([quarter, quarter + np.pi / 2])
    normals = vectors(np.sin(angles), np.cos(angles))
    centers = vectors(0, np.repeat((length / 2, -length / 2), len(quarter)))
    return revolved(radius * normals + centers, normals, np.linspace(0, 1, len(angles)), 24)


@cache
def _plane() -> Model:
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * (_PLANE_SIDE / 2)
    mesh = Mesh(corners, [(0, 1, 2), (0, 2, 3)], [(0, 0, 1)] * 4, corners[:, :2] / 2)
    is_first_half = np.arange(256) < 128
    is_blue = is_first_half[:, None] == is_first_half
    pixels = np.where(is_blue[..., None], _PLANE_BLUE, 255).astype(np.uint8)
    return Model.from_parts([Part(mesh, Surface(color_texture=Texture(Image(pixels))))])

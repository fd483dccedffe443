"""PLY: faces or edges, or else its vertices as a point cloud."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from cubelet_core.arrays import Array
from cubelet_core.assets.mesh_files.document import Document
from cubelet_core.assets.mesh_files.ply_elements import Run, read_elements, split_header
from cubelet_core.assets.mesh_files.polygons import Piece, mesh_of, triangulated, welded
from cubelet_core.assets.mesh_files.surfaces import plain_surface, vertex_colors
from cubelet_core.assets.model import Part, Texture

_TEXTURE = re.compile(r"\n[ \t]*comment[ \t]+TextureFile[ \t]+(.*\S)", re.IGNORECASE)
# The spellings of each attribute.
_NORMALS = ("nx ny nz", "normal_x normal_y normal_z")
_UVS = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_COLORS = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_CORNERS = ("vertex_indices", "vertex_index")


def read(document: Document) -> list[Part]:
    header, body = split_header(document)
    elements = read_elements(document, header, body)
    if "vertex" not in elements and "face" not in elements:
        return []
    (vertices, *others) = elements.get("vertex", [{}])
    if others or (positions := _columns(vertices, ("x y z",))) is None:
        raise document.error("element vertex", "it must have x, y and z, and rows of one length")
    cloud = Piece(
        positions.astype(np.float64),
        np.arange(len(positions))[:, None],
        _columns(vertices, _NORMALS),
        _columns(vertices, _UVS),
        _colors(vertices),
    )
    if "tristrips" in elements:
        document.warn("element tristrips", "strips are left out")
    names, parts = _TEXTURE.findall(header), []
    for number, pieces in sorted(_faces(document, cloud, elements.get("face", [])).items()):
        mesh = mesh_of(pieces, str(document.path))
        surface = plain_surface(mesh)
        has_texture = mesh.uvs is not None and 0 <= number < len(names)
        if has_texture and (image := document.image(names[number], "TextureFile")):
            surface = replace(surface, color=(1, 1, 1, 1), color_texture=Texture(image))
        parts.append(Part(mesh, surface))
    edges = [
        ends for run in elements.get("edge", []) if (ends := _columns(run, ("vertex1 vertex2",))) is not None
    ]
    if edges:
        cloud = cloud._replace(indices=_checked(document, "edge", np.concatenate(edges), len(positions)))
    if edges or not parts:
        mesh = mesh_of([cloud], str(document.path))
        parts.append(Part(mesh, plain_surface(mesh)))
    return parts


def named_files(document: Document) -> Iterator[Path]:
    return document.existing(_TEXTURE.findall(split_header(document)[0]))


def _faces(document: Document, cloud: Piece, runs: list[Run]) -> dict[int, list[Piece]]:
    """By the number of their texture. Faces share the cloud's vertices, unless they have attributes."""
    pieces: dict[int, list[Piece]] = {}
    shared: dict[int, list[Array]] = {}
    for run in runs:
        if (polygons := _columns(run, _CORNERS)) is None:
            raise document.error("element face", "it has no vertex_indices")
        polygons = _checked(document, "face", polygons, len(cloud.positions))
        count, corners = polygons.shape
        if corners < 3:
            document.warn("element face", "faces with too few corners are left out")
            continue
        uvs, colors = run.get("texcoord"), _colors(run)
        uvs = uvs.reshape(count, corners, 2) if uvs is not None and uvs.shape[1] == 2 * corners else None
        numbers = run["texnumber"][:, 0] if "texnumber" in run else np.zeros(count, np.int8)
        for number in np.unique(numbers).tolist():
            document.budget.spend(count + cloud.positions.nbytes, "element face")
            chosen = polygons[rows := numbers == number]
            if uvs is None and colors is None:
                shared.setdefault(int(number), []).append(triangulated(cloud.positions, chosen))
                continue
            positions, _, normals, own_uvs, own_colors = (
                None if array is None else array[chosen.ravel()] for array in cloud
            )
            assert positions is not None
            piece = Piece(
                positions,
                triangulated(positions, np.arange(chosen.size).reshape(chosen.shape)),
                normals,
                own_uvs if uvs is None else uvs[rows].reshape(-1, 2),
                own_colors if colors is None else colors[rows].repeat(corners, axis=0),
            )
            pieces.setdefault(int(number), []).append(welded(piece))
    for number, triangles in shared.items():
        used, indices = np.unique(np.concatenate(triangles), return_inverse=True)
        others = (None if array is None else array[used] for array in cloud[2:])
        pieces.setdefault(number, []).append(Piece(cloud.positions[used], indices.reshape(-1, 3), *others))
    return pieces


def _checked(document: Document, element: str, indices: Array, vertex_count: int) -> Array:
    for index in (indices.min(), indices.max()) if indices.size else ():
        if not 0 <= index < vertex_count:
            cause = f"there is no vertex {index}; the file has {vertex_count:,}, counted from 0"
            raise document.error(f"element {element}", cause)
    return indices.astype(np.int64)


def _colors(run: Run) -> Array | None:
    srgb = _columns(run, _COLORS)
    return None if srgb is None else vertex_colors(srgb)


def _columns(run: Run, spellings: tuple[str, ...]) -> Array | None:
    for names in map(str.split, spellings):
        if run.keys() >= set(names):
            return np.hstack([run[name] if len(names) == 1 else run[name][:, :1] for name in names])
    return None

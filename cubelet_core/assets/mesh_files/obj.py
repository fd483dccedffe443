"""Wavefront OBJ, with a part for each material."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from trimesh.exchange.obj import load_obj

from cubelet_core import limits
from cubelet_core.assets.mesh_files import mtl
from cubelet_core.assets.mesh_files.document import Document
from cubelet_core.assets.mesh_files.obj_text import Form, sorted_text
from cubelet_core.assets.mesh_files.polygons import Piece, mesh_of, triangulated
from cubelet_core.assets.mesh_files.surfaces import plain_surface, vertex_colors
from cubelet_core.assets.model import Part
from cubelet_core.errors import AssetError

_LIBRARY = re.compile(r"\n[ \t]*mtllib[ \t]+(.*\S)", re.IGNORECASE)
_BETWEEN_LIBRARIES = re.compile(r"(?<=\.mtl)\s+", re.IGNORECASE)  # a name may hold spaces too
_ZERO_INDEX = re.compile(r" 0+(?![^ /\n])")  # which trimesh would take for 1
_LEAST_CORNERS = {"f": 3, "l": 2, "p": 1}
_NUMBER = r" [-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)"
_MALFORMED = re.compile(rf"v(?= )(?!(?:{_NUMBER}){{3,}}$)|v[tn](?= )(?!(?:{_NUMBER})+$)|[flp] .*[^-\d/ ]")


def read(document: Document) -> list[Part]:
    text = document.text(document.data)
    rest, runs = sorted_text(text)
    if not (vertex_count := rest.count("\nv ")):
        if runs or not re.match(r"\s*(#|mtllib|[og]\s)", text):
            raise document.error("", "not an OBJ file: it has no vertices")
        return []
    if "\ncurv " in rest or "\nsurf " in rest:
        document.warn("", "free-form curves and surfaces are left out")
    for form in [form for form in runs if form.corners < _LEAST_CORNERS[form.keyword]]:
        document.warn("", "elements with too few corners are left out")
        del runs[form]
    limits.TRIANGLES.check(sum(map(len, runs.values())), str(document.path))
    document.budget.spend(9 * vertex_count * len(runs), "its materials")  # trimesh's work for each run
    try:
        pieces = _pieces(document, rest, runs)
    except (ValueError, IndexError) as error:
        raise _fault(document, text, vertex_count) or error from None
    surfaces = mtl.surfaces(document, _libraries(text), {material for material, _ in pieces})
    parts = []
    for (material, _), own in pieces.items():
        mesh = mesh_of(own, str(document.path))
        surface = surfaces.get(material) or plain_surface(mesh)
        if not (mesh.triangle_count or surface.unlit or mesh.normals is not None):
            surface = replace(surface, unlit=True)
        parts.append(Part(mesh, surface))
    return parts


def named_files(document: Document) -> Iterator[Path]:
    for library in document.existing(_libraries(document.text(document.data))):
        yield library
        yield from mtl.named_files(document, library)


def _libraries(text: str) -> list[str]:
    names = (name for line in _LIBRARY.findall(f"\n{text}") for name in _BETWEEN_LIBRARIES.split(line))
    return list(dict.fromkeys(name for name in names if not name.startswith("#")))


def _pieces(document: Document, rest: str, runs: dict[Form, list[str]]) -> dict[tuple[str, str], list[Piece]]:
    """By material and keyword. trimesh is given each run as an object, and lines and points as faces."""
    objects = "".join(f"\no run{number}\n" + "\n".join(run) for number, run in enumerate(runs.values()))
    if _ZERO_INDEX.search(objects):
        raise IndexError("a corner has the index 0")
    text = rest.replace("\no ", "\n# ") + objects.replace("\nl ", "\nf ").replace("\np ", "\nf ")
    loaded = load_obj(io.StringIO(text), group_material=False, skip_materials=True, split_objects=True)
    if not runs:  # a point cloud
        points = loaded | {"faces": np.arange(len(loaded["vertices"]))}
        return {("", "p"): [_piece(points, "p")]}
    pieces: defaultdict[tuple[str, str], list[Piece]] = defaultdict(list)
    for number, form in enumerate(runs):
        piece = _piece(loaded["geometry"][f"run{number}"], form.keyword)
        if form.slashes and not form.skips_uvs and piece.uvs is None:
            document.warn("", "faces name a vt that is not there, and are drawn without any")
        pieces[form.material, form.keyword].append(piece)
    return pieces


def _piece(loaded: dict[str, Any], keyword: str) -> Piece:
    positions, faces = loaded["vertices"], loaded["faces"]
    if positions.shape[1] != 3:
        raise ValueError("a vertex has too few numbers")
    if keyword == "f":
        indices = triangulated(positions, faces)
    elif keyword == "l":
        indices = np.stack([faces[:, :-1], faces[:, 1:]], axis=-1).reshape(-1, 2)
    else:
        indices = faces.reshape(-1, 1)
    normals, colors, visual = loaded.get("vertex_normals"), loaded.get("vertex_colors"), loaded.get("visual")
    return Piece(
        positions,
        indices,
        None if normals is None or normals.shape != positions.shape else normals,
        visual.uv if visual and visual.uv.shape[1] == 2 else None,
        None if colors is None else vertex_colors(colors),
    )


def _fault(document: Document, text: str, vertex_count: int) -> AssetError | None:
    """The line to blame, since trimesh names none."""
    so_far = 0
    for number, whole in enumerate(text.lower().split("\n"), 1):
        line = " ".join(whole.partition("#")[0].split())
        so_far += line.startswith("v ")
        if _MALFORMED.match(line) and not line.endswith("\\"):
            return document.error(f"line {number}", f"{line!r:.80} is not valid OBJ")
        for index in map(int, re.findall(r" (-?\d{1,18})", line) if line[:2] in ("f ", "l ", "p ") else ()):
            if not (0 < index <= vertex_count or 0 < -index <= so_far):
                cause = f"there is no vertex {index}; the file has {vertex_count:,}, counted from 1"
                return document.error(f"line {number}", cause)
    return None

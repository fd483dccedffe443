"""Wavefront OBJ, with a part for each material."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from trimesh.exchange.obj import load_obj

from cubelet_core.assets.mesh_files import mtl
from cubelet_core.assets.mesh_files.document import Document
from cubelet_core.assets.mesh_files.polygons import Piece, mesh_of, triangulated
from cubelet_core.assets.mesh_files.surfaces import plain_surface, vertex_colors
from cubelet_core.assets.model import Part

_LIBRARY = re.compile(r"^[ \t]*mtllib[ \t]+(.*\S)", re.MULTILINE | re.IGNORECASE)
_BETWEEN_LIBRARIES = re.compile(r"(?<=\.mtl)\s+", re.IGNORECASE)  # a name may hold spaces too
_ZERO_INDEX = re.compile(r" 0+(?![^ /\n])")
_LEAST_CORNERS = {"f": 3, "l": 2, "p": 1}


class _Form(NamedTuple):
    """What the elements of one run have in common."""

    material: str
    keyword: str  # "f", "l" or "p"
    corners: int
    has_uvs: bool
    has_normals: bool


def read(document: Document) -> list[Part]:
    text = document.text(document.data)
    vertices, runs = _sorted_statements(document, text)
    if not vertices["v"]:
        if runs or not re.match(r"\s*(#|mtllib|[og]\s)", text):
            raise document.error("", "not an OBJ file: it has no vertices")
        return []
    if not runs:  # a point cloud
        paired = len(vertices["vn"]) == len(vertices["v"])
        numbers = range(1, len(vertices["v"]) + 1)
        runs[_Form("", "p", 1, False, paired)] = [f"f {n}//{n}" if paired else f"f {n}" for n in numbers]
    document.budget.spend(9 * len(vertices["v"]) * len(runs), "its materials")  # trimesh's work for each run
    lines = [line for kind in vertices.values() for line in kind]
    for number, run in enumerate(runs.values(), 1):
        lines += [f"o {number}", *run]
    try:
        if _ZERO_INDEX.search(tidy := "\n".join(lines), tidy.index("\no 1\n")):
            raise IndexError
        loaded = load_obj(io.StringIO(tidy), group_material=False, skip_materials=True, split_objects=True)
        pieces: defaultdict[tuple[str, str], list[Piece]] = defaultdict(list)
        for number, form in enumerate(runs, 1):
            pieces[form.material, form.keyword].append(
                _piece(document, form, loaded["geometry"][str(number)])
            )
    except (ValueError, IndexError):
        _raise_at_faulty_line(document, text, len(vertices["v"]))
        raise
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
    names = (name for line in _LIBRARY.findall(text) for name in _BETWEEN_LIBRARIES.split(line))
    return list(dict.fromkeys(name for name in names if not name.startswith("#")))


def _statements(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each one's line number, keyword and arguments."""
    begun = ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.endswith("\\") and "#" not in line:
            begun += line[:-1] + " "
            continue
        # A material's name may hold a "#", as 3ds Max's do.
        words = (begun + (line if "usemtl" in line else line.partition("#")[0])).split()
        begun = ""
        if words:
            yield number, words[0].lower(), words[1:]


def _sorted_statements(document: Document, text: str) -> tuple[dict[str, list[str]], dict[_Form, list[str]]]:
    """The vertices' lines by keyword, and the elements' as runs of faces of one form, with absolute indices.

    That is what trimesh reads rightly. It counts relative indices from the end of the file, takes a run's
    form from its first face, and knows no tabs, indents, lines or points.
    """
    vertices: dict[str, list[str]] = {"v": [], "vt": [], "vn": []}
    runs: defaultdict[tuple[Any, ...], list[str]] = defaultdict(list)
    material = ""
    for number, keyword, words in _statements(text):
        if keyword in vertices:
            if len(words) < (1 if keyword == "vt" else 3):
                raise document.error(f"line {number}", f"{keyword} has too few numbers")
            vertices[keyword].append(f"{keyword} {' '.join([*words, '0'][:2] if keyword == 'vt' else words)}")
        elif keyword in _LEAST_CORNERS:
            if len(words) < _LEAST_CORNERS[keyword]:
                document.warn("", "elements with too few corners are left out")
                continue
            corners, first = " ".join(words), words[0].rstrip("/").split("/")
            if "-" in corners:
                counts = [len(lines) for lines in vertices.values()]
                corners = " ".join(_absolute(word, counts) for word in words)
            if corners.count("/") != len(words) * (len(first) - 1) or corners.count("//") % len(words):
                corners, first = _common_indices(corners.split())
            form = material, keyword, len(words), len(first) > 1 and first[1] != "", len(first) > 2
            runs[form].append(f"f {corners}")
        elif keyword == "usemtl":
            material = " ".join(words)
        elif keyword in ("curv", "surf"):
            document.warn("", "free-form curves and surfaces are left out")
    return vertices, {_Form(*form): lines for form, lines in runs.items()}


def _absolute(corner: str, counts: list[int]) -> str:
    """An index before the first vertex becomes 0, which is refused later."""
    return "/".join(
        str(max(count + 1 - int(index[1:]), 0)) if index[:1] == "-" and index[1:].isdecimal() else index
        for index, count in zip(corner.split("/"), counts, strict=False)
    )


def _common_indices(corners: list[str]) -> tuple[str, list[str]]:
    """The corners with only the kinds of index that all of them have, and the first one's indices."""
    table = [[*corner.split("/"), "", ""][:3] for corner in corners]
    whole = [all(column) for column in zip(*table, strict=True)]
    kept = ["/".join(index * has for index, has in zip(row, whole, strict=True)).rstrip("/") for row in table]
    return " ".join(kept), kept[0].split("/")


def _piece(document: Document, form: _Form, loaded: dict[str, Any]) -> Piece:
    positions, faces = loaded["vertices"], loaded["faces"]
    if form.keyword == "f":
        indices = triangulated(positions, faces)
    elif form.keyword == "l":
        indices = np.stack([faces[:, :-1], faces[:, 1:]], axis=-1).reshape(-1, 2)
    else:
        indices = faces.reshape(-1, 1)
    normals, colors = loaded.get("vertex_normals"), loaded.get("vertex_colors")
    uvs = loaded["visual"].uv if loaded["visual"] is not None else None
    for name, wanted, found in (("vt", form.has_uvs, uvs), ("vn", form.has_normals, normals)):
        if wanted and found is None:
            document.warn("", f"faces name a {name} that is not there, and are drawn without any")
    return Piece(positions, indices, normals, uvs, None if colors is None else vertex_colors(colors))


def _raise_at_faulty_line(document: Document, text: str, vertex_count: int) -> None:
    """trimesh has failed, and does not say where."""
    so_far = 0
    for number, keyword, words in _statements(text):
        so_far += keyword == "v"
        for word in words if keyword in ("v", "vt", "vn", *_LEAST_CORNERS) else ():
            try:
                if keyword not in _LEAST_CORNERS:
                    float(word)
                    continue
                index, *_ = (int(part or "0") for part in word.split("/"))
            except ValueError:
                raise document.error(f"line {number}", f"{word!r:.40} is not a number") from None
            if not (0 < index <= vertex_count or 0 < -index <= so_far):
                cause = f"there is no vertex {index}; the file has {vertex_count:,}, counted from 1"
                raise document.error(f"line {number}", cause)

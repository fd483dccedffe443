"""STL, binary or text. It is shaded flat, since the normals in real files are often zero or wrong."""

import io
import re

import numpy as np
from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

from cubelet_core.assets.mesh_files.document import Document
from cubelet_core.assets.mesh_files.polygons import Piece, mesh_of, welded
from cubelet_core.assets.mesh_files.surfaces import plain_surface
from cubelet_core.assets.model import Part

_HEADER_BYTES, _TRIANGLE_BYTES = 84, 50
# Many binary files begin with "solid" too, but their count of triangles has a zero byte.
_TEXT = re.compile(rb"(\xef\xbb\xbf)?\s*solid", re.IGNORECASE)
_NAME = re.compile(r"solid.*")


def read(document: Document) -> list[Part]:
    """trimesh would take a binary file of the wrong length for text, and find nothing in it."""
    data = document.data
    count = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    length = _HEADER_BYTES + count * _TRIANGLE_BYTES
    if len(data) != length and _TEXT.match(data) and b"\0" not in data[:_HEADER_BYTES]:
        text = _NAME.sub("solid", document.text(data).lower())
        if "endsolid" not in text[text.rfind("vertex") + 1 :]:
            raise document.error("", "the file is cut off: it has no endsolid")
        loaded = load_stl_ascii(io.StringIO(text))
        count = text.count("endloop")
    elif len(data) < length:
        raise document.error("", f"not an STL file, or cut off: it has {len(data):,} of its {length:,} bytes")
    else:
        loaded = load_stl_binary(io.BytesIO(data[:length]))
        if len(data) >= length + _TRIANGLE_BYTES:
            document.warn("", f"{len(data) - length:,} bytes after its {count:,} triangles are left out")
    solids = [solid["vertices"] for solid in loaded.get("geometry", {"": loaded}).values()]
    corners = np.concatenate([np.zeros((0, 3), np.float32), *solids])
    if len(corners) != 3 * count:
        raise document.error("", f"its {count:,} facets have {len(corners):,} corners, and not three each")
    mesh = mesh_of([welded(Piece(corners, np.arange(3 * count).reshape(-1, 3)))], str(document.path))
    return [Part(mesh, plain_surface(mesh))]

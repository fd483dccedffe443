"""COLLADA at rest, in metres, with a part for each primitive.

It is read with pycollada, as trimesh does. trimesh's own wrapper gives no up axis, drops skinned meshes, and
copies instances and opens images without a limit.
"""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Array, Floats
from cubelet_core.assets.mesh_files.document import Document
from cubelet_core.assets.mesh_files.polygons import Piece, mesh_of, triangulated, welded
from cubelet_core.assets.mesh_files.surfaces import (
    fraction,
    linear_color,
    plain_surface,
    roughness_of,
    vertex_colors,
)
from cubelet_core.assets.model import Part, Surface, Texture
from cubelet_core.assets.upright import UpAxis
from cubelet_core.geometry.mesh import Mesh

_UP_AXES: dict[str, UpAxis] = {"X_UP": "x", "Z_UP": "z"}
_IMAGE = re.compile(r"<(?:init_from|ref)>\s*([^<]*[^<\s])")


def read(document: Document) -> list[Part]:
    file = _parsed(document)
    document.up = _UP_AXES.get(file.assetInfo.upaxis, "y")
    scene = file.scene or next(iter(file.scenes), None)
    for error in file.errors:
        if not scene or not file.geometries:
            raise document.error("", f"damaged DAE file: {error.msg:.200}")
        document.warn("", f"{error.msg:.200}; that is left out")
    if not scene and file.geometries:
        raise document.error("", "it has no scene to show its geometry in")
    metres = np.diag([*[file.assetInfo.unitmeter or 1.0] * 3, 1.0])
    placed: defaultdict[tuple[Any, Any], list[Floats]] = defaultdict(list)
    for geometry, bindings, matrix in _instances(document, scene.nodes if scene else [], metres, 0):
        effects = {binding.symbol: binding.target.effect for binding in bindings}
        for primitive in geometry.primitives:
            document.budget.spend(matrix.nbytes, "its instances")
            placed[primitive, effects.get(primitive.material)].append(matrix)
    meshes = {primitive: _mesh(document, primitive) for primitive in dict.fromkeys(key[0] for key in placed)}
    surfaces = {
        effect: _surface(document, effect) for effect in dict.fromkeys(key[1] for key in placed) if effect
    }
    return [
        Part(mesh, surfaces.get(effect) or plain_surface(mesh), np.array(matrices))
        for (primitive, effect), matrices in placed.items()
        if (mesh := meshes[primitive])
    ]


def named_files(document: Document) -> Iterator[Path]:
    return document.existing(unquote(unescape(name)) for name in _IMAGE.findall(document.text(document.data)))


def _parsed(document: Document) -> Any:
    try:
        import collada
    except ImportError:
        raise document.error("", "COLLADA needs an extra: pip install 'cubelet[collada]'") from None
    # pycollada would unpack either of these, to any size.
    if zipfile.is_zipfile(io.BytesIO(document.data)):
        raise document.error("", "this is a ZIP archive; unpack it first")
    if b"<!ENTITY" in document.data.replace(b"\0", b""):
        raise document.error("", "XML entities are refused")
    file = collada.Collada(io.BytesIO(document.data), ignore=[collada.DaeError])
    if not file.xmlnode.getroot().tag.endswith("COLLADA"):
        raise document.error("", "not a COLLADA file")
    return file


def _instances(
    document: Document, nodes: list[Any], matrix: Floats, depth: int
) -> Iterator[tuple[Any, Any, Floats]]:
    """Each geometry that is shown, with its material bindings and its matrix in the model."""
    limits.HIERARCHY_DEPTH.check(depth, str(document.path))
    for node in nodes:
        document.budget.spend(0, "its instances")
        if hasattr(node, "geometry"):
            yield node.geometry, node.materials, matrix
        elif hasattr(node, "controller"):
            skin = node.controller
            if hasattr(skin, "bind_shape_matrix"):
                yield skin.geometry, node.materials, matrix @ skin.bind_shape_matrix
            else:
                yield skin.source_geometry, node.materials, matrix
        elif hasattr(node, "children"):
            yield from _instances(document, node.children, matrix @ node.matrix, depth + 1)


def _mesh(document: Document, primitive: Any) -> Mesh | None:
    if primitive.vertex is None or not primitive.index.size:
        return None
    corners = primitive.index.reshape(-1, primitive.index.shape[-1])  # a column for each input's offset
    if corners.min() < 0:
        raise document.error("", f"it has the index {corners.min()}")

    def attribute(semantic: str) -> Array | None:
        inputs = primitive.sources.get(semantic)
        return inputs[0][4].data[corners[:, inputs[0][0]]] if inputs else None

    positions, uvs, colors = attribute("VERTEX"), attribute("TEXCOORD"), attribute("COLOR")
    assert positions is not None
    if hasattr(primitive, "vcounts"):
        counts = np.asarray(primitive.vcounts)
        if counts.min() < 0 or counts.sum() != len(corners):
            raise document.error("", "a polylist's vcount does not fit its indices")
        starts = np.cumsum(counts) - counts
        runs = (starts[counts == count, None] + np.arange(count) for count in np.unique(counts[counts > 2]))
        indices = np.concatenate(
            [np.zeros((0, 3), np.int64), *(triangulated(positions, run) for run in runs)]
        )
    else:
        indices = np.arange(len(corners)).reshape(primitive.index.shape[:2])
    piece = Piece(
        positions,
        indices,
        attribute("NORMAL"),
        None if uvs is None else uvs[:, :2],
        None if colors is None else vertex_colors(colors),
    )
    return mesh_of([welded(piece)], str(document.path))


def _surface(document: Document, effect: Any) -> Surface:
    def texture(value: Any) -> Texture | None:
        if not hasattr(value, "sampler"):
            return None
        image = document.image(
            unquote((value.sampler.surface.image.path or "").strip()), f"effect {effect.id}"
        )
        return Texture(image) if image else None

    def color(value: Any, default: float) -> tuple[float, float, float]:
        return linear_color(value if isinstance(value, tuple) and value else default)

    opacity = 1.0
    if isinstance(effect.transparent, tuple):
        amount = effect.transparency if isinstance(effect.transparency, float) else 1.0
        by_color = effect.opaque_mode == "RGB_ZERO"
        opacity = 1 - effect.transparent[0] * amount if by_color else effect.transparent[-1] * amount
        opacity = fraction(opacity) or 1.0  # exporters disagree on which end is opaque, and none means unseen
    glow = texture(effect.emission)
    has_gloss = isinstance(effect.shininess, float) and any(color(effect.specular, 0))
    return Surface(
        (*color(effect.diffuse, 1), opacity),
        roughness=roughness_of(effect.shininess) if has_gloss else 1,
        emissive=color(effect.emission, 1 if glow else 0),
        color_texture=texture(effect.diffuse),
        emissive_texture=glow,
        alpha_mode="blend" if opacity < 1 or hasattr(effect.transparent, "sampler") else "opaque",
        double_sided=True,
    )

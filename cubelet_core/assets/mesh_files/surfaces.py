"""Surfaces for formats that have no materials, or Phong's. Their colours are sRGB, as Three.js reads them.

All are double-sided: nothing in these formats promises a winding, and scans are seldom closed.
"""

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Array, Floats
from cubelet_core.assets.model import Surface
from cubelet_core.geometry.color import linear_from_srgb
from cubelet_core.geometry.mesh import Mesh

_GREY = (0.45, 0.45, 0.45, 1.0)
_PLAIN = {
    (colored, unlit): Surface(
        (1, 1, 1, 1) if colored else _GREY, roughness=0.6, double_sided=True, unlit=unlit
    )
    for colored in (False, True)
    for unlit in (False, True)
}


def plain_surface(mesh: Mesh) -> Surface:
    """For a mesh without a material. Points and lines are lit only if nothing else would show their form."""
    colored = mesh.colors is not None
    return _PLAIN[colored, not mesh.triangle_count and (colored or mesh.normals is None)]


def is_plain(surface: Surface) -> bool:
    return any(surface is plain for plain in _PLAIN.values())


def linear_color(srgb: ArrayLike) -> tuple[float, float, float]:
    """From three numbers or more, or from one for a grey."""
    values = np.clip(np.nan_to_num(np.asarray(srgb, np.float64)), 0, 1)
    red, green, blue = linear_from_srgb(np.resize(values, 3)).tolist()
    return red, green, blue


def vertex_colors(srgb: Array) -> Floats:
    """Opaque linear RGBA from rows of sRGB: fractions, bytes, or 16-bit integers."""
    rows = srgb[:, :3]
    if rows.dtype.kind == "f":
        white = 255 if rows.max(initial=0) > 1.5 else 1
    else:
        white = 65535 if rows.max(initial=0) > 255 else 255
    return np.column_stack([linear_from_srgb(np.clip(rows / white, 0, 1)), np.ones(len(rows))])


def roughness_of(shininess: float) -> float:
    """The roughness whose highlight is as wide as that of a Blinn-Phong exponent."""
    return float((2 / (2 + shininess)) ** 0.25) if shininess > 0 else 1.0


def fraction(value: float) -> float:
    return min(value, 1.0) if value > 0 else 0.0

"""The shapes that a scene can name in `meshId`. Sizes are in metres."""

from collections.abc import Callable
from functools import cache, partial

from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.primitives import angular, curved, nature
from cubelet_core.geometry.primitives.curved import sphere

__all__ = ["PRIMITIVE_NAMES", "primitive", "sphere"]

_MAKERS: dict[str, Callable[[], Mesh]] = {
    "cube": partial(angular.box, 1, 1, 1),
    "sphere": partial(sphere, 0.5, 32, 32),
    "plane": angular.plane,
    "cylinder": curved.cylinder,
    "cone": curved.cone,
    "torus": partial(curved.torus, 0.2, 100),
    "capsule": curved.capsule,
    "wall": partial(angular.box, 2, 1, 0.1),
    "trapezoid": partial(angular.frustum, 0.3, 0.7, 4),
    "prism": partial(angular.frustum, 0.5, 0.5, 6),
    "pyramid": partial(angular.frustum, 0, 0.5, 4),
    "tetrahedron": angular.tetrahedron,
    "octahedron": angular.octahedron,
    "icosahedron": angular.icosahedron,
    "dodecahedron": angular.dodecahedron,
    "torusKnot": curved.torus_knot,
    "ramp": angular.ramp,
    "stairs": angular.stairs,
    "spiralStairs": angular.spiral_stairs,
    "star": angular.star,
    "heart": angular.heart,
    "diamond": angular.diamond,
    "cross": angular.cross,
    "tube": partial(curved.torus, 0.1, 64),
    "helix": curved.helix,
    "mobiusStrip": curved.mobius_strip,
    "tree": nature.tree,
    "rock": nature.rock,
    "bush": nature.bush,
    "grass": nature.grass,
}
PRIMITIVE_NAMES: tuple[str, ...] = tuple(_MAKERS)
_SPELLINGS = {name.casefold(): name for name in PRIMITIVE_NAMES} | {"box": "cube"}


def primitive(name: str) -> Mesh | None:
    """The one shared mesh of this name, in any letter case, or None. "box" is "cube"."""
    known = _SPELLINGS.get(name.casefold())
    return _made(known) if known else None


@cache
def _made(name: str) -> Mesh:
    return _MAKERS[name]()

"""Primitives with smooth surfaces."""

from collections.abc import Callable

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.primitives.building import (
    faceted,
    merged,
    parametric,
    revolved,
    turned,
    two_sided,
    vectors,
)
from cubelet_core.geometry.rotations import normalized

_TURN = 2 * np.pi
_WIRE_SIDES = 12


def sphere(radius: float, sides: int, rings: int) -> Mesh:
    """A ball of 2·sides·(rings - 1) triangles. As in Three.js, a picture's seam is towards -X."""
    if not 0 < radius < np.inf or sides < 3 or rings < 2:
        raise InvalidValueError(
            f"a sphere needs a positive radius, 3 sides and 2 rings, not {radius}, {sides} and {rings}"
        )
    limits.TRIANGLES.check(2 * sides * (rings - 1), "sphere")
    vs = np.linspace(0, 1, rings + 1)
    profile = vectors(np.sin(np.pi * vs), np.cos(np.pi * vs))
    unit = revolved(profile, profile, vs, sides, start=-np.pi / 2)
    return Mesh(unit.positions * radius, unit.indices, unit.normals, unit.uvs)


def cylinder() -> Mesh:
    return turned([(0, 0.5), (0.5, 0.5), (0.5, -0.5), (0, -0.5)], 32)


def cone() -> Mesh:
    return turned([(0, 0.5), (0.5, -0.5), (0, -0.5)], 32)


def capsule() -> Mesh:
    """Radius 0.3, and 1 high in all."""
    quarter = np.linspace(0, np.pi / 2, 9)
    angle, center = np.concatenate([quarter, quarter + np.pi / 2]), np.repeat((0.2, -0.2), len(quarter))
    normals = vectors(np.sin(angle), np.cos(angle))
    travelled = 0.3 * angle + 0.2 - center
    return revolved(0.3 * normals + vectors(0, center), normals, travelled / travelled[-1], 16)


def torus(tube_radius: float, sides: int) -> Mesh:
    """A ring of radius 0.5 in XY."""

    def point(u: Floats, v: Floats) -> Floats:
        radius = 0.5 + tube_radius * np.cos(_TURN * v)
        return vectors(
            radius * np.cos(_TURN * u), radius * np.sin(_TURN * u), -tube_radius * np.sin(_TURN * v)
        )

    return parametric(point, sides, 16)


def torus_knot() -> Mesh:
    """Twice around Z and three times through the hole, between 0.1 and 0.3 from the axis."""

    def path(t: Floats) -> Floats:
        around, through = 2 * _TURN * t, 3 * _TURN * t
        radius = 0.2 + 0.1 * np.cos(through)
        return vectors(radius * np.cos(around), radius * np.sin(around), 0.1 * np.sin(through))

    return _wire(path, (0, 0, 1), 0.05, 128)


def helix() -> Mesh:
    """Three turns of radius 0.5, whose centre line rises from y = -1 to 1."""

    def path(t: Floats) -> Floats:
        return vectors(0.5 * np.sin(3 * _TURN * t), 2 * t - 1, 0.5 * np.cos(3 * _TURN * t))

    wire = _wire(path, (0, 1, 0), 0.1, 96)
    rings = wire.positions.reshape(_WIRE_SIDES + 1, -1, 3)
    caps = [
        np.stack([np.broadcast_to(ring[1:].mean(axis=0), ring[1:].shape), ring[:-1], ring[1:]], axis=1)
        for ring in (rings[::-1, 0], rings[:, -1])
    ]
    return merged(wire, *map(faceted, caps))


def mobius_strip() -> Mesh:
    """0.3 wide, around a ring of radius 0.5 in XZ."""

    def point(u: Floats, v: Floats) -> Floats:
        across = 0.3 * (v - 0.5)
        radius = 0.5 + across * np.cos(np.pi * u)
        return vectors(radius * np.sin(_TURN * u), -across * np.sin(np.pi * u), radius * np.cos(_TURN * u))

    return two_sided(parametric(point, 64, 4))


def _wire(path: Callable[[Floats], Floats], axis: tuple[int, int, int], radius: float, pieces: int) -> Mesh:
    """An open tube around `path(t)` for t from 0 to 1, which never runs along `axis`."""

    def point(u: Floats, v: Floats) -> Floats:
        forward = normalized(path(u + 1e-3) - path(u - 1e-3))
        side = normalized(np.cross(forward, axis))
        angle = _TURN * v[..., None]
        return path(u) + radius * (side * np.cos(angle) + np.cross(forward, side) * np.sin(angle))

    return parametric(point, pieces, _WIRE_SIDES)

"""Which boxes can show in a picture, themselves or by their shadows."""

import math

import numpy as np

from cubelet_core.arrays import Bools, Floats
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.raster.settings import Light
from cubelet_core.raster.shadow_views import casting_lights
from cubelet_core.raster.view import View

_KEPT_BEYOND = 1.2  # times the camera's reach, so that pacing to and fro meshes nothing twice


class ChunkFrustum:
    """A view and its lights. `scene` is the box around everything, within which all shadows fall."""

    def __init__(self, view: View, aspect: float, lights: tuple[Light, ...], scene: Aabb) -> None:
        self._view = view
        planes = [*view.side_planes(aspect), (0, 0, 1, -view.near), (0, 0, -1, view.far)]
        # Each row gives how far a point of the world is on its inner side.
        self._planes = np.array(planes) @ np.vstack([view.view_from_world, [0, 0, 0, 1]])
        self._planes /= np.linalg.norm(self._planes[:, :3], axis=1, keepdims=True)
        spread = view.spread(aspect)
        self._reach = math.hypot(view.far, spread * view.far if view.perspective else spread)
        casting = casting_lights(lights, view, aspect).values()
        self._spots = [light for light in casting if light.kind == "spot"]
        slack = np.zeros(len(planes))
        for light in (light for light in casting if light.kind == "directional"):
            longest = min(
                side / abs(part)
                for side, part in zip(scene.size.tolist(), light.direction, strict=True)
                if part
            )
            slack = np.maximum(slack, self._planes[:, :3] @ light.direction * longest)
        # A caster lies between it and the view.
        for light in (light for light in casting if light.kind == "point"):
            slack = np.maximum(slack, -self._planes @ (*light.position, 1))
        self._planes[:, 3] += slack

    def sort(self, centers: Floats, axes: Floats) -> tuple[Floats, Bools]:
        """How many of its own sides each box is from showing, and which are near enough to keep for a turn.

        All are `axes` (3x3, a half side in each column) around their (N, 3) `centers`, in the world.
        """
        normals, radius = self._planes[:, :3], np.linalg.norm(axes, axis=0).sum()
        margins = self._planes[:, 3] + np.abs(normals @ axes).sum(axis=1)
        away = (normals @ centers.T + margins[:, None]).min(axis=0) / (radius * -2 / 3)
        for light in self._spots:
            away[_within(centers, np.array(light.position), (light.range or math.inf) + radius)] = 0
        return away, _within(centers, self._view.position, self._reach * _KEPT_BEYOND + radius)


def _within(points: Floats, center: Floats, radius: float) -> Bools:
    away = points - center
    return np.asarray(np.einsum("ij,ij->i", away, away) <= radius * radius)

"""Which animated models a view may show, or see the shadows of, judged without posing them."""

import numpy as np

from cubelet_core.arrays import Bools, Floats
from cubelet_core.raster.settings import RenderSettings
from cubelet_core.raster.shadow_views import casting_lights
from cubelet_core.raster.view import View


class Frustum:
    """Its planes in the world, with the inside positive."""

    def __init__(self, view: View, aspect: float, settings: RenderSettings) -> None:
        sides = view.side_planes(aspect, 0.05 * max(aspect, 1))  # with room for lines and points
        planes = np.array([*sides, (0, 0, 1, 0), (0, 0, -1, view.far)], np.float64)
        planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        self._normals = planes[:, :3] @ view.view_from_world[:, :3]
        self._offsets = planes[:, 3] - self._normals @ view.position
        # A shadow runs from its caster away from the light. For each light and plane: the distance beyond
        # which a caster's shadow only goes further out.
        limits = [np.zeros(len(planes))]
        for light in casting_lights(settings.lights, view, aspect).values():
            if light.kind == "directional":
                limits.append(np.where(self._normals @ light.direction > 0, -np.inf, 0))
            else:
                limits.append(np.minimum(self._normals @ light.position + self._offsets, 0))
        self._limits = np.array(limits)

    def may_show(self, centers: Floats, radii: Floats) -> Bools:
        """For balls in the world."""
        innermost = centers @ self._normals.T + self._offsets + radii[:, None]
        return ~np.asarray(np.asarray((innermost[:, None] < self._limits).any(axis=2)).all(axis=1))

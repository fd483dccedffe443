"""Where each lamp's shadow map looks, and when it has to be drawn again."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cubelet_core.arrays import Floats, Ints32
from cubelet_core.geometry.aabb import Aabb, transform_boxes
from cubelet_core.geometry.rotations import look_matrix
from cubelet_core.raster.draw_list import CASTS_SHADOW, DrawList
from cubelet_core.raster.setting import Lamp
from cubelet_core.raster.view import View

DrawDepths = Callable[[View, Ints32], None]

_WIDEST_SPOT = math.radians(80)  # a half-angle; one flat map cannot cover a hemisphere
_SNAP = 16  # a directional map moves in steps of this share of its side


@dataclass
class Shadow:
    view: View
    size: int
    depths: Ints32  # the bits of size x size floats
    texels_from_view: list[float]  # a 3x4 matrix from the camera's view space


class ShadowMaps:
    """Keeps a map for each lamp that casts shadows, until the lamp, its view or a caster changes."""

    def __init__(self) -> None:
        self._casters = _Casters()
        self._maps: dict[int, tuple[object, Shadow]] = {}

    def update(
        self,
        draws: DrawList,
        world_from_rows: Floats,
        lamps: tuple[Lamp, ...],
        view: View,
        aspect: float,
        draw: DrawDepths,
    ) -> list[Shadow | None]:
        shadows: list[Shadow | None] = [None] * len(lamps)
        casting = [index for index, lamp in enumerate(lamps) if lamp.shadow_size and lamp.kind != "point"]
        kept, self._maps = self._maps, {}
        if casting and (bounds := self._casters.update(draws, world_from_rows)):
            world_from_view = np.linalg.inv(np.vstack([view.view_from_world, [0, 0, 0, 1]]))
            for index in casting:
                lamp = lamps[index]
                from_lamp = _spot_view(lamp) if lamp.kind == "spot" else _sun_view(lamp, bounds, view, aspect)
                shadows[index] = shadow = self._map(index, from_lamp, lamp.shadow_size, kept.get(index), draw)
                shadow.texels_from_view = (_texels_from_world(shadow) @ world_from_view).ravel().tolist()
        return shadows

    def _map(
        self, index: int, view: View, size: int, kept: tuple[object, Shadow] | None, draw: DrawDepths
    ) -> Shadow:
        key = (self._casters.version, size, view.half_height, view.far, view.view_from_world.tobytes())
        if kept and kept[0] == key:
            shadow = kept[1]
        else:
            depths = kept[1].depths if kept and kept[1].size == size else np.empty(size * size, np.int32)
            draw(view, depths.reshape(1, size, size))
            shadow = Shadow(view, size, depths, [])
        self._maps[index] = (key, shadow)
        return shadow


class _Casters:
    """The box around everything that casts a shadow. `version` counts the changes to any of it."""

    def __init__(self) -> None:
        self.version = 0
        self._listed: tuple[DrawList, int] | None = None
        self._matrices = b""
        self._bounds: Aabb | None = None

    def update(self, draws: DrawList, world_from_rows: Floats) -> Aabb | None:
        with np.errstate(invalid="ignore", over="ignore"):
            if relisted := self._listed != (draws, draws.version):
                self._list(draws)
            matrices = world_from_rows.take(self._rows, axis=0)
            if relisted or self._matrices != matrices.tobytes():
                self.version += 1
                self._matrices = matrices.tobytes()
                corners = np.concatenate(transform_boxes(matrices, self._lows, self._highs))
                corners = corners[np.abs(corners).sum(axis=1) < 1e30]
                self._bounds = Aabb.around(corners) if len(corners) else None
        return self._bounds

    def _list(self, draws: DrawList) -> None:
        self._listed = (draws, draws.version)
        items = draws.items[(draws.items["mesh"] >= 0) & (draws.items["flags"] & CASTS_SHADOW > 0)]
        boxes = [(mesh and mesh.bounds) or Aabb.unit() for mesh in draws.meshes.values]
        corners = np.array([(box.min, box.max) for box in boxes]).reshape(-1, 2, 3)[items["mesh"]]
        self._lows, self._highs = transform_boxes(items["local_from_mesh"], corners[:, 0], corners[:, 1])
        self._rows = items["row"].astype(np.intp)


def _spot_view(lamp: Lamp) -> View:
    far = lamp.range or 1000
    half_height = math.tan(min(lamp.angle, _WIDEST_SPOT)) * 1.05  # with room for the filter
    return View(np.array(lamp.position), look_matrix(lamp.direction), half_height, min(far / 1000, 0.05), far)


def _sun_view(lamp: Lamp, casters: Aabb, camera: View, aspect: float) -> View:
    """Covers all casters or, if that is smaller, a ball around what the camera sees nearby.

    Sizes and places come in steps of whole texels, so shadows do not shimmer as things move.
    """
    rotation = look_matrix(lamp.direction)
    box = Aabb.around(casters.corners() @ rotation)
    center, side = box.center, max(*box.size[:2].tolist(), 1e-9)

    distance = min(lamp.shadow_distance, camera.far)
    spread = camera.half_height * math.hypot(1, aspect)
    if camera.perspective:
        ahead = min(distance, distance * (1 + spread * spread) / 2)
        radius = math.hypot(distance - ahead, distance * spread)
    else:
        ahead, radius = distance / 2, math.hypot(distance / 2, spread)
    if 2 * radius < side:
        center, side = (camera.position + ahead * camera.rotation[:, 2]) @ rotation, 2 * radius

    side = 2 ** (math.ceil(4 * math.log2(side / (1 - 1.5 / _SNAP))) / 4)
    step = side / lamp.shadow_size * max(lamp.shadow_size // _SNAP, 1)
    origin = np.round(np.append(center[:2], box.min[2] - 2 * step) / step) * step
    return View(rotation @ origin, rotation, side / 2, 0, 1e30, perspective=False)


def _texels_from_world(shadow: Shadow) -> Floats:
    """Rows: the texel's x and y (times depth, in perspective), and depth."""
    x, y, z = shadow.view.view_from_world
    focal = shadow.size / (2 * shadow.view.half_height)
    center = (shadow.size - 1) / 2 * (z if shadow.view.perspective else np.array([0, 0, 0, 1]))
    return np.array([center + focal * x, center - focal * y, z])

"""Which billboard a ray meets, as one view turns them."""

import numpy as np

from cubelet_core.arrays import Array
from cubelet_core.geometry.rays import Ray
from cubelet_core.raster import layouts
from cubelet_core.raster.view import View
from systems.physics import RayHit


def cast_at_sprites(
    sprites: Array, view: View, ray: Ray, near: float, far: float, left_out: set[int]
) -> RayHit | None:
    """It meets the whole quad, or disc, of each labelled sprite that is not wholly transparent."""
    right, up = view.world_from_view[:3, :2].T
    level = np.cross(view.rotation[:, 2], view.up)
    level = level / length if (length := np.linalg.norm(level)) > 1e-6 else right
    is_upright = (sprites["kind"] & layouts.SPRITE_UPRIGHT > 0)[:, None]
    rights, ups = np.where(is_upright, level, right), np.where(is_upright, view.up, up)
    normals, centers = np.cross(rights, ups), sprites["position"] - np.array(ray.origin)
    distances = (centers * normals).sum(axis=1) / (normals @ ray.direction)
    offsets = distances[:, None] * ray.direction - centers
    turned = ((offsets * rights).sum(axis=1) + 1j * (offsets * ups).sum(axis=1)) * np.exp(
        -1j * sprites["angle"]
    )
    u, v = np.abs(turned.real) / sprites["half_width"], np.abs(turned.imag) / sprites["half_height"]
    met = np.where(sprites["kind"] & layouts.SPRITE_ROUND, np.hypot(u, v), np.maximum(u, v)) <= 1
    met &= (sprites["kind"] & layouts.SPRITE_LABELLED > 0) & (sprites["color"][:, 3] > 0)
    met &= (near <= distances) & (distances < far) & ~np.isin(sprites["entity"], list(left_out))
    if not met.any():
        return None
    first = np.where(met, distances, np.inf).argmin()
    distance = float(distances[first])
    return RayHit(
        int(sprites["entity"][first]), distance, ray.at(distance), tuple((normals[first] + 0.0).tolist())
    )

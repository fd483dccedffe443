"""Where a model's origin goes."""

from typing import Literal

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.geometry.aabb import Aabb

OriginMode = Literal["raw", "bbox_center", "bbox_bottom_center"]


def pivot_offset(bounds: Aabb | None, mode: OriginMode) -> Floats:
    """What to add to a model's points to bring its pivot to the origin.

    A model whose size is not finite has no pivot to find, and stays where it was authored.
    """
    if mode == "raw" or bounds is None or not np.isfinite(bounds.size).all():
        return np.zeros(3)
    pivot = bounds.center
    if mode == "bbox_bottom_center":
        pivot[1] = bounds.min[1]
    return 0.0 - pivot  # unlike plain negation, this gives no -0.0

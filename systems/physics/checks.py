"""What may reach an engine. Past these bounds, Rapier's 32-bit numbers overflow or lose all meaning."""

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.errors import InvalidValueError
from cubelet_core.physics.poses import Vec

MAX_DISTANCE = 1e9  # metres from the origin
SIZES = (1e-5, 1e6)  # metres
MASSES = (1e-15, 1e18)  # kg
MAX_SPEED = 1e6  # m/s and rad/s, and for gravity m/s²


def vector(value: ArrayLike, subject: str, most: float) -> Vec:
    """Three plain floats, none further from zero than `most`."""
    try:
        x, y, z = np.asarray(value, np.float64).tolist()
        if abs(x) <= most and abs(y) <= most and abs(z) <= most:
            return x, y, z
    except (TypeError, ValueError):
        raise InvalidValueError(f"{subject} takes 3 numbers, not {value!r:.80}") from None
    raise InvalidValueError(f"{subject} must be finite and within ±{most:g}, not ({x:g}, {y:g}, {z:g})")


def within(value: float, subject: str, bounds: tuple[float, float]) -> float:
    if not bounds[0] <= value <= bounds[1]:
        raise InvalidValueError(f"{subject} must be between {bounds[0]:g} and {bounds[1]:g}, not {value:g}")
    return float(value)

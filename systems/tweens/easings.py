"""Robert Penner's easing curves, on arrays of shares from 0 to 1."""

from collections.abc import Callable

import numpy as np

from cubelet_core.arrays import Floats

_OVERSHOOT = 1.70158  # by a tenth of the way


def _bounce(t: Floats) -> Floats:
    """The highest of four parabolas, each a quarter as high as the one before."""
    x = 2.75 * (1 - t[:, None]) - (0, 1.5, 2.25, 2.625)
    heights: Floats = ((1, 1 / 4, 1 / 16, 1 / 64) - x * x).max(axis=1)
    return heights


_EASE_IN: dict[str, Callable[[Floats], Floats]] = {
    "sine": lambda t: 1 - np.cos(t * np.pi / 2),
    "quad": lambda t: t**2,
    "cubic": lambda t: t**3,
    "quart": lambda t: t**4,
    "quint": lambda t: t**5,
    "expo": lambda t: (t > 0) * 2 ** (10 * t - 10),
    "circ": lambda t: 1 - np.sqrt(1 - t * t),
    "back": lambda t: t * t * ((_OVERSHOOT + 1) * t - _OVERSHOOT),
    "elastic": lambda t: (t > 0) * 2 ** (10 * t - 10) * np.cos((t - 1) * 2 * np.pi / 0.3),
    "bounce": _bounce,
}


def eased(easing: str, t: Floats) -> Floats:
    if easing == "linear":
        return t
    family, _, ends = easing.partition("_")
    curve = _EASE_IN[family]
    if ends == "in":
        return curve(t)
    if ends == "out":
        return 1 - curve(1 - t)
    half = curve(1 - np.abs(2 * t - 1)) / 2
    return np.where(t < 0.5, half, 1 - half)

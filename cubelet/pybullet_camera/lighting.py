"""TinyRenderer's light, as Cubelet's.

It shows an sRGB colour times ambient + (diffuse · cosine + a highlight) · the light's colour. Cubelet adds
light linearly, so the two are made to agree on surfaces that face away from the light and on those that face
it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from components.light import Light
from cubelet_core.errors import InvalidValueError
from ecs.world import World

_GAMMA = 2.2  # scaling an sRGB colour scales its light by about this power
_MEAN_HIGHLIGHT = 0.5


class Lighting(NamedTuple):
    """With TinyRenderer's defaults. `direction` is towards the light."""

    direction: tuple[float, ...] = (-50, 30, 100)
    color: tuple[float, ...] = (1, 1, 1)
    shadow: float = 0
    ambient: float = 0.6
    diffuse: float = 0.35
    specular: float = 0.05

    def updated(self, **arguments: Any) -> "Lighting":
        """As in PyBullet, None or a negative number leaves a setting as it was."""
        changes: dict[str, Any] = {}
        for (name, given), field in zip(arguments.items(), self._fields, strict=True):
            if given is not None:
                is_vector = field in ("direction", "color")
                numbers = _finite(given, name, (3,) if is_vector else ())
                if is_vector or numbers >= 0:
                    changes[field] = tuple(numbers) if is_vector else numbers
        return self._replace(**changes)


class Lights:
    """The ambient light and the sun of a world."""

    def __init__(self, world: World) -> None:
        self._ambient, self._sun = Light(light_type="ambient"), Light(intensity=math.pi)
        world.spawn(self._ambient, name="Ambient light")
        world.spawn(self._sun, name="Sun")
        self._show(Lighting())

    def update(self, **arguments: Any) -> None:
        """Takes `getCameraImage`'s arguments, in the order of `Lighting`'s fields."""
        if (lighting := self._lighting.updated(**arguments)) != self._lighting:
            self._show(lighting)

    def _show(self, lighting: Lighting) -> None:
        shade, sun = lighting.ambient**_GAMMA, self._sun
        direct = (lighting.diffuse + _MEAN_HIGHLIGHT * lighting.specular) * any(lighting.direction)
        red, green, blue = (
            (lighting.ambient + direct * max(channel, 0)) ** _GAMMA - shade for channel in lighting.color
        )
        self._ambient.intensity = math.pi * shade
        sun.color, sun.cast_shadow = (red, green, blue), bool(lighting.shadow)
        sun.direction_x, sun.direction_y, sun.direction_z = (-part for part in lighting.direction)
        self._lighting = lighting


def _finite(given: Any, name: str, shape: tuple[int, ...]) -> Any:
    try:
        numbers = np.asarray(given, np.float32)  # as PyBullet holds them
    except (TypeError, ValueError, OverflowError):
        numbers = np.array(np.nan)
    if numbers.shape != shape or not np.isfinite(numbers).all():
        wanted = "three finite numbers" if shape else "a finite number"
        raise InvalidValueError(f"{name} must be {wanted}, not {given!r:.80}")
    return numbers.tolist()

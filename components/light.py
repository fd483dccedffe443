"""Light sources."""

import math
from typing import Annotated, Literal

from msgspec import Meta

from components.transform import Transform
from components.values import Finite, Fraction, NonNegative, Positive, Rgb
from ecs.component import Component


class Light(Component):
    """A light source. A world with neither this nor an `Environment` gets a neutral default lighting."""

    requires = (Transform,)

    light_type: Literal["directional", "ambient", "point", "spot"] = "directional"
    color: Rgb = (1, 1, 1)
    """Linear."""
    intensity: NonNegative = 1
    """As in Three.js: π shows a surface in its own colour under a directional or ambient light, so 1 is
    rather dim.
    """
    enabled: bool = True

    direction_x: Finite = 0
    """With the next two, the way that directional and spot light travels, in world axes unless
    `follow_rotation` is set.
    """
    direction_y: Finite = -1
    direction_z: Finite = 0

    range: NonNegative = 10
    """Metres at which point and spot light has faded to nothing, by (1 - (distance / range)⁴)²; 0 is
    unlimited.
    """
    decay: NonNegative = 1
    """The power of the distance by which it weakens; 2 is physical."""
    angle: Annotated[float, Meta(gt=0, le=math.pi)] = math.pi / 6
    """A spot's half-angle, in radians."""
    penumbra: Fraction = 0.1
    """The soft share of that angle."""

    cast_shadow: bool = True
    """At most four point lights cast shadows in a view: of those that reach into it, the ones with the
    greatest intensity / (1 + distance²) from the camera. The others shine through walls, and a shadow comes
    or goes at once when that order changes.
    """
    shadow_map_size: Annotated[int, Meta(ge=16, le=8192)] = 1024
    """Texels a side. Each of a point light's six maps has half as many, from 64 to 1024, so they take 6 MiB
    by default and never over 24.
    """
    shadow_distance: Positive = 40
    """Metres from the camera up to which a directional light is sure to have shadows. Less is sharper."""
    follow_rotation: bool = False
    """Whether the direction is in the entity's own axes, so that it turns with the entity."""

"""Image-based light."""

from components.values import FilePath, Finite, NonNegative
from ecs.component import Component


class Environment(Component):
    """Light from all around, which a `Camera` sees its world in. It takes the place of the default lights."""

    texture: FilePath = ""
    """An equirectangular `.hdr`, PNG, JPEG or WebP image. By default the camera's `sky`, or else a studio."""
    intensity: NonNegative = 1
    background: bool = False
    """Whether it shows behind everything, in place of the camera's own background."""
    rotation: Finite = 0
    """Degrees about +Y."""

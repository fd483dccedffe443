"""Image-based light."""

from components.values import FilePath, Finite, NonNegative
from ecs.component import Component


class Environment(Component):
    """Image-based light from all around a `Camera`. It adds to any `Light`, and replaces the default lights.

    It casts no shadows, and an occlusion map darkens it. An image is prefiltered once for the whole process,
    for eleven steps of roughness. Changing `intensity` or `rotation` costs nothing; changing the camera's
    `sky` prefilters it again.
    """

    texture: FilePath = ""
    """An equirectangular `.hdr`, PNG, JPEG or WebP image, with +X at its middle. At most 1536x768 texels are
    used, and light up to 65,408. One that cannot be read warns, and gives no environment. By default the
    camera's `sky`, or else a studio.
    """
    intensity: NonNegative = 1
    """Scales the light and the background. An even white of 1 shows a matt surface in
    about its own colour.
    """
    background: bool = False
    """Whether it shows behind everything, in place of the camera's own background. It is not fogged."""
    rotation: Finite = 0
    """Degrees about +Y."""

"""What surrounds the geometry: lights, background and atmosphere."""

from dataclasses import dataclass
from typing import Literal

from cubelet_core.arrays import Ints32
from cubelet_core.assets.model import Image

Triple = tuple[float, float, float]
ToneMapping = Literal["none", "linear", "reinhard", "cineon", "aces", "agx", "neutral"]


@dataclass(frozen=True)
class Light:
    """A light in world space. `color` is linear and includes the intensity, in Three.js's units."""

    kind: Literal["directional", "point", "spot"]
    color: Triple
    position: Triple = (0, 0, 0)
    direction: Triple = (0, -1, 0)  # the way the light travels
    range: float = 0  # metres; 0 is unlimited
    decay: float = 2
    angle: float = 0.5  # a spot's half-angle, in radians
    penumbra: float = 0  # the soft share of that angle
    shadow_size: int = 0  # texels a side; 0 for no shadow
    shadow_distance: float = 40  # metres from the camera within which a directional light has shadows


@dataclass(frozen=True)
class Gradient:
    """A sky's sRGB colours, from 0 to 1."""

    zenith: Triple
    horizon: Triple
    ground: Triple


@dataclass(frozen=True)
class Fog:
    """Fog of an sRGB colour, which begins at the depth `near` and hides everything from `far`."""

    color: Triple
    near: float
    far: float


@dataclass(frozen=True, eq=False)
class EnvironmentMap:
    """Light from all directions, prefiltered. `environment.py` makes it, and describes its `texels`."""

    texels: Ints32


@dataclass(frozen=True)
class Environment:
    map: EnvironmentMap
    intensity: float = 1
    rotation: float = 0  # radians about +Y
    background: bool = False  # whether it shows in place of the settings' background


@dataclass(frozen=True, eq=False)
class RenderSettings:
    """They compare by identity, so that renderers can keep what they work out from them."""

    lights: tuple[Light, ...] = ()
    ambient: Triple = (0, 0, 0)  # linear, with the intensity
    # An sRGB colour with alpha, a sky, or an image that is stretched over the frame.
    background: tuple[float, float, float, float] | Gradient | Image = (0, 0, 0, 1)
    fog: Fog | None = None
    tone_mapping: ToneMapping = "none"
    exposure: float = 1
    antialias: bool = False
    environment: Environment | None = None

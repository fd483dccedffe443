"""Quads that face the camera: one for an entity, or many from an emitter."""

from typing import Annotated, Literal

from msgspec import Meta

from components.material import Color, TextureSource
from components.transform import Transform
from components.values import Finite, Fraction, HexColor, NonNegative, Vec3
from ecs.component import Component

SpriteShape = Literal["soft", "disc", "square"]
BlendMode = Literal["alpha", "additive"]

_Cells = Annotated[int, Meta(ge=1, le=32)]
_Count = Annotated[int, Meta(ge=0, le=4_000_000)]
_Lifetime = Annotated[float, Meta(ge=1e-3, le=1e6)]
# msgspec 0.23 crashes on a union of a bounded float and a tuple of fixed length.
_TWO = Meta(min_length=2, max_length=2)
_KEYS = Meta(min_length=1, max_length=61)


class Billboard(Component):
    """An unlit picture that is centred on its entity's position, and faces every camera that looks at it."""

    requires = (Transform,)

    texture: TextureSource | None = None
    """A file, an `Image` or an array of pixels, with alpha."""
    size: NonNegative | Annotated[tuple[NonNegative, ...], _TWO] = 1
    """Metres, or a width and a height, times the Transform's scale. One number is the height of a texture."""
    color: Color = "#ffffff"
    """sRGB. It multiplies the texture."""
    opacity: Fraction = 1
    rotation: Finite = 0
    """Degrees, anticlockwise on the screen. The Transform's rotation has no effect."""
    upright: bool = False
    """It turns only about the world's vertical, as a tree would."""
    shape: SpriteShape = "square"
    """What it is without a texture."""
    blend: BlendMode = "alpha"
    """"additive" adds light, for fire and glows."""
    nearest: bool = False
    """Texels show as squares, for pixel art."""
    sheet: tuple[_Cells, _Cells] = (1, 1)
    """The columns and rows of the frames in the texture."""
    frame: Annotated[int, Meta(ge=0, le=2**31)] = 0
    """Counted by rows from the top left. It wraps around."""
    enabled: bool = True


class ParticleEmitter(Component):
    """Emits unlit particles that face the camera and do not collide.

    Two numbers for `lifetime`, `speed`, `rotation` or `spin` are a range, from which each particle draws.
    Several for `size`, `color` or `opacity` are spread evenly over a particle's life. Assigning looks,
    `gravity` or `drag` changes the living particles too.

    Particles go at once with their emitter; to let them die out, clear `emitting` and set `despawn`. They
    move in fixed steps, so a recording or a snapshot replays them exactly. A save keeps `time` and `seed`,
    and loading works them out again: a trail, particles from `emit` and those of an emitter that is switched
    off are lost.
    """

    requires = (Transform,)

    rate: Annotated[float, Meta(ge=0, le=1e7)] = 0
    """Particles a second."""
    burst: _Count = 0
    """Particles at once, at `time` 0."""
    burst_interval: Annotated[float, Meta(ge=1e-3, le=1e9)] | None = None
    """Seconds after which the burst comes again."""
    duration: NonNegative | None = None
    """The `time` at which it stops emitting."""
    emitting: bool = True
    """Otherwise `time` stands still, and the particles live out their lives."""
    despawn: bool = False
    """Whether its entity is despawned at `ParticlesEnded`."""

    lifetime: _Lifetime | Annotated[tuple[_Lifetime, ...], _TWO] = 1
    """Seconds."""
    speed: Finite | Annotated[tuple[Finite, ...], _TWO] = (1, 2)
    """Metres a second, at birth."""
    direction: Vec3 = (0, 1, 0)
    """In the entity's space."""
    spread: Annotated[float, Meta(ge=0, le=180)] = 180
    """The most degrees between `direction` and a particle's own."""
    radius: NonNegative = 0
    """Particles are born within a ball of this radius, in the entity's space."""
    box: Vec3 = (0, 0, 0)
    """Or within a box of this size. The Transform's scale stretches these two, and nothing else."""
    gravity: Vec3 = (0, 0, 0)
    """Metres a second squared."""
    drag: NonNegative = 0
    """Per second: speed falls by a factor of e in 1 / `drag` seconds."""
    local: bool = False
    """Particles move and turn with the entity, and so does `gravity`. Otherwise they stay
    behind as a trail.
    """

    size: NonNegative | Annotated[tuple[NonNegative, ...], _KEYS] = 0.1
    """Metres across."""
    size_variation: Fraction = 0
    """Each particle is smaller by a random share, up to this."""
    color: HexColor | Annotated[tuple[HexColor, ...], _KEYS] = "#ffffff"
    opacity: Fraction | Annotated[tuple[Fraction, ...], _KEYS] = (1, 0)
    rotation: Finite | Annotated[tuple[Finite, ...], _TWO] = 0
    """Degrees at birth, anticlockwise on the screen."""
    spin: Finite | Annotated[tuple[Finite, ...], _TWO] = 0
    """Degrees a second."""
    texture: TextureSource | None = None
    shape: SpriteShape = "soft"
    """What a particle is without a texture."""
    blend: BlendMode = "alpha"
    """"additive" adds light, for fire and glows."""
    nearest: bool = False
    """Texels show as squares, for pixel art."""
    sheet: tuple[_Cells, _Cells] = (1, 1)
    """The columns and rows of the frames in the texture. Each particle plays them once."""

    seed: Annotated[int, Meta(ge=0, le=2**53)] | None = None
    """Equal seeds give equal particles. None becomes the entity's id."""
    time: Annotated[float, Meta(ge=0, le=1e9)] = 0
    """Seconds for which it has emitted; assign 0 to start again. A new emitter begins with the particles of
    that past, so 2 gives a fire that is burning already.
    """
    pending: _Count = 0
    """What `emit` has asked of the next step."""

    def emit(self, count: int) -> None:
        """Emit so many more particles in the next step, whether it is `emitting` or not."""
        self.pending += count

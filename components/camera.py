"""Cameras, and the sky and air that they see."""

from typing import Annotated, Literal

from msgspec import Meta, field

from components.environment import Environment
from components.transform import Transform
from components.values import (
    EntityRef,
    FilePath,
    Finite,
    Fraction,
    HexColor,
    KeyedVec3,
    NonNegative,
    Positive,
    Rgba,
    Rotation,
    Vec3,
)
from cubelet_core.raster.settings import ToneMapping
from ecs.component import Component

CameraMode = Literal["first_person", "third_person", "free", "orbit", "fit"]
StereoLayout = Literal["side_by_side", "anaglyph"]
_Row3 = tuple[Finite, Finite, Finite]
_Row4 = tuple[Finite, Finite, Finite, Finite]
_Pixels = Annotated[int, Meta(gt=0, le=1_000_000)]

SHOWS_SKY = ("skybox", None)  # values of `clear_flags`
KEEPS_WHAT_IS_UNDER = ("depthOnly", "dontClear")
FRAMING_FOV = 35  # degrees, of the camera that stands in where a file has none


class Sky(Component):
    """A gradient of sRGB colours by elevation. Give a `Fog` its `horizon`, and the ground melts into it."""

    zenith: HexColor = "#4a86d8"
    horizon: HexColor = "#d5e6f2"
    ground: HexColor = "#9aa79b"


class Fog(Component):
    """Begins `near` metres ahead, and hides everything from `far`."""

    color: HexColor = "#d5e6f2"
    near: NonNegative = 20
    far: Positive = 100


class Rect(Component):
    """Fractions of the frame, from its bottom left corner."""

    x: Fraction = 0
    y: Fraction = 0
    width: Fraction = 1
    height: Fraction = 1


class Stereo(Component):
    """Makes a `Camera` draw two eyes, with parallel axes and off-axis frusta, as in Three.js.

    A point at depth z lies fx · eye_distance · (1 / z - 1 / convergence) pixels further right for the left
    eye than for the right one. An orthographic camera's eyes turn inwards instead.
    """

    layout: StereoLayout = "side_by_side"
    """The left eye in the left half, unsqueezed; or half-colour for red-cyan glasses, in which red is the
    left eye's brightness, and green and blue are the right eye's.
    """
    eye_distance: NonNegative | None = None
    """Metres between the eyes. By default a thirtieth of the `convergence`, which suits any scale. Life size
    is 0.064.
    """
    convergence: Positive | None = None
    """Metres ahead at which both pictures agree. By default at the point that the camera faces, or 1.92."""
    head_position: Vec3 = (0, 0, 0)
    """From the camera to the point between the eyes, in metres: +X is left, +Y up and +Z ahead."""
    head_rotation: Rotation = (0, 0, 0)
    """How the head is turned in those axes: three Euler angles in degrees, or a quaternion x, y, z, w."""


class Camera(Component):
    """Looks along its entity's +Z, unless `look_at` or `mode` says otherwise.

    Pictures come from the oldest camera with `is_main`, or else the oldest camera. A world without one is
    framed whole. A camera moves and turns with its parents, and their scale does not tilt it.

    The modes move the view in fixed steps and leave the entity where it is, so a picture does not depend on
    how many were taken before it.
    """

    requires = (Transform,)

    fov: Annotated[float, Meta(gt=0, lt=180)] = 60
    """Vertical, in degrees."""
    near: Positive = 0.1
    """Metres."""
    far: Positive = 100
    """Metres."""
    projection_type: Literal["perspective", "orthographic"] = "perspective"
    orthographic_size: Positive = 10
    """Half the height of an orthographic view, in metres."""
    is_main: bool = False
    viewport_rect: Rect = field(default_factory=Rect)
    """Where it draws, for split screens and insets. Every camera with less than the whole frame shows, beside
    the main one. Each pixel's depth and id are those of the camera that drew it.
    """
    depth: Finite = 0
    """Viewports with a greater depth lie on top."""

    look_at: Vec3 | None = None
    """A point in the world to face."""
    mode: CameraMode | None = None
    """"first_person" looks from the target, with a level horizon on a drone or a character. "third_person"
    follows it. "free" flies through walls, and takes the movement keys from the game. "orbit" can be dragged
    round what it faces, and "fit" frames everything. `--camera` and `App.camera_mode` beat this.
    """
    follow_target: EntityRef = None
    """The entity that the modes go with. By default the first drone, character or vehicle, with navigation
    agents last. In a scene, the id 0 means none.
    """
    follow_offset: KeyedVec3 = (0, 5, -10)
    """Where the third-person camera is, from its target."""
    focus_offset: KeyedVec3 = (0, 0, 0)
    """The point that it faces, from its target."""
    follow_rotation: bool = False
    """Whether those two turn with the target's heading. Otherwise they are in the world's axes."""
    enable_smoothing: bool = False
    """After moving the target far, `App.cut_camera` makes a smoothed camera jump there."""
    smoothing_speed: NonNegative = 2
    """With smoothing, each step covers this times its seconds of the way to the camera's place."""
    rotation_smoothing: NonNegative = 1.5
    """The same for the way that it faces."""
    avoid_walls: bool = True
    """Whether the third-person camera ducks under ceilings and closes in before walls. Neither it nor its
    near plane is then in a collider, and the middle of the target's mesh stays in sight.
    """
    eye_offset: KeyedVec3 = (0, 0, 0)
    """Where the first-person camera is, from its target or from a character's eyes. It turns with them."""
    fly_speed: NonNegative = 6
    """Of the free camera, in m/s."""
    control_mode: Literal["free", "locked"] = "free"
    """A locked camera cannot be dragged. The editor's cameras have a `follow_target` and no `mode`: a free
    one faces the target from where it stands, and a locked one follows it if smoothing is on.
    """

    clear_flags: Literal["skybox", "solidColor", "depthOnly", "dontClear"] | None = None
    """With "skybox" it shows the `skybox_texture`, the `sky` or grey; the others show the `background_color`.
    By default, whichever of them is given."""
    background_color: Rgba | None = None
    """sRGB, with optional alpha."""
    skybox_texture: FilePath = ""
    """An image that is stretched over the frame."""
    sky: Sky | None = None
    fog: Fog | None = None
    tone_mapping: ToneMapping = "none"
    """"neutral" is Khronos PBR Neutral. Of the backgrounds, only an environment is tone-mapped."""
    tone_mapping_exposure: NonNegative = 1
    """It multiplies the light before the curve."""
    antialias: bool = False
    """Smooths edges, but not highlights, with four samples a pixel (MSAA). Depth and ids stay those of the
    pixel's centre.
    """
    hide_target: bool | None = None
    """Whether the first person leaves out its target and all under it. By default, a character's head."""
    environment: Environment | None = None

    intrinsics: tuple[_Row3, _Row3, _Row3] | None = None
    """OpenCV's matrix K, in place of `fov` or `orthographic_size`. Pixel centres are at whole numbers. The
    focal lengths may differ, and the principal point may be outside the picture. Skew is refused, and there
    is no lens distortion. An orthographic camera's focal lengths are pixels per metre.
    """
    image_size: tuple[_Pixels, _Pixels] | None = None
    """The width and height that `intrinsics` are for; other frames show the same, resized. By default they
    hold for any size, which crops or extends the picture.
    """
    world_from_camera: tuple[_Row4, _Row4, _Row4, _Row4] | None = None
    """A pose in place of its entity's, with OpenCV's axes: x to the right, y down and z ahead. A rounded
    rotation is made exact, and one that scales or mirrors is refused.
    """
    up: Vec3 = (0, 1, 0)
    """The world's vertical, for `look_at`, framing, orbiting, turntables, the sky, the environment and the
    default lights: (0, 0, 1) for a Z-up world. Gravity, characters and the cameras that follow or fly keep to
    +Y.
    """
    stereo: Stereo | None = None

"""The cameras' resources, and which camera does what."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from components.camera import Camera, CameraMode, StereoLayout
from components.character import CharacterController
from components.drone import Drone
from components.navigation import NavigationAgent
from components.transform import Transform
from components.vehicle import Vehicle
from cubelet_core.arrays import Floats
from cubelet_core.physics.poses import Vec, add
from cubelet_core.raster.view import View
from ecs.world import World


class Eyes(NamedTuple):
    """A `Stereo` with its defaults worked out. Distances are in metres."""

    layout: StereoLayout
    distance: float
    convergence: float
    size: tuple[int, int]  # of the picture that holds both


class CameraView(NamedTuple):
    """What one camera sees in one picture. It is passed from stage to stage, and kept nowhere."""

    entity: int | None  # None where a stand-in frames a world that has no camera
    camera: Camera
    mode: CameraMode | None  # the one in use
    view: View
    size: tuple[int, int]  # in pixels
    focus: Floats | None  # the point that it faces, if it was given one
    hidden: int | None = None  # an entity that it does not draw, with its descendants; their shadows stay
    eyes: Eyes | None = None  # with them, `view` is from between the two, and `size` is each one's

    @property
    def aspect(self) -> float:
        return self.size[0] / self.size[1]

    @property
    def is_fitted(self) -> bool:
        """Whether it frames everything."""
        return self.entity is None or self.mode == "fit"


class CameraPose(NamedTuple):
    """Where a camera that does not roll is. The yaw is in radians, and the pitch in degrees upwards."""

    eye: Vec
    yaw: float
    pitch: float

    @classmethod
    def looking(cls, eye: Vec, direction: Vec) -> "CameraPose":
        x, y, z = direction
        return cls(eye, math.atan2(x, z), math.degrees(math.atan2(y, math.hypot(x, z))))

    def towards(self, other: "CameraPose", moving: float, turning: float) -> "CameraPose":
        """These shares of the way to another, turning the short way round."""
        return CameraPose(
            add(self.eye, add(other.eye, self.eye, -1), moving),
            self.yaw + math.remainder(other.yaw - self.yaw, math.tau) * turning,
            self.pitch + (other.pitch - self.pitch) * turning,
        )


@dataclass
class CameraPoses:
    """A resource: each self-moving camera's mode, and its poses before and after the last step."""

    by_camera: dict[int, tuple[CameraMode, CameraPose, CameraPose]] = field(default_factory=dict)

    def cut(self) -> None:
        """Make smoothed cameras jump to their targets, and a free one go back to its entity."""
        self.by_camera.clear()


def main_camera(world: World) -> int | None:
    cameras = [(not camera.is_main, entity) for entity, camera, _ in world.query(Camera, Transform)]
    return min(cameras)[1] if cameras else None


def has_target(world: World, camera: Camera) -> bool:
    """A despawned `follow_target` counts as none, which is also how a save records it."""
    return camera.follow_target is not None and world.alive(camera.follow_target)


def own_mode(world: World, camera: Camera) -> CameraMode | None:
    """Its `mode`, or else what the editor makes of its follow settings."""
    if camera.mode or not has_target(world, camera):
        return camera.mode
    if camera.control_mode == "free":
        return "orbit"
    return "third_person" if camera.enable_smoothing else None


def target_of(world: World, camera: Camera) -> int | None:
    """Its `follow_target`, or else the oldest drone, character or vehicle. Agents come last."""
    if camera.follow_target is not None and has_target(world, camera):
        return camera.follow_target if world.has(camera.follow_target, Transform) else None
    players = (
        match[0] for kind in (Drone, CharacterController, Vehicle) for match in world.query(kind, Transform)
    )
    return min(players, key=lambda player: (world.has(player, NavigationAgent), player), default=None)

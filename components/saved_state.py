"""What a save holds of an entity beside its components."""

from typing import Annotated

from msgspec import Meta

from components.camera import CameraMode
from components.values import Finite, Positive, Vec3
from ecs.component import Component

Pose = Annotated[tuple[Finite, ...], Meta(min_length=7, max_length=7)]
"""A position, and then a quaternion x, y, z, w."""


class SavedState(Component):
    """An entity's `savedState`: what the systems knew of it, so that a loaded world goes on alike."""

    without: tuple[str, ...] = ()
    """Components that loading would add by itself, and that the entity did not have."""
    applied_force: tuple[Vec3, Vec3] | None = None
    """The force and the torque that were applied for the next step."""
    previous_pose: Pose | None = None
    """Where a kinematic body stood in the world after the last step, if it has been moved since."""
    last_velocities: tuple[Vec3, Vec3] | None = None
    """How fast a kinematic body moved and turned in the last step."""
    joint_frames: tuple[Pose, Pose] | None = None
    """The joint's frame in each of its bodies."""
    joint_detached: bool = False
    """The joint has lost one of its bodies, and does nothing."""
    connected_body_despawned: bool = False
    joint_position: Finite | None = None
    """A hinge's angle in radians, whole turns included, or the metres that a tether was made with."""
    character_shape: tuple[Finite, Positive, Positive, Positive] | None = None
    """In metres, as a character's body was set up: its soles' level, ride height, height and radius."""
    camera_pose: tuple[CameraMode, Vec3, Finite, Finite] | None = None
    """A free or smoothed camera's mode, position, yaw in radians and pitch in degrees."""

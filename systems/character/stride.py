"""One character's step: from what it wants and what its rays find, to its velocity."""

import math

from components.character import CharacterController
from cubelet_core.physics.poses import ZERO, Vec
from cubelet_core.physics.queries import RayBundle
from systems.character.body import CharacterShape
from systems.character.ground_probe import GroundProbe
from systems.physics.bodies import BodyRecord, Velocities
from systems.physics.support import Supports

_ACCELERATION = 10.0  # top speeds gained or lost in a second, unless it has its own
_AIR_CONTROL = 0.3  # of its acceleration
_MIN_TOP_SPEED = 1.0  # m/s: one that cannot walk can still stop
_RIDE_SPRING = 30.0  # 1/s: how fast the feet close on the ground
_STEADY = 1e-5  # of its speed: less of a change is an engine's rounding
_TOUCHING = 0.02  # metres: feet that are further above the ground do not press on it


class Stride:
    """Make it, let its `probe` find the ground, `plan`, let the probe look ahead, and `finish`."""

    __slots__ = (
        "_angular_velocity",
        "_gravity",
        "_ground_velocity",
        "_jumps",
        "_velocity",
        "_x",
        "_z",
        "character",
        "probe",
        "record",
        "spin",
        "turn",
        "way_x",
        "way_z",
    )

    def __init__(
        self,
        character: CharacterController,
        record: BodyRecord,
        shape: CharacterShape,
        position: Vec,
        velocities: Velocities,
        mask: int,
        gravity: float,
        dt: float,
    ) -> None:
        velocity, self._angular_velocity = velocities
        self.character, self.record, self._velocity = character, record, velocity
        self._gravity = gravity = gravity * character.gravity_scale
        self.way_x = self.way_z = 0.0
        """Where it wants to walk, as a share of its top speed."""
        self.turn = self.spin = 0.0
        """Radians by which it turns by itself, and by which the ground turns it."""
        self._jumps = False
        # One who stands keeps to ground that drops away by a step; one who falls, to what it reaches now.
        soles, ride_height, _, radius = shape
        if character.is_grounded:
            reach = ride_height if ride_height > radius else radius
        else:
            reach = max(-(velocity[1] + gravity * dt) * dt, 0.0)
        feet = position[0], position[1] + soles, position[2]
        self.probe = GroundProbe(record.entity, feet, shape, character.slope_limit, mask, reach)

    def want(self, heading: float, right: float, forward: float, jumps: bool) -> None:
        self._jumps = jumps
        if right or forward:
            sine, cosine, length = math.sin(heading), math.cos(heading), math.hypot(right, forward)
            if length > 1:
                right, forward = right / length, forward / length
            self.way_x, self.way_z = forward * sine - right * cosine, forward * cosine + right * sine

    def cast_middle(self) -> RayBundle:
        """It looks where it goes, and where it strives to: along a steep bank, that is at the bank."""
        (x, _, z), speed = self._velocity, self.character.max_speed
        return self.probe.cast_middle((x, z), (self.way_x * speed - x, self.way_z * speed - z))

    def plan(self, supports: Supports, dt: float) -> tuple[Vec, Vec] | None:
        """Works out the level velocity, and gives the box in which to look for obstacles."""
        character, probe, (x, _, z) = self.character, self.probe, self._velocity
        speed, acceleration, under = character.max_speed, character.acceleration, ZERO
        if acceleration is None:
            acceleration = _ACCELERATION * (speed if speed > _MIN_TOP_SPEED else _MIN_TOP_SPEED)
        if probe.ground is None:
            acceleration *= _AIR_CONTROL
        else:
            under, spin = supports.motion(probe.ground[0], probe.feet, dt)
            if spin:
                self.spin = spin * dt
                if character.is_grounded and not character.stagger:  # going round takes none of its effort
                    sine, cosine = math.sin(self.spin), math.cos(self.spin)
                    x, z = x * cosine + z * sine, z * cosine - x * sine
        more_x, more_z = under[0] + self.way_x * speed - x, under[2] + self.way_z * speed - z
        if character.stagger:  # it regains its footing evenly, over the time that is left
            share = dt / max(character.stagger, dt)
        else:
            needed = math.hypot(more_x, more_z)
            share = acceleration * dt / needed if needed > acceleration * dt else 1.0
        self._x, self._z, self._ground_velocity = x + more_x * share, z + more_z * share, under
        return probe.box_ahead((self._x - under[0]) * dt, (self._z - under[2]) * dt)

    def finish(self, supports: Supports, dt: float) -> Vec | None:
        """The velocity for the step, or None if the body already moves as it should."""
        character, probe, x, z = self.character, self.probe, self._x, self._z
        (under_x, under_y, under_z), gravity = self._ground_velocity, self._gravity
        for out_x, out_z, clearance in probe.obstacles:  # they are taken to move with the ground
            if (excess := (under_x - x) * out_x + (under_z - z) * out_z - clearance / dt) > 0:
                x, z = x + out_x * excess, z + out_z * excess

        y, stands, stood = self._velocity[1] + gravity * dt, False, character.is_grounded
        clings = stood and not character.stagger
        if ground := probe.ground:
            (slope_x, slope_y, slope_z), rise = ground[2], probe.rise
            spring = _RIDE_SPRING if (rise > 0 or stood) and _RIDE_SPRING * dt < 1 else 1 / dt
            along = under_y - (slope_x * (x - under_x) + slope_z * (z - under_z)) / slope_y
            lift = rise * spring
            if character.stagger and rise > 0:  # nothing holds it down, so it may only just reach the top
                lift = min(lift, math.sqrt(2 * abs(gravity) * rise))
            standing = along + lift
            stands = clings or y <= standing
            if stands and character.applies_weight and rise > -_TOUCHING:
                supports.press(ground[0], probe.feet, (0.0, self.record.desc.mass.total * gravity, 0.0), dt)
            if stands and self._jumps and not character.stagger:
                y, stands = max(under_y, 0.0) + character.jump_strength + gravity * dt / 2, False
            elif stands and character.applies_weight and under_y < 0:
                y = max(standing, min(y, standing - under_y))  # what it pushes away cannot pull it after
            elif stands:
                y = standing
        elif clings:
            y = min(self._velocity[1], 0.0) + gravity * dt  # or the ride spring would launch it off a ledge
        if stands != stood:
            character.is_grounded = stands
        if not stands:
            self.spin = 0.0
        if character.stagger:
            character.stagger = left if (left := character.stagger - dt) > 1e-9 else 0.0
        steady = math.dist((x, y, z), self._velocity) <= _STEADY * math.hypot(x, z)
        return None if steady and not self.turn and self._angular_velocity == ZERO else (x, y, z)

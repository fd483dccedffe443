"""Lets the user orbit the view around what it faces. The camera's entity stays where it is."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from components.camera import CameraMode
from components.character import CharacterController
from cubelet_core.arrays import Floats
from cubelet_core.display.interface import Button, PointerMoved, Scrolled
from cubelet_core.geometry.rotations import look_matrix, world_from_upright
from cubelet_core.raster.view import View
from ecs.world import World
from systems.bounds import scene_bounds
from systems.camera.state import CameraView
from systems.hud import Hud
from systems.input import Input

_TURN = 4.0  # radians for a drag across the whole frame
_ZOOM = 0.88  # of the distance, per notch
_MAX_PITCH = math.radians(89)


@dataclass
class _Orbit:
    """How far the user has taken the view from the camera's own."""

    distance: float  # from the camera to the point that it turns about
    yaw: float = 0
    pitch: float = 0
    zoom: float = 1
    pan: Floats = field(default_factory=lambda: np.zeros(3))


class OrbitControls:
    """Drag to turn, drag with the right or middle button to slide, scroll to zoom, Home to go back."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._hud, self._input = world.ensure_resource(Hud), world.ensure_resource(Input, world)
        self._orbit: _Orbit | None = None
        self._mode: CameraMode | None = None  # a change of it ends the orbit
        self._held: set[str] = set()
        self._events: list[Button | PointerMoved | Scrolled] = []
        world.events.subscribe(Button, self._events.append)
        world.events.subscribe(PointerMoved, self._events.append)
        world.events.subscribe(Scrolled, self._events.append)

    def reset(self) -> None:
        self._orbit = None

    def apply(self, seen: CameraView) -> CameraView:
        """Take in the pointer's events since the last picture, and turn the main camera's view by them."""
        mode, locked = seen.mode, seen.camera.control_mode == "locked"
        if mode != self._mode:
            self._mode, self._orbit = mode, None
        orbits = not (mode in ("first_person", "free") or (locked and mode not in ("orbit", "fit")))
        for event in self._events:
            if isinstance(event, Button) or (orbits and not self._hud.capture_pointer):
                self._handle(seen, event)
        self._events.clear()
        return seen._replace(view=_orbited(seen.view, self._orbit)) if self._orbit else seen

    def _handle(self, seen: CameraView, event: Button | PointerMoved | Scrolled) -> None:
        if isinstance(event, Button):
            counts = self._may_use(seen, event.name)
            (self._held.add if event.down and counts else self._held.discard)(event.name)
            if event.name == "home" and counts:
                self._orbit = None
            return
        if isinstance(event, Scrolled) and not self._may_use(seen, "scroll"):
            return
        if isinstance(event, PointerMoved) and self._held.isdisjoint(
            ("mouse_left", "mouse_middle", "mouse_right")
        ):
            return
        if "mouse_left" in self._held and isinstance(event, PointerMoved) and self._steers():
            return
        view = seen.view
        orbit = self._orbit = self._orbit or _Orbit(self._distance(seen))
        if isinstance(event, Scrolled):
            orbit.zoom = min(max(orbit.zoom * _ZOOM**event.notches, 1e-3), 1e3)
        elif "mouse_left" in self._held:
            own_pitch = math.asin(min(max(float(view.rotation[:, 2] @ view.up), -1), 1))
            orbit.yaw -= event.dx * _TURN
            orbit.pitch = (
                min(max(own_pitch + orbit.pitch - event.dy * _TURN, -_MAX_PITCH), _MAX_PITCH) - own_pitch
            )
        else:
            width, height = seen.size
            span = 2 * view.half_height * orbit.zoom * (orbit.distance if view.perspective else 1)
            orbit.pan += _orbited(view, orbit).rotation @ (
                event.dx * span * width / height * view.pixel_aspect,
                event.dy * span,
                0,
            )

    def _may_use(self, seen: CameraView, control: str) -> bool:
        """A camera of the mode "orbit" is meant to be dragged. Any other is dragged by the viewer."""
        return seen.mode == "orbit" or self._input.is_viewers(control)

    def _steers(self) -> bool:
        """Whether a character walks by the view. Then it must turn in steps, as a recording has them."""
        return any(character.camera_relative for _, character in self._world.query(CharacterController))

    def _distance(self, seen: CameraView) -> float:
        view, focus = seen.view, seen.focus
        if focus is None:
            bounds = scene_bounds(self._world)
            focus = bounds.center if bounds else np.zeros(3)
        return max(abs(float((focus - view.position) @ view.rotation[:, 2])), 10 * view.near)


def _orbited(view: View, orbit: _Orbit) -> View:
    forward, turn = view.rotation[:, 2], world_from_upright(view.up)
    x, y, z = forward @ turn
    yaw, pitch = math.atan2(x, z) + orbit.yaw, math.asin(min(max(y, -1), 1)) + orbit.pitch
    turned = np.array([math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)])
    distance = orbit.distance * (orbit.zoom if view.perspective else 1)
    return replace(
        view,
        position=view.position + forward * orbit.distance + orbit.pan - turn @ turned * distance,
        rotation=turn @ look_matrix(turned),
        half_height=view.half_height * (1 if view.perspective else orbit.zoom),
        far=view.far + max(distance - orbit.distance, 0),
    )

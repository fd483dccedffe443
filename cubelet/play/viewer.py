"""The keys and texts that every scene has while it plays. A control that the game binds is the game's."""

import itertools
import time
from pathlib import Path

from cubelet.play.playable import Playable
from cubelet.play.showing import with_interface
from cubelet_core.display.interface import Button, Display, InputEvent, PointerMoved, Texts
from cubelet_core.errors import CubeletError
from cubelet_core.frame import OUTPUTS, Frame, check_outputs
from systems.camera.moving import CAMERA_KEYS
from systems.hud import OVERLAYS
from systems.render.viewports import Viewports

_OVERLAY_KEYS = dict(zip(("f2", "f3", "f4", "f5", "f6"), OVERLAYS, strict=True))
_HELP = {
    ("f1", "?"): "this help",
    ("f2",): "bounding boxes",
    ("f3",): "pivots",
    ("f4",): "colliders",
    ("f5",): "live collision regions",
    ("f6",): "time per system",
    ("f7", "p"): "pause",
    ("f8", "."): "single step",
    ("f9",): "screenshot",
    ("f10",): "hide all text",
    ("f11",): "full screen",
    ("mouse_left",): "name an entity",
    ("escape",): "quit",
}
_LABELS = {"mouse_left": "Click", "escape": "Esc"}
_RATE_PERIOD = 0.5  # seconds over which the frame rate is measured
_NOTICE_SECONDS = 4.0
_CLICK_TRAVEL = 0.01  # of the frame; a pointer that goes further is dragging


class Viewer:
    def __init__(self, app: Playable, display: Display, keys: bool) -> None:
        self.holds_replay = False
        """A replay is not paused but held, since a paused step would use up its input."""
        self._has_paused = self._fullscreen = False
        self._display, self._keys = display, keys
        self._app, self._is_coarse = app, getattr(display, "is_coarse", False)
        self._capture = getattr(display, "capture_pointer", lambda captured: None)
        self._outputs = check_outputs(("color", *getattr(display, "outputs", OUTPUTS)))
        self._click: tuple[float, float] | None = None  # where one waits for a frame with depth and ids
        self._captured = self._helping = self._bare = False
        self._single_steps = 0
        self._frame: Frame | None = None  # the one on screen
        self._pointer, self._travel = (0.5, 0.5), 0.0
        self._notice, self._notice_until = "", 0.0
        self._rate, self._counted, self._counting_since = "", 0, time.perf_counter()
        app.hud.is_coarse, app.input.viewer_keys = self._is_coarse, keys

    def switch_to(self, app: Playable) -> None:
        """Go on with a reloaded scene."""
        app.overlays, app.paused, app.fullscreen = self._app.overlays, self._app.paused, self._app.fullscreen
        app.input.viewer_keys = self._keys
        self._app, self._frame, app.hud.is_coarse = app, None, self._is_coarse
        self._notify("Reloaded")

    def close(self) -> None:
        """A program that goes on after `run` must not find its App paused by a key."""
        self._app.input.viewer_keys = True
        if interface := self._app.ui.system:
            interface.leave_display()
        if self._has_paused:
            self._app.paused = False

    def poll(self) -> None:
        """Hand the display's events to the game, and act on those that are the viewer's."""
        app, display = self._app, self._display
        self._has_paused &= app.paused
        if hasattr(display, "escape_quits"):
            display.escape_quits = app.input.is_viewers("escape")
        for event in display.poll():
            self._handle(event)
            app.world.events.emit(event)
        if bool(app.fullscreen) != self._fullscreen and hasattr(display, "set_fullscreen"):
            self._fullscreen = not self._fullscreen
            display.set_fullscreen(self._fullscreen)

    def run_single_steps(self) -> int:
        """Run those that keys asked for, and return their number."""
        steps, self._single_steps = self._single_steps, 0
        if steps and self.holds_replay:
            self._app.step(steps)
        elif steps:
            self._app.paused = False
            self._app.step(steps)
            self._app.paused = True
        return steps

    def draw(self, size: tuple[int, int], elapsed: float) -> Frame:
        self._frame = None  # so that its memory is free for the next
        outputs = OUTPUTS if self._click else self._outputs
        self._frame = self._app.world.resource(Viewports).render(size, elapsed, None, outputs)
        self._name_entity()
        return self._frame

    def texts(self, now: float) -> Texts:
        """What to show with a new frame."""
        hud = self._app.hud
        self._counted += 1
        if (seconds := now - self._counting_since) >= _RATE_PERIOD:
            self._rate, self._counted, self._counting_since = f"{self._counted / seconds:.0f} fps", 0, now
        needs_pointer = self._is_paused or self._helping or self._app.ui.open_menu is not None
        if (captured := hud.capture_pointer and not needs_pointer) != self._captured:
            self._capture(captured)
            self._captured = captured
        if self._bare:
            return {}
        texts = hud.texts()
        status = [str(hud.status)]
        if self._keys:
            status += ["paused" if self._is_paused else self._rate]
            status += [f"{label} help" for label in self._labels(("?", "f1"))[:1]]
        notice = self._notice if now < self._notice_until else ""
        lines = (texts.get("bottom_left"), notice, " | ".join(filter(None, status)))
        if any(lines):
            texts["bottom_left"] = "\n".join(filter(None, lines))
        if self._helping:
            texts.pop("center", None)  # so that the help is drawn last
            own = {" or ".join(self._labels(keys)): meaning for keys, meaning in _HELP.items()}
            cameras = " ".join(self._labels(("1", "2", "3")))
            renamed = {CAMERA_KEYS: " or ".join(filter(None, (*self._labels(("c",)), cameras)))}
            listed = ((renamed.get(keys, keys), meaning) for keys, meaning in (hud.help | own).items())
            texts["center"] = "\n".join(f"{keys}\t{meaning}" for keys, meaning in listed if keys)
        return texts

    @property
    def _is_paused(self) -> bool:
        return self.holds_replay or self._app.paused

    def _labels(self, controls: tuple[str, ...]) -> list[str]:
        usable = (name for name in controls if name not in getattr(self._display, "reserved_keys", ()))
        return [_LABELS.get(name, name.upper()) for name in usable if self._app.input.is_viewers(name)]

    def _handle(self, event: InputEvent) -> None:
        if isinstance(event, PointerMoved):
            self._pointer = event.x, event.y
            self._travel += abs(event.dx) + abs(event.dy)
        elif isinstance(event, Button) and self._app.input.is_viewers(event.name):
            if event.down:
                self._press(event.name)
            elif event.name == "mouse_left" and self._travel < _CLICK_TRAVEL and not self._captured:
                self._click = self._pointer
                self._name_entity()

    def _pause(self, paused: bool) -> None:
        if self.holds_replay or self._app.input.replaying:
            self.holds_replay = paused
        elif paused != self._app.paused:
            self._app.paused = self._has_paused = paused

    def _press(self, name: str) -> None:
        if name in ("f1", "?"):
            self._helping, self._bare = not self._helping, False
        elif overlay := _OVERLAY_KEYS.get(name):
            self._app.overlays ^= {overlay}
            self._notify(f"{overlay.capitalize()} {'on' if overlay in self._app.overlays else 'off'}")
        elif name in ("f7", "p"):
            self._pause(not (self.holds_replay if self._app.input.replaying else self._is_paused))
        elif name in ("f8", "."):
            self._pause(True)
            self._single_steps += 1
        elif name == "f9":
            self._take_screenshot()
        elif name == "f10":
            self._bare, self._helping = not self._bare, False
        elif name == "f11":
            self._app.fullscreen = not self._app.fullscreen
        elif name == "mouse_left":
            self._travel = 0.0

    def _take_screenshot(self) -> None:
        try:
            frame = with_interface(self._app.world, self._frame or self._app.render(), {})
            frame.save(path := unused_picture_name())
            if hasattr(self._display, "offer_file"):
                self._display.offer_file(path)
            self._notify(f"Saved {path}")
        except CubeletError as error:
            self._notify(str(error))

    def _name_entity(self) -> None:
        frame, world = self._frame, self._app.world
        if not (self._click and frame and frame.outputs == OUTPUTS):
            return
        (x, y), self._click = self._click, None
        if 0 <= x < 1 and 0 <= y < 1:
            pixel = int(y * frame.size[1]), int(x * frame.size[0])
            entity, depth = int(frame.ids[pixel]), frame.depth[pixel]
            self._notify(f"{world.describe(entity)}, {depth:.2f} m ahead" if entity >= 0 else "Nothing there")

    def _notify(self, text: str) -> None:
        self._notice, self._notice_until = text, time.perf_counter() + _NOTICE_SECONDS


def unused_picture_name() -> Path:
    names = itertools.chain(["cubelet.png"], (f"cubelet-{number}.png" for number in itertools.count(2)))
    return next(path for path in map(Path, names) if not path.exists())

"""Plays a world on a display, in real time."""

import math
import time
from collections.abc import Callable

from cubelet.play.playable import Playable, Playing, Quit
from cubelet.play.resolution import DynamicResolution, rate_to_hold
from cubelet.play.showing import show
from cubelet.play.viewer import Viewer
from cubelet_core.display.interface import Display, NoDisplay, Tick
from cubelet_core.errors import InvalidValueError
from ecs.clock import Clock
from ecs.schedule import Schedule
from systems.audio import Audio
from systems.interpolation import Interpolation

Reload = Callable[[], Playable | None]


def play(
    app: Playable,
    display: Display,
    frames: int | None,
    fps: float,
    reload: Reload | None = None,
    viewer_keys: bool = True,
    dynamic_resolution: float | None = None,
) -> None:
    """Until the display asks to leave, or `frames` are shown. An `fps` of 0 is uncapped.

    `reload` is asked before each frame for an App to go on with.
    """
    if not 0 <= fps < math.inf:
        raise InvalidValueError(f"fps cannot be {fps!r}")
    held = rate_to_hold(dynamic_resolution, fps, display)
    loop = Loop(app, display, frames, reload, viewer_keys, DynamicResolution(held) if held else None)
    try:
        getattr(display, "drive", _drive)(loop.tick, fps)
    except BaseException:
        loop.close()
        raise
    app.world.ensure_resource(Playing).outlives_run = not loop.is_closed


def _drive(tick: Tick, fps: float) -> None:
    """For a display that has no clock of its own."""
    due = now = time.perf_counter()
    while tick(now):
        if fps:
            due = max(due + 1 / fps, now)  # a late frame is not made up for
            time.sleep(max(due - time.perf_counter(), 0))
        now = time.perf_counter()


class Loop:
    """Each `tick` takes input, runs the steps that are due, and shows a frame."""

    def __init__(
        self,
        app: Playable,
        display: Display,
        frames: int | None,
        reload: Reload | None,
        viewer_keys: bool,
        resolution: DynamicResolution | None,
    ) -> None:
        app.update()
        self.is_closed = False
        self._app, self._display, self._reload, self._resolution = app, display, reload, resolution
        self._viewer = Viewer(app, display, viewer_keys)
        self._frames_left = math.inf if frames is None else frames
        self._last: float | None = None
        self._events = app.world.events
        self._events.subscribe(Quit, self._quit)

    def tick(self, now: float) -> bool:
        """`now` is in seconds, from any origin. It returns False, and closes the loop, when play is over."""
        if self._frames_left <= 0 or self._display.should_exit:
            self.close()
            return False
        self._frames_left -= 1
        if self._reload and (fresh := self._reload()):
            self._app.world.resource(Audio).close()
            self._viewer.switch_to(fresh)
            self._app = fresh
        app, viewer, resolution = self._app, self._viewer, self._resolution
        began = time.perf_counter()
        audio = app.world.resource(Audio)
        if not isinstance(self._display, NoDisplay):
            audio.listen()
        viewer.poll()
        elapsed, self._last = self._simulate(0.0 if self._last is None else now - self._last), now
        simulated = time.perf_counter()
        size = resolution.size(app.size) if resolution else app.size
        show(self._display, app.world, viewer.draw(size, elapsed), viewer.texts(simulated))
        shown = time.perf_counter()
        audio.update(paused=not app.world.resource(Clock).rate)
        if resolution:
            resolution.note_frame(now, time.perf_counter() - began, shown - simulated)
        return True

    def close(self) -> None:
        if not self.is_closed:
            self.is_closed = True
            self._viewer.close()
            self._events.unsubscribe(Quit, self._quit)
            self._app.world.resource(Audio).close()
            self._app.world.resource(Interpolation).stop()

    def _quit(self, event: Quit) -> None:
        self._frames_left = 0

    def _simulate(self, elapsed: float) -> float:
        """Run the steps that are due, and return how many seconds the frame stands for."""
        app = self._app
        poses = app.world.resource(Interpolation)
        app.step(0)  # which takes up a changed timestep
        clock = app.world.resource(Clock)
        if (steps := self._viewer.run_single_steps()) or self._viewer.holds_replay:
            poses.stop()
            return steps * clock.timestep
        if not isinstance(self._display, NoDisplay):
            poses.advance(app.world.resource(Schedule), elapsed)
            return elapsed * clock.rate
        # Nobody is watching, so a run can be repeated exactly. A replay goes by its steps, at any pace.
        steps = 1 if app.input.replaying or clock.rate in (0, 1) else clock.steps_due(clock.timestep)
        app.step(steps)
        return steps * clock.timestep if clock.rate else 0.0

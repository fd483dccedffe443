"""Plays a world on a display, in real time."""

import math
import time
from collections.abc import Callable

from cubelet.play.playable import Playable, Quit
from cubelet.play.viewer import Viewer
from cubelet_core.display.interface import Display, NoDisplay
from cubelet_core.errors import InvalidValueError
from ecs.clock import Clock
from ecs.schedule import Schedule
from systems.interpolation import Interpolation


def play(
    app: Playable,
    display: Display,
    frames: int | None,
    fps: float,
    reload: Callable[[], Playable | None] | None = None,
) -> None:
    """Until the display asks to leave, or `frames` are shown. An `fps` of 0 is uncapped.

    `reload` is asked before each frame for an App to go on with.
    """
    if not 0 <= fps < math.inf:
        raise InvalidValueError(f"fps cannot be {fps!r}")
    app.update()
    viewer, shown = Viewer(app, display), 0
    due = last = time.perf_counter()
    events, quits = app.world.events, list[Quit]()
    note_quit = quits.append
    events.subscribe(Quit, note_quit)
    try:
        while not (quits or display.should_exit) and (frames is None or shown < frames):
            if reload and (fresh := reload()):
                viewer.switch_to(app := fresh)
            for event in display.poll():
                viewer.handle(event)
                app.world.events.emit(event)
            now = time.perf_counter()
            elapsed, last = _simulate(app, viewer, display, now - last), now
            display.show(viewer.draw(elapsed), viewer.texts(now))
            shown += 1
            if fps:
                due = max(due + 1 / fps, now)  # a late frame is not made up for
                time.sleep(max(due - time.perf_counter(), 0))
    finally:
        events.unsubscribe(Quit, note_quit)
        app.world.resource(Interpolation).stop()


def _simulate(app: Playable, viewer: Viewer, display: Display, elapsed: float) -> float:
    """Run the steps that are due, and return how many seconds the frame stands for."""
    poses = app.world.resource(Interpolation)
    app.step(0)  # which takes up a changed timestep
    clock = app.world.resource(Clock)
    if viewer.paused:
        steps = viewer.take_single_steps()
    elif isinstance(display, NoDisplay):
        steps = clock.steps_due(clock.timestep)  # nobody is watching, so a run can be repeated exactly
    else:
        poses.advance(app.world.resource(Schedule), elapsed)
        return elapsed * clock.rate
    poses.stop()
    app.step(steps)
    return steps * clock.timestep if clock.rate else 0.0

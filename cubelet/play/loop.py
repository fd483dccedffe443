"""Plays a world on a display, in real time."""

import math
import time
from collections.abc import Callable

from cubelet.play.playable import Playable, Quit
from cubelet.play.showing import show
from cubelet.play.viewer import Viewer
from cubelet_core.display.interface import Display, NoDisplay
from cubelet_core.errors import InvalidValueError
from ecs.clock import Clock
from ecs.schedule import Schedule
from systems.audio import Audio
from systems.interpolation import Interpolation


def play(
    app: Playable,
    display: Display,
    frames: int | None,
    fps: float,
    reload: Callable[[], Playable | None] | None = None,
    viewer_keys: bool = True,
) -> None:
    """Until the display asks to leave, or `frames` are shown. An `fps` of 0 is uncapped.

    `reload` is asked before each frame for an App to go on with.
    """
    if not 0 <= fps < math.inf:
        raise InvalidValueError(f"fps cannot be {fps!r}")
    app.update()
    viewer, shown = Viewer(app, display, viewer_keys), 0
    due = last = time.perf_counter()
    events, quits = app.world.events, list[Quit]()
    note_quit = quits.append
    events.subscribe(Quit, note_quit)
    try:
        while not (quits or display.should_exit) and (frames is None or shown < frames):
            if reload and (fresh := reload()):
                app.world.resource(Audio).close()
                viewer.switch_to(app := fresh)
            audio = app.world.resource(Audio)
            if not isinstance(display, NoDisplay):
                audio.listen()
            viewer.poll()
            now = time.perf_counter()
            elapsed, last = _simulate(app, viewer, display, now - last), now
            show(display, app.world, viewer.draw(elapsed), viewer.texts(now))
            audio.update(paused=not app.world.resource(Clock).rate)
            shown += 1
            if fps:
                due = max(due + 1 / fps, now)  # a late frame is not made up for
                time.sleep(max(due - time.perf_counter(), 0))
    finally:
        viewer.close()
        events.unsubscribe(Quit, note_quit)
        app.world.resource(Audio).close()
        app.world.resource(Interpolation).stop()


def _simulate(app: Playable, viewer: Viewer, display: Display, elapsed: float) -> float:
    """Run the steps that are due, and return how many seconds the frame stands for."""
    poses = app.world.resource(Interpolation)
    app.step(0)  # which takes up a changed timestep
    clock = app.world.resource(Clock)
    if (steps := viewer.run_single_steps()) or viewer.holds_replay:
        poses.stop()
        return steps * clock.timestep
    if not isinstance(display, NoDisplay):
        poses.advance(app.world.resource(Schedule), elapsed)
        return elapsed * clock.rate
    # Nobody is watching, so a run can be repeated exactly. A replay goes by its steps, whatever their pace.
    steps = 1 if app.input.replaying or clock.rate in (0, 1) else clock.steps_due(clock.timestep)
    app.step(steps)
    return steps * clock.timestep if clock.rate else 0.0

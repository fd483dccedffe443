"""Plays a world on a display, in real time."""

import math
import time
from collections.abc import Callable

from cubelet_core.display.interface import Display, NoDisplay
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import Frame
from ecs.clock import Clock
from ecs.schedule import Schedule
from ecs.world import World
from systems.interpolation import Poses

_RATE_PERIOD = 0.5  # seconds over which the frame rate is measured


def open_display(name: str, size: tuple[int, int], title: str) -> Display:
    if name == "none":
        return NoDisplay()
    if name == "window":
        from cubelet_core.display.window import Window

        return Window(size, title)
    raise InvalidValueError(f"a display can be window or none, not {name!r}")


def play(
    world: World,
    schedule: Schedule,
    draw: Callable[[float], Frame],
    display: Display,
    frames: int | None,
    fps: float,
) -> None:
    """Without anyone watching, each frame is one step, so that a run can be repeated exactly."""
    if not 0 <= fps < math.inf:
        raise InvalidValueError(f"fps cannot be {fps!r}")
    poses, clock, rate = world.resource(Poses), world.resource(Clock), _FrameRate()
    shown, last = 0, time.perf_counter()
    due = last
    try:
        while not display.should_exit and (frames is None or shown < frames):
            for event in display.poll():
                world.events.emit(event)
            now = time.perf_counter()
            elapsed, last = now - last, now
            if isinstance(display, NoDisplay):
                elapsed = clock.timestep
                schedule.step()
            else:
                poses.advance(schedule, elapsed)
            display.show(draw(elapsed), f"{rate.count(now):.0f} fps")
            shown += 1
            if fps:
                due = max(due + 1 / fps, now)  # a late frame is not made up for
                time.sleep(max(due - time.perf_counter(), 0))
    finally:
        poses.stop()


class _FrameRate:
    def __init__(self) -> None:
        self._since, self._frames, self._rate = time.perf_counter(), 0, 0.0

    def count(self, now: float) -> float:
        self._frames += 1
        if now - self._since >= _RATE_PERIOD:
            self._since, self._frames, self._rate = now, 0, self._frames / (now - self._since)
        return self._rate

"""How long each system takes."""

import time
from collections import defaultdict

_PERIOD = 0.5  # seconds over which a table is measured
_MAX_ROWS = 12


class SystemTimes:
    def __init__(self) -> None:
        self._seconds: dict[str, float] = defaultdict(float)
        self._frames, self._due = 0, 0.0

    def add(self, system: object, seconds: float) -> None:
        self._seconds[_name(system)] += seconds

    def count_frame(self) -> str | None:
        """A table of the slowest systems since the last one, steps included: at once, then twice a second."""
        self._frames += 1
        now = time.perf_counter()
        if now < self._due:
            return None
        slowest = sorted(self._seconds.items(), key=lambda pair: -pair[1])[:_MAX_ROWS]
        rows = [*slowest, ("All", sum(self._seconds.values()))]
        lines = [f"{name}\t{1000 * seconds / self._frames:.3f}" for name, seconds in rows]
        self._seconds.clear()
        self._frames, self._due = 0, now + _PERIOD
        return "\n".join(["System\tms a frame", *lines])


def _name(system: object) -> str:
    """A function's name, or the class of an object or of a method's object."""
    owner = getattr(system, "__self__", system)
    return getattr(owner, "__name__", type(owner).__name__)

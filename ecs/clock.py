"""Simulated time."""

from dataclasses import dataclass

# The most seconds simulated for one frame, so that a slow frame does not cause a slower one.
MAX_CATCH_UP = 0.1
MAX_TIME_SCALE = 100.0


@dataclass
class Clock:
    """A resource: the fixed `timestep` in seconds, and how many `steps` and seconds of `time` have run."""

    timestep: float = 1 / 60
    steps: int = 0
    time: float = 0.0
    _owed: float = 0.0
    paused: bool = False
    time_scale: float = 1.0

    @property
    def rate(self) -> float:
        """Simulated seconds for each real one: the `time_scale`, or 0 while paused."""
        return 0.0 if self.paused else self.time_scale

    @property
    def real_timestep(self) -> float:
        """The real seconds from one step to the next. Paused steps come at the normal pace."""
        return self.timestep / (self.rate or 1.0)

    def tick(self, steps: int = 1) -> None:
        self.steps += steps
        for _ in range(steps):  # a product would round otherwise than single steps do
            self.time += self.timestep

    def steps_due(self, elapsed: float) -> int:
        """How many steps to run now that `elapsed` more seconds of real time have passed."""
        self._owed += min(max(0.0, elapsed), max(MAX_CATCH_UP, self.timestep)) * (self.rate or 1.0)
        due = int(self._owed / self.timestep + 1e-9)
        self._owed = max(0.0, self._owed - due * self.timestep)
        return due

    @property
    def blend(self) -> float:
        """How far real time is into the next step, from 0 to 1."""
        return self._owed / self.timestep

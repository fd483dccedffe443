"""How many frames may be on their way to one page."""

import math
from collections import deque

_MOST = 16  # enough for 60 frames a second over a round trip of a quarter of a second
_SLACK, _SLACK_SHARE = 0.05, 0.25  # seconds, and a share of the best round trip, that jitter may add


class CongestionWindow:
    """It widens while round trips stay short, and narrows when frames wait for each other, as in TCP Vegas.

    So a distant page still gets every frame, and one on a narrow link gets the newest. Times are in seconds.
    """

    def __init__(self) -> None:
        self._size, self._best = 1.0, math.inf
        self._sent: deque[float] = deque()

    @property
    def is_open(self) -> bool:
        return len(self._sent) + 1 <= self._size

    def note_sent(self, now: float) -> None:
        self._sent.append(now)

    def note_acknowledged(self, now: float) -> None:
        if not self._sent:
            raise ValueError("nothing was on its way")
        was_full, round_trip = not self.is_open, now - self._sent.popleft()
        self._best = min(self._best, round_trip)
        if round_trip > self._best * (1 + _SLACK_SHARE) + _SLACK:
            self._size = max(self._size * 0.75, 1)
        elif was_full:
            self._size = min(self._size + 0.5, _MOST)

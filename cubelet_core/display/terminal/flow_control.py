"""Keeps frames from queueing up on a slow link.

Buffers on the way, such as SSH's, can hold many seconds of frames. So each frame ends with a question, and
the terminal's answer tells that the frame has arrived.
"""

import math
from collections import deque

QUESTION = b"\x1b[5n"

_LAG = 0.05  # seconds beyond the link's own round trip that a frame may take
_MAX_UNDER_WAY = 16
_LOST_AFTER = 10.0  # seconds


class FlowControl:
    def __init__(self) -> None:
        self._asked: deque[float] = deque()
        self._quickest = math.inf
        self._allowed = 2

    @property
    def answers(self) -> bool:
        """Whether the terminal has ever answered."""
        return self._quickest < math.inf

    @property
    def waiting(self) -> bool:
        return bool(self._asked)

    def ask(self, now: float) -> bytes:
        self._asked.append(now)
        return QUESTION

    def answered(self, now: float) -> None:
        if self._asked:
            trip = now - self._asked.popleft()
            self._quickest = min(self._quickest, trip)
            late = trip > self._quickest + _LAG
            self._allowed = max(self._allowed // 2, 1) if late else min(self._allowed + 1, _MAX_UNDER_WAY)

    def has_room(self, now: float) -> bool:
        """Whether to send another frame now."""
        if self._asked and now - self._asked[0] > _LOST_AFTER:
            self.forget()
        return len(self._asked) < self._allowed

    def forget(self) -> None:
        self._asked.clear()

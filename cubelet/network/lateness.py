"""How late the other side's messages have come recently, which sizes a jitter buffer."""


class Lateness:
    """The most by which this side's step count has led the other's when a message came.

    It remembers for between one and two periods.
    """

    def __init__(self) -> None:
        self.most = 0
        self._most_in_period = 0
        self._period_began: int | None = None

    def note(self, ours: int, theirs: int, period: int) -> None:
        """All three are in steps."""
        lead = ours - theirs
        if self._period_began is None:
            self.most = self._most_in_period = lead
            self._period_began = ours
        elif ours - self._period_began >= period:
            self.most, self._most_in_period, self._period_began = self._most_in_period, lead, ours
        self.most, self._most_in_period = max(self.most, lead), max(self._most_in_period, lead)

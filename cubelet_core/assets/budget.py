"""Keeps the work of reading a model in proportion to the size of its files."""

from cubelet_core import limits

# Up to these amounts, files of any size are believed.
_MODEST_BYTES = 64 << 20
_MODEST_TEXELS = 8 * 4096 * 4096
# Every step costs time however little it allocates.
_BYTES_PER_STEP = 1024


class Budget:
    """A few bytes of a model can claim any count, or use the same data any number of times.

    So each step that allocates first says how much, and raises `LimitError` if the total is too high.
    """

    def __init__(self, source: str) -> None:
        self._source = source
        self.file_bytes = 0  # of all the distinct files read so far
        self._bytes = 0
        self._texels = 0

    def spend(self, byte_count: int, place: str) -> None:
        """Account for geometry that is about to be made."""
        self._bytes += byte_count + _BYTES_PER_STEP
        self._check(limits.UNPACKED_PER_BYTE, self._bytes - _MODEST_BYTES, place)

    def spend_texels(self, count: int, place: str) -> None:
        """Account for an image that is about to be decoded."""
        self._texels += count
        self._check(limits.TEXELS_PER_BYTE, self._texels - _MODEST_TEXELS, place)

    def _check(self, per_byte: limits.Limit, excess: int, place: str) -> None:
        if excess > 0:
            subject = f"{self._source}: {place}"
            # A claim can be too large for a float.
            limits.MODEL_BYTES.check(min(self._bytes + 4 * self._texels, 1 << 80), subject)
            per_byte.check(excess / self.file_bytes, subject)

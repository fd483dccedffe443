"""Helpers for messages."""

from collections.abc import Iterable


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suffix for a message that suggests the closest of `known`, or nothing if none is close."""
    from difflib import get_close_matches

    spellings = {name.casefold(): name for name in known}
    close = get_close_matches(word := word.casefold(), spellings, n=1, cutoff=0.75)
    if not close and len(word) >= 3:  # a part of just one name, as "pos" is of "position"
        close = [name for name in spellings if name.startswith(word) or name.endswith(word)]
        close = close if len(close) == 1 else []
    return f"; did you mean {spellings[close[0]]!r}?" if close else ""


def printable(text: str) -> str:
    """`text` with control characters escaped, so that a terminal shows them instead of obeying."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)

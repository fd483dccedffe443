"""Where text stands, in whatever unit a display measures."""

from collections.abc import Callable, Iterator

from cubelet_core.display.interface import Anchor
from cubelet_core.text import printable

_MAX_CHARACTERS = 20_000  # more than any screen shows


def lay_out(
    text: str, at: Anchor, room: tuple[int, int], measure: Callable[[str], int], line_height: int
) -> tuple[tuple[int, int, int, int], list[tuple[int, int, str]]]:
    """The text's box (left, top, width, height), and its printable pieces, each with its left and top.

    Tabs set columns. Lines that are too long for `room` are wrapped, and those below it left out.
    """
    rows = [[printable(cell) for cell in line.split("\t")] for line in split_lines(text)]
    stops = [0]
    for column in range(max(map(len, rows)) - 1):
        stops.append(stops[-1] + max(measure(f"{row[column]}  ") for row in rows if column < len(row) - 1))
    pieces, height = [], 0
    for *cells, last in rows:
        pieces += [(stop, height, cell) for stop, cell in zip(stops, cells, strict=False)]
        for line in wrapped(last, room[0] - stops[len(cells)], measure):
            pieces.append((stops[len(cells)], height, line))
            height += line_height
        if height >= room[1]:
            break
    width, height = min(max(x + measure(piece) for x, _, piece in pieces), room[0]), min(height, room[1])
    left = (room[0] - width) * (0 if "left" in at else 2 if "right" in at else 1) // 2
    top = (room[1] - height) * (0 if "top" in at else 2 if "bottom" in at else 1) // 2
    shown = [(left + x, top + y, piece) for x, y, piece in pieces if x < width and y < height]
    return (left, top, width, height), shown


def split_lines(text: str) -> list[str]:
    return text[:_MAX_CHARACTERS].replace("\r\n", "\n").split("\n")


def wrapped(line: str, width: int, measure: Callable[[str], int]) -> Iterator[str]:
    while 0 < width < (length := measure(line)) and len(line) > 1:
        end = max(len(line) * width // length, 1)
        while end > 1 and measure(line[:end]) > width:
            end -= 1
        if (space := line.rfind(" ", 0, end + 1)) > 0:
            end = space
        yield line[:end]
        line = line[end:].lstrip(" ")
    yield line

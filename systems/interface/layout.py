"""Gives each node of a tree its box, in a display's own dots."""

import unicodedata
from itertools import islice
from typing import NamedTuple

from components.ui import UiBar, UiButton, UiColumn, UiImage, UiPanel, UiRow, UiText
from cubelet_core.assets.model import Image
from cubelet_core.display.elements import Canvas, TextStyle
from cubelet_core.display.interface import Anchor
from cubelet_core.display.layout import split_lines, wrapped
from cubelet_core.text import printable
from systems.interface.assets import UiAssets
from systems.interface.tree import Node

FRAME_HEIGHT = 720  # units

Pair = tuple[int, int]

_BAR_SIZE = (240, 24)
_PANEL_PADDING, _BUTTON_PADDING = (20, 20), (28, 10)
_MARK_CELLS = 2  # at each end of a button in a terminal
_MAX_EM = 1024  # pixels
_MAX_SIZE = 2  # times the canvas; it bounds the memory of a shape
_SHARES = {"start": 0.0, "center": 0.5, "end": 1.0}


class Rect(NamedTuple):
    left: int
    top: int
    width: int
    height: int


class Placed(NamedTuple):
    node: Node
    box: Rect
    content: Rect  # the box without its padding
    opacity: float


def anchor_shares(anchor: Anchor) -> tuple[float, float]:
    """Where it is in a box, from 0 at the left or top to 1."""
    return (
        0.0 if "left" in anchor else 1.0 if "right" in anchor else 0.5,
        0.0 if "top" in anchor else 1.0 if "bottom" in anchor else 0.5,
    )


class Layout:
    """`aspect` is the frame's width over its height, which tells the shape of the canvas's dots."""

    def __init__(self, canvas: Canvas, aspect: float, assets: UiAssets) -> None:
        self.canvas, self.aspect, self._assets = canvas, aspect, assets
        self._scale = canvas.size[0] / (FRAME_HEIGHT * aspect), canvas.size[1] / FRAME_HEIGHT
        self._sizes: dict[tuple[Node, Pair, int | None], Pair] = {}

    def place(self, root: Node) -> list[Placed]:
        """In the order of drawing. A root that follows an entity has its anchor at (0, 0)."""
        self._sizes.clear()
        settings, (width, height) = root.settings, self.canvas.size
        x, y = self.dots(settings.margin, 0), self.dots(settings.margin, 1)
        size = self._size(root, self.canvas.size)
        if settings.width is None and size[0] > width - 2 * x:  # so that long text wraps within the margins
            size = self._size(root, self.canvas.size, max(width - 2 * x, 1))
        x, y = min(x, max(width - size[0], 0) // 2), min(y, max(height - size[1], 0) // 2)
        area = (
            Rect(x, y, width - 2 * x, height - 2 * y) if settings.world_offset is None else Rect(0, 0, 0, 0)
        )
        side = anchor_shares(settings.anchor)[0]
        waiting, placed = [(root, _anchored(root, size, area), 1.0)], []
        while waiting:
            node, (left, top, width, height), opacity = waiting.pop()
            left, top = (
                left + self.dots(node.settings.offset[0], 0),
                top + self.dots(node.settings.offset[1], 1),
            )
            (x, y), opacity = self._padding(node), opacity * node.settings.opacity
            content = Rect(left + x, top + y, max(width - 2 * x, 0), max(height - 2 * y, 0))
            placed.append(Placed(node, Rect(left, top, width, height), content, opacity))
            if node.children:
                boxes = zip(node.children, self._arranged(node, content, side), strict=True)
                waiting += reversed([(child, box, opacity) for child, box in boxes])
        return placed

    def dots(self, units: float, axis: int = 1) -> int:
        return round(min(max(units, -1e6), 1e6) * self._scale[axis])

    def style(self, node: Node, text: UiText) -> TextStyle:
        em = min(max(self.dots(text.size), 1), _MAX_EM)
        return TextStyle(self._assets.font(node.entity, text.font), em, text.bold)

    def lines(self, text: UiText, style: TextStyle, width: int) -> list[str]:
        """Printable, and wrapped. Those that no canvas could show are left out."""
        pieces = (
            piece
            for line in split_lines(text.text)
            for piece in wrapped(
                _legible(line), max(width, 1), lambda part: self.canvas.text_width(part, style)
            )
        )
        return list(islice(pieces, _MAX_SIZE * self.canvas.size[1] // self.canvas.line_height(style) + 1))

    def texels(self, node: Node, image: UiImage) -> tuple[Image, Rect] | None:
        """The image, and as much of its region as lies within it."""
        if (loaded := self._assets.image(node.entity, image.path)) is None:
            return None
        rows, columns = loaded.pixels.shape[:2]
        left, top, width, height = image.region or (0, 0, columns, rows)
        region = Rect(left, top, min(width, columns - left), min(height, rows - top))
        return (loaded, region) if region.width > 0 and region.height > 0 else None

    def shape_of(self, region: Rect) -> float:
        """The width over the height, in dots, at which it is undistorted."""
        return region.width * self._scale[0] / (region.height * self._scale[1])

    def _padding(self, node: Node) -> Pair:
        given, is_button = node.settings.padding, UiButton in node.components
        default = _BUTTON_PADDING if is_button else _PANEL_PADDING if UiPanel in node.components else (0, 0)
        x, y = default if given is None else (given, given)
        if self.canvas.is_coarse:  # rows are scarce, so they are rounded down
            return max(self.dots(x, 0), _MARK_CELLS * is_button), int(y * self._scale[1])
        return self.dots(x, 0), self.dots(y, 1)

    def _length(self, given: float | str | None, room: Pair, axis: int) -> int | None:
        if given is None:
            return None
        if isinstance(given, str):
            return round(float(given[:-1]) / 100 * room[axis])
        return max(self.dots(given, axis), int(given > 0))

    def _size(self, node: Node, room: Pair, width: int | None = None) -> Pair:
        """What it asks for within its parent's content of the size `room`, if it is to have this `width`."""
        if (known := self._sizes.get(key := (node, room, width))) is not None:
            return known
        width = self._length(node.settings.width, room, 0) if width is None else width
        height = self._length(node.settings.height, room, 1)
        x, y = self._padding(node)
        inner = (
            max((room[0] if width is None else width) - 2 * x, 0),
            max((room[1] if height is None else height) - 2 * y, 0),
        )
        sizes = self._own_sizes(node, inner, width is not None, height is not None)
        if node.children:
            sizes.append(self._span(node, [self._size(child, inner) for child in node.children]))
        fitted = [max((size[axis] for size in sizes), default=0) + 2 * (x, y)[axis] for axis in (0, 1)]
        if height is None or (self.canvas.is_coarse and (node.children or UiText in node.components)):
            height = max(height or 0, fitted[1])  # a terminal's letters cannot shrink with the box
        most = self.canvas.size
        size = (
            min(fitted[0] if width is None else width, _MAX_SIZE * most[0]),
            min(height, _MAX_SIZE * most[1]),
        )
        self._sizes[key] = size
        return size

    def _own_sizes(self, node: Node, inner: Pair, has_width: bool, has_height: bool) -> list[Pair]:
        sizes = []
        if text := node.get(UiText):
            lines = self.lines(text, style := self.style(node, text), inner[0])
            width = max(self.canvas.text_width(line, style) for line in lines)
            sizes.append((width, len(lines) * self.canvas.line_height(style)))
        if UiBar in node.components:
            sizes.append((max(self.dots(_BAR_SIZE[0], 0), 1), max(self.dots(_BAR_SIZE[1]), 1)))
        if (image := node.get(UiImage)) and (found := self.texels(node, image)):
            shape = self.shape_of(region := found[1])
            tall = (
                inner[1] if has_height else inner[0] / shape if has_width else region.height * self._scale[1]
            )
            sizes.append((max(round(tall * shape), 1), max(round(tall), 1)))
        return sizes

    def _span(self, node: Node, sizes: list[Pair]) -> Pair:
        """Of children of these sizes."""
        span = [max(size[axis] for size in sizes) for axis in (0, 1)]
        if flow := node.get(UiRow) or node.get(UiColumn):
            axis = int(isinstance(flow, UiColumn))
            span[axis] = sum(size[axis] for size in sizes) + self._gap(flow, axis) * (len(sizes) - 1)
        return span[0], span[1]

    def _gap(self, flow: UiRow | UiColumn, axis: int) -> int:
        return max(self.dots(flow.gap, axis), int(self.canvas.is_coarse and axis == 0 and flow.gap > 0))

    def _arranged(self, node: Node, content: Rect, side: float) -> list[Rect]:
        """The children's boxes. Those that a column cannot stretch stand where its texts do, at `side`."""
        children, room = node.children, (content.width, content.height)
        sizes = [self._size(child, room) for child in children]
        if (flow := node.get(UiRow) or node.get(UiColumn)) is None:
            return [_anchored(child, size, content) for child, size in zip(children, sizes, strict=True)]
        along = int(isinstance(flow, UiColumn))
        across, gap = 1 - along, self._gap(flow, along)
        share = _SHARES.get(flow.align, side if along else 0.5)
        spare = room[along] - self._span(node, sizes)[along]
        growth = sum(child.settings.grow for child in children) if spare > 0 else 0
        at, grown, boxes = 0 if growth else round(spare * _SHARES[flow.justify]), 0.0, []
        for child, asked in zip(children, sizes, strict=True):
            size, corner = list(asked), [content.left, content.top]
            if growth:  # edges are rounded, not lengths, so that the last child ends with its parent
                before, grown = grown, grown + spare * child.settings.grow / growth
                size[along] += round(grown) - round(before)
            if flow.align == "stretch" and (child.settings.width, child.settings.height)[across] is None:
                size[across] = room[across]
            corner[along] += at
            corner[across] += round((room[across] - size[across]) * share)
            boxes.append(Rect(corner[0], corner[1], size[0], size[1]))
            at += size[along] + gap
        return boxes


def _legible(line: str) -> str:
    """Control characters are escaped. No-break spaces stay, and so do the characters of icon fonts."""
    # Emoji come with a variation selector, which means nothing to a font of one colour.
    line = unicodedata.normalize("NFC", line).replace("\t", "    ").replace("\ufe0f", "")
    if line.isprintable():
        return line
    kinds = ((char, unicodedata.category(char)) for char in line)
    return "".join(char if kind in ("Zs", "Co") else printable(char) for char, kind in kinds if kind != "Cf")


def _anchored(node: Node, size: Pair, area: Rect) -> Rect:
    x, y = anchor_shares(node.settings.anchor)
    left, top = area.left + round((area.width - size[0]) * x), area.top + round((area.height - size[1]) * y)
    return Rect(left, top, *size)

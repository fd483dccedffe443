"""Turns placed nodes into the elements that a display draws."""

from collections.abc import Iterator
from typing import NamedTuple

from components.ui import UiBar, UiButton, UiImage, UiMenu, UiPanel, UiText
from cubelet_core.display.elements import Bar, Box, Element, Line, Picture, Rgba8
from cubelet_core.geometry.color import bytes_from_hex
from systems.interface.layout import Layout, Placed, Rect, anchor_shares

_DISABLED_OPACITY = 0.45
_TEXT_SHARES = {"left": 0.0, "center": 0.5, "right": 1.0}


class Highlight(NamedTuple):
    """The button that has the focus or is under the pointer, and whether it is held down."""

    button: int | None = None
    is_down: bool = False


def elements_of(tree: list[Placed], layout: Layout, highlight: Highlight) -> list[Element]:
    root = tree[0].node.settings
    side = anchor_shares(root.anchor)[0]
    return [
        element
        for placed in tree
        if placed.opacity > 0
        for element in _elements(placed, layout, highlight, side, root.world_offset is None)
    ]


def _elements(
    placed: Placed, layout: Layout, highlight: Highlight, side: float, in_frame: bool
) -> Iterator[Element]:
    node, (left, top, width, height), content, opacity = placed
    button, bar = node.get(UiButton), node.get(UiBar)
    opacity *= _DISABLED_OPACITY if button and not button.enabled else 1
    side = 0.5 if button or bar else side
    if (menu := node.get(UiMenu)) and menu.backdrop and in_frame:
        yield 0, 0, Box(*layout.canvas.size, _rgba(menu.backdrop, opacity), role="backdrop")
    if width <= 0 or height <= 0:
        return
    if panel := node.get(UiPanel):
        border = min(max(layout.dots(panel.border), int(panel.border > 0)), width, height)
        color, border_color = _rgba(panel.color, opacity), _rgba(panel.border_color, opacity)
        yield left, top, Box(width, height, color, layout.dots(panel.radius), border, border_color)
    if button:
        is_lit = node.entity == highlight.button
        code = (button.pressed_color if highlight.is_down else button.hover_color) if is_lit else button.color
        box = Box(width, height, _rgba(code, opacity), layout.dots(button.radius), role="button")
        yield left, top, box._replace(role="focused") if is_lit else box
    if bar:
        share = min(max(bar.value / bar.maximum, 0), 1)
        # A sliver of health, or of damage, always shows.
        filled = min(max(round(share * width), share > 0), width - (share < 1))
        colors = _rgba(bar.color, opacity), _rgba(bar.background, opacity)
        yield left, top, Bar(width, height, int(filled), *colors, layout.dots(bar.radius))
    if (image := node.get(UiImage)) and (found := layout.texels(node, image)) and min(content[2:]) > 0:
        area = content if image.stretch else _fitted(content, layout.shape_of(found[1]), side)
        yield area.left, area.top, Picture(*area[2:], *found, _rgba(image.color, opacity), image.smooth)
    if text := node.get(UiText):
        canvas, style = layout.canvas, layout.style(node, text)
        lines, line_height = layout.lines(text, style, content.width), canvas.line_height(style)
        color, shadow = _rgba(text.color, opacity), _rgba(text.shadow, opacity) if text.shadow else None
        side = _TEXT_SHARES[text.align] if text.align else side
        y = content.top + (content.height - len(lines) * line_height) // 2
        for number, line in enumerate(lines):
            if line:
                x = content.left + round((content.width - canvas.text_width(line, style)) * side)
                yield x, y + number * line_height, Line(line, style, color, shadow)


def _fitted(area: Rect, shape: float, side: float) -> Rect:
    width = max(min(area.width, round(area.height * shape)), 1)
    height = max(min(area.height, round(area.width / shape)), 1)
    return Rect(
        area.left + round((area.width - width) * side), area.top + (area.height - height) // 2, width, height
    )


def _rgba(code: str, opacity: float) -> Rgba8:
    red, green, blue, alpha, *_ = *bytes_from_hex(code), 255
    return red, green, blue, round(alpha * opacity)

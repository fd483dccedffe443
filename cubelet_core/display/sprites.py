"""Turns an interface's elements into pixels, for windows and saved pictures alike."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from cubelet_core.arrays import Array, Bytes
from cubelet_core.assets.fonts import typeface
from cubelet_core.assets.images import composited, resized
from cubelet_core.display.elements import Bar, Box, Element, Line, Picture, Rgba8, Shape, TextStyle

T = TypeVar("T")


class PixelCanvas(NamedTuple):
    size: tuple[int, int]
    is_coarse: bool = False

    def text_width(self, line: str, style: TextStyle) -> int:
        return _text_width(line, style)

    def line_height(self, style: TextStyle) -> int:
        return typeface(*style).line_height


class SpriteCache(Generic[T]):
    """Keeps what `make` gives for a shape's pixels, for as long as each call of `place` has that shape."""

    def __init__(self, make: Callable[[Bytes], T]) -> None:
        self._make = make
        self._made: dict[Shape, tuple[int, int, T]] = {}

    def place(self, elements: Iterable[Element]) -> list[tuple[T, tuple[int, int]]]:
        """What was made for each element, with the left and top at which to draw it."""
        kept: dict[Shape, tuple[int, int, T]] = {}
        placed = []
        for x, y, shape in elements:
            left, top, made = kept[shape] = kept.get(shape) or self._made.get(shape) or self._new(shape)
            placed.append((made, (int(x + left), int(y + top))))
        self._made = kept
        return placed

    def _new(self, shape: Shape) -> tuple[int, int, T]:
        left, top, pixels = sprite(shape)
        return left, top, self._make(np.ascontiguousarray(pixels))


def sprite(shape: Shape) -> tuple[int, int, Bytes]:
    """Its (H, W, 4) pixels with straight alpha, after their left and top from the element's."""
    if isinstance(shape, Line):
        return _line(shape)
    if isinstance(shape, Picture):
        return 0, 0, picture_pixels(shape)
    return 0, 0, _bar(shape) if isinstance(shape, Bar) else _box(shape)


def paint(color: Bytes, elements: Iterable[Element]) -> None:
    """Blend the elements over (H, W, 4) pixels, in place."""
    for x, y, shape in elements:
        left, top, pixels = sprite(shape)
        x, y = x + left, y + top
        under = color[max(y, 0) : max(y + pixels.shape[0], 0), max(x, 0) : max(x + pixels.shape[1], 0)]
        over = pixels[max(-y, 0) :, max(-x, 0) :][: under.shape[0], : under.shape[1]]
        if under.size:
            under[:] = composited(over, under)


def picture_pixels(picture: Picture) -> Bytes:
    left, top, width, height = picture.region
    pixels = picture.image.pixels[top : top + height, left : left + width]
    if picture.smooth:
        pixels = resized(pixels, (picture.width, picture.height))
    else:
        rows = (2 * np.arange(picture.height) + 1) * height // (2 * picture.height)
        columns = (2 * np.arange(picture.width) + 1) * width // (2 * picture.width)
        pixels = pixels.take(rows, axis=0).take(columns, axis=1)
    if picture.tint == (255, 255, 255, 255):
        return pixels
    return ((pixels * np.array(picture.tint, np.uint16) + 127) // 255).astype(np.uint8)


@lru_cache(maxsize=1024)
def _text_width(line: str, style: TextStyle) -> int:
    return typeface(*style).width(line)


def _line(line: Line) -> tuple[int, int, Bytes]:
    left, top, mask = typeface(*line.style).mask(line.text)
    if line.shadow is None:
        pixels = _coverage_table(line.color, (0, 0, 0, 0)).take(mask.astype(np.uint16) << 4)
    else:
        drop = max(round(line.style.size / 20), 1)
        both = np.zeros((mask.shape[0] + drop, mask.shape[1] + drop), np.uint16)
        both[drop:, drop:] = mask >> 4
        both[:-drop, :-drop] |= mask.astype(np.uint16) << 4
        pixels = _coverage_table(line.color, line.shadow).take(both)
    return left, top, pixels[..., None].view(np.uint8)


@lru_cache(maxsize=64)
def _coverage_table(color: Rgba8, shadow: Rgba8) -> Array:
    """The packed pixel for each of 256 coverages by the letter and 16 by its shadow."""
    over, under = np.full((256, 16, 4), color, np.uint8), np.full((256, 16, 4), shadow, np.uint8)
    over[..., 3] = (np.arange(256) * color[3] // 255)[:, None]
    under[..., 3] = np.arange(16) * shadow[3] // 15
    return composited(over, under).view(np.uint32).ravel()


def _bar(bar: Bar) -> Bytes:
    pixels = _box(Box(bar.width, bar.height, bar.background, bar.radius))
    pixels[:, : bar.filled] = _box(Box(bar.width, bar.height, bar.color, bar.radius))[:, : bar.filled]
    return pixels


def _box(box: Box) -> Bytes:
    """Only the corners are worked out. The row and the column between them are repeated."""
    radius = min(box.radius, box.width // 2, box.height // 2)
    side = 2 * max(radius, box.border) + 1
    width, height = min(side, box.width), min(side, box.height)
    packed = _corners(Box(width, height, box.color, radius, box.border, box.border_color))
    for axis, (small, full) in enumerate(((height, box.height), (width, box.width))):
        repeats = np.ones(small, np.intp)
        repeats[small // 2] += full - small
        packed = packed.repeat(repeats, axis)
    return packed[..., None].view(np.uint8)


@lru_cache(maxsize=32)
def _corners(box: Box) -> Array:
    x = np.abs(np.arange(box.width) + 0.5 - box.width / 2) - (box.width / 2 - box.radius)
    y = (np.abs(np.arange(box.height) + 0.5 - box.height / 2) - (box.height / 2 - box.radius))[:, None]
    depth = box.radius - np.hypot(np.maximum(x, 0), np.maximum(y, 0)) - np.minimum(np.maximum(x, y), 0)
    inner = np.clip(depth - box.border + 0.5, 0, 1)[..., None] if box.border else 1.0
    pixels = np.broadcast_to(
        inner * np.array(box.color) + (1 - inner) * np.array(box.border_color), (*depth.shape, 4)
    ).copy()
    pixels[..., 3] *= np.clip(depth + 0.5, 0, 1)
    packed: Array = (pixels + 0.5).astype(np.uint8).view(np.uint32)[..., 0]
    return packed

"""Turns what a display shows into images, once for all pages and only when one can take them."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cubelet_core.arrays import Bytes
from cubelet_core.assets.images import encode_image
from cubelet_core.display.elements import Element
from cubelet_core.display.interface import Texts
from cubelet_core.display.labels import labels
from cubelet_core.display.sprites import SpriteCache

STILL_SECONDS = 0.3  # after which a picture that has not changed is sent once more, without loss


class Shown(NamedTuple):
    """One call of `show`. Nothing in it changes afterwards, so another thread can read it."""

    color: Bytes
    texts: Texts
    elements: Sequence[Element]
    canvas: tuple[int, int]
    em: int  # of the texts, in the canvas's pixels


class FrameEncoder:
    def __init__(self) -> None:
        self._color: Bytes | None = None
        self._image, self._changed_at, self._is_exact = b"", math.inf, False

    def image(self, color: Bytes, now: float) -> bytes:
        """The very same object for as long as there is nothing better to send."""
        if color is not self._color and (self._color is None or not np.array_equal(color, self._color)):
            self._image, self._changed_at, self._is_exact = encode_image(color, "jpg"), now, False
        elif not self._is_exact and now - self._changed_at >= STILL_SECONDS:
            opaque = color | np.array((0, 0, 0, 255), np.uint8)  # as the JPEG and a window are
            self._image, self._is_exact = encode_image(opaque, "png"), True
        self._color = color
        return self._image


class InterfaceEncoder:
    """The interface goes apart from the frame, at the page's resolution and without loss, to stay sharp."""

    def __init__(self) -> None:
        self.placed: list[tuple[int, int, int]] = []
        self.pngs: dict[int, bytes] = {}
        self._elements: list[Element] = []
        self._sprites = SpriteCache(self._encoded)
        self._numbers = itertools.count()

    def update(self, shown: Shown) -> None:
        elements = [*shown.elements, *labels(shown.texts, shown.canvas, shown.em)]
        if elements == self._elements:
            return
        placed = self._sprites.place(elements)
        self.placed = [(number, *place) for (number, png), place in placed if png]
        self.pngs = {number: png for (number, png), _ in placed if png}
        self._elements = elements

    def _encoded(self, pixels: Bytes) -> tuple[int, bytes]:
        """A new number, and the PNG, which is empty if there are no pixels."""
        return next(self._numbers), encode_image(pixels, "png") if pixels.size else b""

"""Draws elements on a pygame surface. Importing this module imports pygame."""

from collections.abc import Sequence

import numpy as np
import pygame

from cubelet_core.display.elements import Element, Shape
from cubelet_core.display.sprites import sprite


class Layer:
    """It keeps the surface of each shape for as long as that is drawn in every frame."""

    def __init__(self) -> None:
        self._elements: Sequence[Element] = ()
        self._made: dict[Shape, tuple[int, int, pygame.Surface]] = {}
        self._blits: list[tuple[pygame.Surface, tuple[int, int]]] = []

    def draw(self, target: pygame.Surface, elements: Sequence[Element]) -> None:
        if elements is not self._elements:
            made: dict[Shape, tuple[int, int, pygame.Surface]] = {}
            blits = []
            for x, y, shape in elements:
                left, top, surface = made[shape] = made.get(shape) or self._made.get(shape) or _made(shape)
                blits.append((surface, (x + left, y + top)))
            self._made, self._blits, self._elements = made, blits, elements
        target.blits(self._blits, doreturn=False)


def _made(shape: Shape) -> tuple[int, int, pygame.Surface]:
    left, top, pixels = sprite(shape)
    size = pixels.shape[1], pixels.shape[0]
    return left, top, pygame.image.frombuffer(np.ascontiguousarray(pixels).data, size, "RGBA").convert_alpha()

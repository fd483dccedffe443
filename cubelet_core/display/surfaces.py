"""Draws elements on a pygame surface. Importing this module imports pygame."""

from collections.abc import Sequence

import pygame

from cubelet_core.arrays import Bytes
from cubelet_core.display.elements import Element
from cubelet_core.display.sprites import SpriteCache


class Layer:
    def __init__(self) -> None:
        self._elements: Sequence[Element] = ()
        self._surfaces = SpriteCache(_surface)
        self._blits: list[tuple[pygame.Surface, tuple[int, int]]] = []

    def draw(self, target: pygame.Surface, elements: Sequence[Element]) -> None:
        if elements is not self._elements:
            self._blits, self._elements = self._surfaces.place(elements), elements
        target.blits(self._blits, doreturn=False)


def _surface(pixels: Bytes) -> pygame.Surface:
    return pygame.image.frombuffer(pixels.data, (pixels.shape[1], pixels.shape[0]), "RGBA").convert_alpha()

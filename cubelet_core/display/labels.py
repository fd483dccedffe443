"""Draws text over pixels. Importing this module imports pygame."""

import os
from dataclasses import replace

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # its greeting would go to standard output

import numpy as np
import pygame

from cubelet_core.display.interface import Anchor, Texts
from cubelet_core.display.layout import lay_out
from cubelet_core.frame import Frame

_MARGIN, _PADDING = 6, 4  # pixels around a label, and inside it
_BACKING = (0, 0, 0, 150)


class Labels:
    """White letters on a dark, translucent backing. `height` is the font's size."""

    def __init__(self, height: int) -> None:
        pygame.font.init()
        self._font = pygame.font.Font(None, height)
        self._made: dict[tuple[Anchor, str, tuple[int, int]], tuple[pygame.Surface, tuple[int, int]]] = {}

    def draw(self, surface: pygame.Surface, texts: Texts) -> None:
        wanted = [(at, text, surface.get_size()) for at, text in texts.items() if text]
        self._made = {key: self._made.get(key) or self._label(*key) for key in wanted}
        for label, place in self._made.values():
            surface.blit(label, place)

    def _label(self, at: Anchor, text: str, size: tuple[int, int]) -> tuple[pygame.Surface, tuple[int, int]]:
        font, border = self._font, 2 * (_MARGIN + _PADDING)
        room = max(size[0] - border, 1), max(size[1] - border, 1)
        (left, top, width, height), pieces = lay_out(
            text, at, room, lambda piece: font.size(piece)[0], font.get_linesize() + 1
        )
        label = pygame.Surface((width + 2 * _PADDING, height + 2 * _PADDING), pygame.SRCALPHA)
        label.fill(_BACKING)
        for x, y, piece in pieces:
            if font.size(piece)[0]:  # SDL refuses text without width
                label.blit(font.render(piece, True, "white"), (x - left + _PADDING, y - top + _PADDING))
        return label, (left + _MARGIN, top + _MARGIN)


def labelled(frame: Frame, texts: Texts) -> Frame:
    """A copy of the frame with text in its colours."""
    color = np.array(frame.color)
    Labels(max(frame.size[1] // 30, 14)).draw(pygame.image.frombuffer(color.data, frame.size, "RGBA"), texts)
    return replace(frame, color=color)

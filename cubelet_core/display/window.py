"""A pygame window. Importing this module imports pygame."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # its greeting would go to standard output

import pygame

from cubelet_core.display.interface import Button, InputEvent, PointerMoved, Scrolled
from cubelet_core.errors import DisplayError
from cubelet_core.frame import Frame
from cubelet_core.text import printable

_OPENING_SIZE = (1024, 768)  # a small frame is magnified by the whole factor that comes closest
_MOUSE_BUTTONS = {1: "mouse_left", 2: "mouse_middle", 3: "mouse_right"}
_INVISIBLE_DRIVERS = ("offscreen", "dummy", "evdev")  # SDL falls back on these where there is no screen


class Window:
    """Shows frames as large as fits, undistorted. It can be resized; Escape or its button closes it."""

    def __init__(self, size: tuple[int, int], title: str) -> None:
        self.should_exit = False
        factor = max(1, min(_OPENING_SIZE[0] // size[0], _OPENING_SIZE[1] // size[1]))
        try:
            pygame.display.init()
            if pygame.display.get_driver() in _INVISIBLE_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
                raise pygame.error("no screen was found")
            screen = pygame.display.set_mode((size[0] * factor, size[1] * factor), pygame.RESIZABLE)
        except pygame.error as error:
            pygame.display.quit()
            raise DisplayError(f"cannot open a window: {error}") from None
        pygame.display.set_caption(printable(title))
        pygame.font.init()
        self._font = pygame.font.Font(None, 22)
        self._area = screen.get_rect()

    def poll(self) -> list[InputEvent]:
        events: list[InputEvent] = []
        for event in pygame.event.get():
            if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                self.should_exit = True
            elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
                events.append(Button(pygame.key.name(event.key), event.type == pygame.KEYDOWN))
            elif (
                event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)
                and event.button in _MOUSE_BUTTONS
            ):
                events.append(Button(_MOUSE_BUTTONS[event.button], event.type == pygame.MOUSEBUTTONDOWN))
            elif event.type == pygame.MOUSEMOTION:
                left, top, width, height = self._area
                x, y = (event.pos[0] - left) / width, (event.pos[1] - top) / height
                events.append(PointerMoved(x, y, event.rel[0] / width, event.rel[1] / height))
            elif event.type == pygame.MOUSEWHEEL:
                events.append(Scrolled(event.y))
        return events

    def show(self, frame: Frame, status: str) -> None:
        screen = pygame.display.get_surface()
        picture = pygame.image.frombuffer(frame.color.data, frame.size, "RGBX")
        self._area = picture.get_rect().fit(screen.get_rect())
        self._area.size = max(self._area.width, 1), max(self._area.height, 1)
        if self._area != screen.get_rect():
            screen.fill("black")
        if self._area.size != frame.size:
            picture = pygame.transform.scale(picture.convert(screen), self._area.size)
        screen.blit(picture, self._area)
        for color, place in (("black", (9, 9)), ("white", (8, 8))):
            screen.blit(self._font.render(printable(status), True, color), place)
        pygame.display.flip()

    def close(self) -> None:
        pygame.display.quit()

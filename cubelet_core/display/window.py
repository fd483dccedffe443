"""A pygame window. Importing this module imports pygame."""

import os
from collections.abc import Sequence
from typing import Any

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # its greeting would go to standard output

import pygame

from cubelet_core.display.controls import MOUSE_BUTTONS, shortcut_name
from cubelet_core.display.elements import Element
from cubelet_core.display.gamepad import Gamepads
from cubelet_core.display.interface import Button, InputEvent, PointerMoved, Scrolled, Texts
from cubelet_core.display.labels import HUD_EM, labels
from cubelet_core.display.sprites import PixelCanvas
from cubelet_core.display.surfaces import Layer
from cubelet_core.errors import DisplayError
from cubelet_core.frame import Frame
from cubelet_core.text import printable

_OPENING_SIZE = (1024, 768)  # a small frame is magnified by the whole factor that comes closest
_MOUSE_BUTTONS = dict(enumerate(MOUSE_BUTTONS, 1))
_INVISIBLE_DRIVERS = ("offscreen", "dummy", "evdev")  # SDL falls back on these where there is no screen
_RENAMED = {
    "return": "enter",
    **{f"{side} {key}": key for side in ("left", "right") for key in ("shift", "ctrl", "alt")},
    **{f"[{key}]": key for key in "0123456789./*-+"},  # the keypad
}
# The character keys of the US layout, by scancode. Other keys go by their keycode, so that Caps Lock can
# still be made Escape or Ctrl.
_US_LAYOUT = {
    **dict(enumerate("abcdefghijklmnopqrstuvwxyz1234567890", pygame.KSCAN_A)),
    **dict(enumerate("-=[]\\", pygame.KSCAN_MINUS)),
    **dict(enumerate(";'`,./", pygame.KSCAN_SEMICOLON)),
}


class Window:
    """Shows frames as large as fits, undistorted. It can be resized; Escape or its button closes it."""

    outputs = ("color",)

    def __init__(self, size: tuple[int, int], title: str) -> None:
        self.should_exit, self.escape_quits = False, True
        factor = max(1, min(_OPENING_SIZE[0] // size[0], _OPENING_SIZE[1] // size[1]))
        try:
            pygame.display.init()
            if pygame.display.get_driver() in _INVISIBLE_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
                raise pygame.error("no screen was found")
            if pygame.display.get_driver() == "x11":  # or SDL copies through OpenGL, which may be software
                os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
            screen = pygame.display.set_mode((size[0] * factor, size[1] * factor), pygame.RESIZABLE)
        except pygame.error as error:
            pygame.display.quit()
            raise DisplayError(f"cannot open a window: {error}") from None
        pygame.display.set_caption(printable(title))
        self._interface, self._labels, self._gamepads = Layer(), Layer(), Gamepads()
        self._area = screen.get_rect()
        self._sdl_window: Any = None  # once made it must be kept, since pygame's events point at it
        self._down: dict[str, str] = {}  # the name that each key was pressed under
        self._captured = False

    def poll(self) -> list[InputEvent]:
        events: list[InputEvent] = []
        for event in pygame.event.get():
            if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and self._quits(event)):
                self.should_exit = True
            elif event.type == pygame.KEYDOWN:
                name = _name(event)
                self._down[name] = "?" if event.dict.get("unicode") == "?" else name
                events.append(Button(self._down[name], True))
            elif event.type == pygame.KEYUP:
                name = _name(event)
                events.append(Button(self._down.pop(name, name), False))
            elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
                if event.button in _MOUSE_BUTTONS:
                    events.append(Button(_MOUSE_BUTTONS[event.button], event.type == pygame.MOUSEBUTTONDOWN))
            elif event.type == pygame.MOUSEMOTION:
                left, top, width, height = self._area
                x, y = self._area.center if self._captured else event.pos
                dx, dy = event.rel
                events.append(PointerMoved((x - left) / width, (y - top) / height, dx / width, dy / height))
            elif event.type == pygame.MOUSEWHEEL:
                events.append(Scrolled(event.y))
            else:
                events += self._gamepads.translate(event)
        return events

    def capture_pointer(self, captured: bool) -> None:
        self._captured = captured
        pygame.mouse.set_visible(not captured)
        pygame.event.set_grab(captured)  # hidden and grabbed, it moves without end

    def set_fullscreen(self, on: bool) -> None:
        """The desktop keeps its resolution, and the frame is scaled to it."""
        # After `set_mode` or `toggle_fullscreen`, a window manager leaves the window as large as the screen.
        from pygame._sdl2 import video

        self._sdl_window = self._sdl_window or video.Window.from_display_module()
        if on:
            self._sdl_window.set_fullscreen(desktop=True)
        else:
            self._sdl_window.set_windowed()

    def canvas(self, frame_size: tuple[int, int]) -> PixelCanvas:
        """The window's own pixels, so that text is sharp over a small frame."""
        return PixelCanvas(_fitted(frame_size).size)

    def show(self, frame: Frame, texts: Texts, elements: Sequence[Element] = ()) -> None:
        screen = pygame.display.get_surface()
        picture = pygame.image.frombuffer(frame.color.data, frame.size, "RGBX")
        self._area = _fitted(frame.size)
        if self._area != screen.get_rect():
            screen.fill("black")
        if self._area.size != frame.size:
            picture = pygame.transform.scale(picture.convert(screen), self._area.size)
        screen.blit(picture, self._area)
        if elements:
            self._interface.draw(screen.subsurface(self._area.clip(screen.get_rect())), elements)
        self._labels.draw(screen, labels(texts, screen.get_size(), HUD_EM))
        pygame.display.flip()

    def close(self) -> None:
        self._gamepads.close()
        pygame.display.quit()

    def _quits(self, event: pygame.event.Event) -> bool:
        ctrl = event.dict.get("mod", 0) & pygame.KMOD_CTRL
        name = shortcut_name(_name(event), _label(event.key))
        return bool((event.key == pygame.K_ESCAPE and self.escape_quits) or (ctrl and name == "c"))


def _fitted(size: tuple[int, int]) -> pygame.Rect:
    """Where the window shows a frame of this size."""
    area = pygame.Rect((0, 0), size).fit(pygame.display.get_surface().get_rect())
    area.size = max(area.width, 1), max(area.height, 1)
    return area


def _name(event: pygame.event.Event) -> str:
    """The physical key's. An event that a program posts may have no scancode."""
    return _US_LAYOUT.get(event.dict.get("scancode", 0)) or _label(event.key)


def _label(key: int) -> str:
    """A key's name in the user's layout."""
    name = pygame.key.name(key)
    return _RENAMED.get(name) or name.lower().replace(" ", "_")

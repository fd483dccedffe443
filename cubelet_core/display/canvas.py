"""A canvas in the page that `cubelet export` writes. browser/page/screen.js is its other half."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path

from cubelet_core import browser
from cubelet_core.arrays import Bytes
from cubelet_core.display.elements import Element
from cubelet_core.display.interface import InputEvent, Texts, Tick
from cubelet_core.display.labels import HUD_EM, labels
from cubelet_core.display.page_events import decode_events
from cubelet_core.display.sprites import PixelCanvas, SpriteCache
from cubelet_core.frame import Frame


class CanvasDisplay:
    """Shows frames as large as fits in the page. The interface has a canvas of its own over them."""

    outputs = ("color",)
    dynamic_resolution = 30.0
    reserved_keys = ("escape", "f5")  # a page cannot close itself, and F5 reloads it
    should_exit = False

    def __init__(self, title: str) -> None:
        self._page = browser.page()
        self._screen, self._input = self._page.screen, self._page.input
        self._screen.open(title)
        self._drawn: list[Element] = []
        self._sprites = SpriteCache(self._upload)
        self._numbers = itertools.count()

    def drive(self, tick: Tick, fps: float) -> None:
        """Where Python cannot wait for the page, it returns at once and the frames follow."""
        errors: list[BaseException] = []

        def guarded(now: float) -> bool:
            try:
                return tick(now)
            except BaseException as error:
                if not is_waiting:
                    raise  # the page shows it
                errors.append(error)
                return False

        is_waiting = True
        is_waiting = browser.wait_for(self._page.animate(browser.proxy(guarded), fps))
        if errors:
            raise errors.pop()

    def poll(self) -> list[InputEvent]:
        return decode_events(self._input.take())

    def capture_pointer(self, captured: bool) -> None:
        self._input.capturePointer(captured)

    def set_fullscreen(self, on: bool) -> None:
        self._screen.setFullscreen(on)

    def offer_file(self, path: Path) -> None:
        self._page.download(path.name, path.read_bytes())
        path.unlink()

    def canvas(self, frame_size: tuple[int, int]) -> PixelCanvas:
        width, height, _ = self._fit(frame_size)
        return PixelCanvas((width, height))

    def show(self, frame: Frame, texts: Texts, elements: Sequence[Element] = ()) -> None:
        width, height, pixel_ratio = self._fit(frame.size)
        self._screen.showFrame(frame.color.reshape(-1), *frame.size)
        drawn = [*elements, *labels(texts, (width, height), round(HUD_EM * pixel_ratio))]
        if drawn != self._drawn:
            placed = [(number, *place) for number, place in self._sprites.place(drawn)]
            self._screen.showSprites(json.dumps(placed))  # which forgets all others
            self._drawn = drawn

    def close(self) -> None:
        """The last frame stays in the page."""

    def _fit(self, frame_size: tuple[int, int]) -> tuple[int, int, float]:
        width, height, pixel_ratio = json.loads(self._screen.fit(*frame_size))
        return width, height, pixel_ratio

    def _upload(self, pixels: Bytes) -> int:
        number = next(self._numbers)
        self._screen.addSprite(number, pixels.reshape(-1), *pixels.shape[1::-1])
        return number

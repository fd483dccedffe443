"""The web display in a notebook's cell."""

import base64
import json
import signal
import threading
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from cubelet_core.assets.images import encode_image, resized
from cubelet_core.display.elements import Element
from cubelet_core.display.interface import Texts
from cubelet_core.display.labels import labels
from cubelet_core.display.sprites import paint
from cubelet_core.display.stream.display import WebDisplay
from cubelet_core.frame import Frame

_WIDTH = 640  # CSS pixels; a smaller frame is magnified by the whole factor that comes closest
_PATIENCE = 2.0  # seconds without a page, after which the cell gets pictures by way of the kernel
_PICTURE_SECONDS = 0.2  # between those, since nothing tells whether they arrive
_NO_INPUT = (
    "Pictures only: the browser cannot reach port {} of the kernel's machine. For input, install "
    "jupyter-server-proxy beside Jupyter."
)


class NotebookDisplay(WebDisplay):
    """The cell holds the page in an iframe, or pictures while no page connects; in the end, the last frame.

    An interrupt is its close button: play ends after the present frame. A second one raises as usual.
    """

    def __init__(self, size: tuple[int, int], title: str) -> None:
        display = import_module("IPython.display").display
        super().__init__(title=title)
        self._pictured: tuple[Any, ...] | None = None  # the pixels, texts and elements that the cell shows
        self._due = time.monotonic() + _PATIENCE
        self._earlier_handler: Any = None
        try:
            self._page = display(self._embedding(size, title), raw=True, display_id=True)
            self._picture = display(_html(""), raw=True, display_id=True)
        except BaseException:
            super().close()
            raise
        if threading.current_thread() is threading.main_thread():
            self._earlier_handler = signal.signal(signal.SIGINT, self._interrupt)

    def show(self, frame: Frame, texts: Texts, elements: Sequence[Element] = ()) -> None:
        super().show(frame, texts, elements)
        now = time.monotonic()
        if self.viewers:
            self._due = now + _PATIENCE
            if self._pictured:
                self._pictured = None
                self._picture.update(_html(""), raw=True)
        elif now >= self._due:
            self._due, before = now + _PICTURE_SECONDS, self._pictured
            if not (before and np.array_equal(before[0], frame.color) and before[1:] == (texts, elements)):
                self._pictured = frame.color, dict(texts), elements
                source = f"data:image/jpeg;base64,{self._encoded('jpg', with_texts=True)}"
                note = _NO_INPUT.format(self._listener.port)
                self._picture.update(_html(f'<img src="{source}"><br><small>{note}</small>'), raw=True)

    def close(self) -> None:
        """The token goes from the cell too, so a saved notebook does not hold it."""
        self._restore_handler()
        super().close()
        self._page.update(_html(""), raw=True)
        if self._sender.shown:
            last = {"image/png": self._encoded("png", with_texts=False), "text/plain": "<the last frame>"}
            self._picture.update(last, raw=True)

    def _interrupt(self, *_: object) -> None:
        self.should_exit = True
        self._restore_handler()

    def _restore_handler(self) -> None:
        if self._earlier_handler is not None:
            signal.signal(signal.SIGINT, self._earlier_handler)
            self._earlier_handler = None

    def _embedding(self, size: tuple[int, int], title: str) -> dict[str, str]:
        factor, listener = max(_WIDTH // size[0], 1), self._listener
        settings = {"address": self.address, "port": listener.port, "token": listener.token, "title": title}
        settings |= {"id": f"cubelet-{listener.port}", "width": size[0] * factor, "height": size[1] * factor}
        script = (Path(__file__).parent / "page" / "embed.js").read_text("utf-8")
        given = json.dumps(settings).replace("<", "\\u003c")  # or a title could end the script
        html = f'<div id="{settings["id"]}"></div><script>{{\n{script}\nembed({given});\n}}</script>'
        return _html(html, self.address)

    def _encoded(self, format: str, *, with_texts: bool) -> str:
        """The last frame with its interface, in Base64."""
        shown = self._sender.shown
        assert shown
        over = [*shown.elements, *(labels(shown.texts, shown.canvas, shown.em) if with_texts else ())]
        color = shown.color
        if over:
            paint(color := resized(color, shown.canvas), over)
        return base64.b64encode(encode_image(color, format)).decode()


def _html(html: str, text: str = "") -> dict[str, str]:
    return {"text/html": html, "text/plain": text}

"""With a stand-in for IPython, which is no dependency."""

import base64
import io
import json
import re
import signal
import sys
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest

pytest.importorskip("websockets")

from cubelet import App
from cubelet.play import displays
from cubelet_core.display.stream import notebook
from tests.stream.clients import PATIENCE, join


@pytest.fixture
def outputs(monkeypatch):
    """For each output of the cell, all that it has shown."""
    outputs = []

    def display(data, raw, display_id):
        outputs.append(shown := [data])
        return SimpleNamespace(update=lambda data, raw: shown.append(data))

    shell = SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display))
    return outputs


def test_without_websockets_a_notebook_with_a_screen_gets_a_window(outputs, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(displays, "find_spec", lambda name: None)
    with displays.open_display("auto", (64, 48), "") as display:
        assert type(display).__name__ == "Window"
    assert outputs == []


def test_the_cell_streams_until_it_is_interrupted_and_keeps_the_last_frame(outputs):
    app, handler, updates = App.load("cottage", size=(64, 48)), signal.getsignal(signal.SIGINT), []
    app.title = "</script><b>"

    def watch(world, dt):
        with join(f"{outputs[0][0]['text/plain']}?stream=1") as page:
            updates.append(page.recv(PATIENCE))
        signal.raise_signal(signal.SIGINT)

    app.add_system(watch, "frame")
    app.run(frames=5)
    app.remove_system(watch)
    assert len(updates) == 1
    assert signal.getsignal(signal.SIGINT) is handler
    page, picture = outputs
    assert page[0]["text/html"].count("</script>") == 1
    assert json.loads(re.search(r"embed\((\{\".*)\);", page[0]["text/html"])[1])["title"] == app.title
    assert not any(page[-1].values())
    last = PIL.Image.open(io.BytesIO(base64.b64decode(picture[-1]["image/png"])))
    assert np.array_equal(last, app.render().color)


def test_a_cell_that_no_page_reaches_gets_the_pictures_that_differ(outputs, monkeypatch):
    monkeypatch.setattr(notebook, "_PATIENCE", 0)
    monkeypatch.setattr(notebook, "_PICTURE_SECONDS", 0)
    app, statuses = App(size=(64, 48)), iter("aabbb")
    app.add_system(lambda world, dt: setattr(app.hud, "status", next(statuses)), "frame")
    app.run(frames=5, fps=0, viewer_keys=False)
    assert ["<img" in each.get("text/html", "") for each in outputs[1]] == [False, True, True, False]

"""Headless Chromium, and a plain file server on loopback. The benchmark uses them too."""

import base64
import io
import json
import os
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import PIL.Image

QUIET = ("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update")
# The page's frames wait until the test calls `frames`, and are then exactly 1/60 s apart.
HELD_FRAMES = """
const waiting = [];
let now = 0;
window.hasFrameWaiting = () => waiting.length > 0;
window.requestAnimationFrame = (callback) => waiting.push(callback);
window.runFrames = async (count) => {
  for (let i = 0; i < count; i++) {
    now += 1000 / 60;
    for (const callback of waiting.splice(0)) callback(now);
    await null;
  }
};
"""
FIND_APP = """
import gc, json
import cubelet as cb
app = next(each for each in gc.get_objects() if type(each) is cb.App and not each._closed)
"""


def chromium_path():
    """The setting CHROMIUM names it, or else it is on the PATH."""
    names = (os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


@contextmanager
def launched(*flags):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=[*QUIET, *flags])
        try:
            yield browser
        finally:
            browser.close()


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def served(folder):
    """Gives the folder's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        threading.Thread(target=partial(server.serve_forever, 0.02), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


class Tab:
    """An exported site in a browser context. With `held`, its time passes only in `frames`."""

    def __init__(self, context, address, *, held=True, script=None):
        self.page, self.held = context.new_page(), held
        self.console, self.requests = [], []
        self.page.on("console", lambda message: self.console.append(message.text))
        self.page.on("pageerror", lambda error: self.console.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        for each in filter(None, (HELD_FRAMES if held else None, script)):
            self.page.add_init_script(each)
        self.page.goto(address)

    def started(self):
        """Waits for the first frame."""
        ready = "hasFrameWaiting()" if self.held else "document.getElementById('notice').hidden"
        self.wait(f"{ready} || !document.querySelector('#notice button').hidden")
        if self.held:
            self.frames(1)
        assert self.page.locator("#notice").is_hidden(), (self.notice(), self.console)
        return self

    def reloaded(self):
        self.page.reload()
        return self.started()

    def ended(self):
        """Waits for the notice of an end or a failure, and gives its text."""
        self.wait("!document.querySelector('#notice button').hidden")
        return self.notice()

    def notice(self):
        return self.page.evaluate("document.getElementById('notice').innerText")

    def wait(self, condition):
        self.page.wait_for_function(f"() => {condition}", polling=50, timeout=60_000)

    def frames(self, count):
        self.page.evaluate("count => runFrames(count)", count)

    def python(self, expression):
        """Its value in the page, by way of JSON. It can use `app` and `cb`."""
        code = f"json.dumps({expression}, default=lambda array: array.tolist())"
        return json.loads(self.run(code))

    def run(self, code):
        find = f"if 'app' not in globals(): exec({FIND_APP!r})\n"
        return self.page.evaluate("code => pyodide.runPython(code)", find + code)

    def picture(self, layer=0):
        """The frame's pixels, or with `layer` 1 the interface's."""
        url = self.page.evaluate("layer => document.querySelectorAll('canvas')[layer].toDataURL()", layer)
        return np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGBA"))

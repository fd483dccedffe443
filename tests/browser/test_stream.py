"""The web display's page in Chromium, over a link with 100 ms of delay each way."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import msgspec
import numpy as np
import pytest

from cubelet import App, Button, PointerMoved, UiButton, UiNode, UiPressed, UiText, WebDisplay
from cubelet_core.display.stream import sender
from tests.browser.chromium import Tab
from tests.network.proxy import Proxy
from tests.stream.clients import until
from tests.stream.test_web_display import grey, polled

TITLE = "<img src=x onerror=alert(1)>"
SHOWS = "document.querySelector('canvas').getContext('2d').getImageData(0, 0, 1, 1).data[0] === {}"


@pytest.fixture
def display():
    with closing(WebDisplay(title=TITLE)) as display:
        yield display


@pytest.fixture
def proxy(display):
    with Proxy(display.address) as proxy:
        yield proxy


@pytest.fixture
def tab(context, display, proxy):
    display.show(grey(10), {})
    tab = Tab(context, proxy.address, held=False)
    tab.wait(SHOWS.format(10))
    return tab


def status(tab, words):
    tab.wait(f"document.getElementById('status').innerText.includes({words!r})")


def test_a_game_is_shown_exactly_and_its_button_can_be_clicked(display, tab):
    app, pressed = App.load("cottage", size=(160, 120)), threading.Event()
    expected = app.render().color
    app.paused = True
    app.world.spawn(UiNode(anchor="center"), UiButton(action="go"), UiText("Go"))
    app.world.events.subscribe(UiPressed, lambda event: pressed.set())
    with ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        played = pool.submit(app.run, display, fps=20)
        stack.callback(setattr, display, "should_exit", True)
        until(lambda: np.array_equal(tab.picture(), expected))
        interface = tab.picture(1)
        assert interface.shape == (600, 800, 4)  # the page's pixels, and not the frame's
        assert interface[300, 400, 3] > 0
        assert interface[100, 400, 3] == 0
        tab.page.mouse.click(480, 300, delay=200)
        until(pressed.is_set)
    played.result()
    status(tab, "It has ended.")
    assert np.array_equal(tab.picture(), expected)
    assert tab.page.title() == TITLE
    assert [line for line in tab.console if "willReadFrequently" not in line] == []  # that is about SHOWS


def test_a_cut_releases_the_keys_and_the_page_comes_back(display, proxy, tab):
    tab.page.keyboard.down("w")
    assert polled(display, 1) == [Button("w", True)]
    proxy.cut(refuse=True)
    assert polled(display, 1) == [Button("w", False)]
    status(tab, "Trying again")
    display.show(grey(200), {"center": "Back"})
    proxy.restore()
    tab.wait(SHOWS.format(200))
    assert tab.picture(1).any()
    tab.page.keyboard.press("a")
    assert polled(display, 2) == [Button("a", True), Button("a", False)]


def test_a_click_captures_the_pointer(display, tab):
    display.capture_pointer(True)
    display.show(grey(20), {})
    tab.wait(SHOWS.format(20))
    tab.page.mouse.click(200, 200)
    tab.wait("document.pointerLockElement")
    tab.page.mouse.move(280, 200)
    until(lambda: any(isinstance(each, PointerMoved) and each[:2] == (0.5, 0.5) for each in display.poll()))
    display.capture_pointer(False)
    display.show(grey(30), {})
    tab.wait("!document.pointerLockElement")


def test_a_page_of_another_origin_is_refused_though_it_has_the_token(context, host, display):
    page = context.new_page()
    page.goto(host)
    opens = """address => new Promise((resolve) => Object.assign(new WebSocket(address), {
        onopen: () => resolve(true), onclose: () => resolve(false) }))"""
    assert not page.evaluate(opens, display.address.replace("http", "ws"))
    with closing(WebDisplay(origins=[host])) as allowing:
        assert page.evaluate(opens, allowing.address.replace("http", "ws"))


def test_a_page_of_another_version_says_so(context, display, monkeypatch):
    monkeypatch.setattr(sender, "VERSION", 2)
    status(Tab(context, display.address, held=False), "version 2 of Cubelet's stream, not '1'")


def test_the_page_reads_messagepack_as_msgspec_writes_it(tab):
    numbers = [
        sign * (2**bits + more) for bits in (0, 5, 7, 8, 15, 16, 30) for more in (-1, 0) for sign in (1, -1)
    ]
    value = {"a": numbers, "b": [True, False, []], "c": ["é" * count for count in (0, 16, 200, 40_000)]}
    read = "async bytes => (await import('./msgpack.js')).decode(Uint8Array.fromHex(bytes).buffer)"
    assert tab.page.evaluate(read, msgspec.msgpack.encode(value).hex()) == value

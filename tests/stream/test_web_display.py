import io
import json
import random
import subprocess
import sys
from contextlib import ExitStack, closing, suppress

import msgspec
import numpy as np
import PIL.Image
import pytest

pytest.importorskip("websockets")
from websockets.exceptions import ConnectionClosed

from cubelet import App, Axis, Button, Frame, PointerMoved, WebDisplay
from cubelet.cli import main
from cubelet_core.display.stream import encoding
from cubelet_core.display.stream.congestion import CongestionWindow
from systems.camera import Cameras
from tests.network.proxy import Proxy
from tests.stream.clients import PATIENCE, join, read_all, request, until
from tests.unattended import ROOT


@pytest.fixture
def display():
    with closing(WebDisplay(title="a\x1bb")) as display:
        yield display


@pytest.fixture
def visit():
    with ExitStack() as stack:
        yield lambda address, version=1: Page(stack.enter_context(join(f"{address}?stream={version}")))


class Page:
    """Speaks as stream.js does."""

    def __init__(self, socket):
        self.socket = socket

    def send(self, *message):
        self.socket.send(json.dumps(message))

    def give(self, *events):
        self.send("input", json.dumps(events))

    def update_with(self, field):
        while True:
            update = msgspec.msgpack.decode(self.socket.recv(PATIENCE))
            with suppress(ConnectionClosed):
                self.send("ack")
            if field in update:
                return update

    def refusal(self):
        try:
            while True:
                self.socket.recv(PATIENCE)
        except ConnectionClosed as closed:
            return closed.rcvd.reason


def frame_of(color):
    return Frame(color, np.zeros(color.shape[:2], np.float32), np.zeros(color.shape[:2], np.int32))


def grey(level):
    return frame_of(np.full((30, 40, 4), level, np.uint8))


def pixels(image):
    return np.asarray(PIL.Image.open(io.BytesIO(image)))


def polled(display, count):
    events = []
    until(lambda: events.extend(display.poll()) or len(events) >= count)
    return events


@pytest.fixture
def encoded(monkeypatch):
    """The format of each image that is encoded."""
    formats, encode = [], encoding.encode_image
    monkeypatch.setattr(encoding, "encode_image", lambda *given: formats.append(given[1]) or encode(*given))
    return formats


def test_a_still_picture_is_encoded_twice_and_ends_up_exact(display, visit, encoded):
    color = np.random.default_rng(0).integers(0, 256, (30, 40, 4), np.uint8)
    display.show(grey(0), {})  # nobody sees this one
    display.show(frame_of(color), {})
    page = visit(display.address)
    first = page.update_with("image")
    assert (first["title"], first["image"][:2]) == ("a\\x1bb", b"\xff\xd8")
    display.show(frame_of(color.copy()), {})
    exact = pixels(page.update_with("image")["image"])
    assert np.array_equal(exact[..., :3], color[..., :3])
    assert exact[..., 3].min() == 255
    display.capture_pointer(True)
    display.show(frame_of(color.copy()), {})
    assert page.update_with("captures_pointer") == {"captures_pointer": True}
    assert np.array_equal(pixels(visit(display.address).update_with("image")["image"]), exact)
    assert encoded == ["jpg", "png"]


def test_a_stalled_page_gets_only_the_newest_frame_and_holds_nobody_up(display, visit):
    with Proxy(display.address, delay=0.01, jitter=0.005) as proxy:
        slow, fast = visit(proxy.address), visit(display.address)
        until(lambda: display.viewers == 2)
        proxy.stall()
        for level in range(5, 201, 5):
            display.show(grey(level), {})
            until(lambda level=level: pixels(fast.update_with("image")["image"])[0, 0, 0] == level)
        proxy.restore()
        assert pixels(slow.update_with("image")["image"])[0, 0, 0] == 200


@pytest.mark.parametrize(
    ("round_trip", "frame_seconds", "least_fps"),
    [(0.001, 0.001, 59), (0.2, 0.002, 55), (0.2, 0.25, 3), (0.02, 0.05, 17)],
)
def test_the_window_fills_a_link_without_queueing(round_trip, frame_seconds, least_fps):
    """A model of a link that takes `frame_seconds` to carry a frame, and of a game at 60 fps."""
    window, acks, delays, free_at = CongestionWindow(), [], [], 0.0
    for tick in range(60 * 60):
        now = tick / 60
        while acks and acks[0] <= now:
            window.note_acknowledged(acks.pop(0))
        if window.is_open:
            window.note_sent(now)
            delays.append(max(free_at - now, 0))
            free_at = max(free_at, now) + frame_seconds
            acks.append(free_at + round_trip)
    assert len(delays) / 60 >= least_fps
    assert max(delays) <= 0.1 + 2 * frame_seconds


def test_text_is_drawn_at_the_pages_resolution_and_sent_once(display, visit):
    page = visit(display.address)
    page.send("room", 2000, 900, 2)
    until(lambda: display.canvas((40, 30)).size == (1200, 900))
    display.show(grey(0), {"top_left": "Score"})
    first = page.update_with("placed")
    assert first["canvas"] == [1200, 900]
    heights = [len(pixels(png)) for _, png in first["sprites"]]
    assert 20 <= min(heights) <= max(heights) <= 50  # letters with an em of 30 pixels, and their backing
    display.show(grey(0), {"bottom_left": "Score"})
    moved = page.update_with("placed")
    assert "sprites" not in moved
    assert min(top for _, _, top in moved["placed"]) > 800


def test_what_a_vanished_page_held_is_released(display, visit):
    with Proxy(display.address) as proxy:
        one, other = visit(proxy.address), visit(display.address)
        one.give(
            ["button", "f5", True], ["button", "w", True], ["button", "a", True], ["axis", "pad_lt", 0.5]
        )
        assert polled(display, 3) == [Button("w", True), Button("a", True), Axis("pad_lt", 0.5)]
        other.give(["button", "w", True], ["button", "a", False], ["pointer", 0.5, 0.5, 0, 0])
        assert polled(display, 1) == [PointerMoved(0.5, 0.5, 0, 0)]
        proxy.cut()
        assert polled(display, 2) == [Button("a", False), Axis("pad_lt", 0)]
        other.socket.close()
        assert polled(display, 1) == [Button("w", False)]


def test_another_version_is_refused_by_name(display, visit):
    assert visit(display.address, 7).refusal() == "this server speaks version 1 of Cubelet's stream, not '7'"


@pytest.mark.parametrize(
    "message",
    [
        '["input", "[[\\"pointer\\", NaN, 0, 0, 0]]"]',
        '["input", "[[\\"scroll\\", 1e999]]"]',
        '["input", "[[\\"axis\\", \\"w\\", 1]]"]',
        '["room", 0, 5, 1]',
        '["ack"]',  # the second is for nothing
        "[" * 50_000,
        b"\x80\x04N.",
    ],
    ids=lambda message: repr(message[:30]),
)
def test_nonsense_is_refused(display, visit, message):
    page = visit(display.address)
    with suppress(ConnectionClosed):
        page.socket.send(message)
        page.socket.send(message)
    assert page.refusal() == "it sent a message that makes no sense"
    assert display.poll() == []


def test_fuzzed_pages_cannot_harm_a_game(display, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, reasons, seen = random.Random(5), set(), []
    odd = [
        0,
        1,
        -1,
        1000,
        32768,
        1e-300,
        0.1,
        16,
        True,
        None,
        "",
        "w",
        "\x1b",
        "f1",
        "pad_lt",
        "\ud800",
        [],
        {},
    ]
    events = [
        ["button", "mouse_left", True],
        ["pointer", 0.5, 0.5, 0.1, 0],
        ["scroll", 1],
        ["axis", "pad_left_x", 1],
    ]

    def mutated(values):
        return [rng.choice(odd) if rng.random() < 0.1 else value for value in values]

    def fuzz(world, dt):
        with join(f"{display.address}?stream=1") as socket:
            page = Page(socket)
            with suppress(ConnectionClosed):
                page.send(*mutated(["room", rng.choice([1, 300, 32768]), 200, 1]))
                for _ in range(4):
                    page.give(*map(mutated, rng.choices(events, k=2)))
                socket.send(rng.randbytes(rng.randrange(20)))
            reasons.add(page.refusal())

    app = App.load("drone", size=(32, 24), threads=1)
    app.add_system(fuzz, "frame")
    app.world.events.subscribe(PointerMoved, seen.append)
    app.run(display, frames=150, fps=0)
    assert reasons == {"it sent a message that makes no sense"}
    app.remove_system(fuzz)
    assert len(seen) > 20
    assert np.isfinite(app.render(camera=app.world.resource(Cameras).main).world_from_camera).all()


def test_the_command_prints_its_address_and_plays(visit):
    command = [sys.executable, "-m", "cubelet", "run", "cottage", "--display", "web", "--size", "64x48"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            assert b"stream.js" in read_all(request(address)[0])
            assert pixels(visit(address).update_with("image")["image"]).shape[:2] == (48, 64)
        finally:
            process.kill()


def test_pages_keep_the_last_frame(display, visit):
    page = visit(display.address)
    until(lambda: display.viewers)
    display.show(grey(90), {})
    display.close()
    assert pixels(page.update_with("image")["image"])[0, 0, 0] == 90
    assert page.refusal() == "it has ended"


def test_the_command_names_what_is_wrong(display, capsys):
    port = display.address.split(":")[2].partition("/")[0]
    assert main(["run", "cottage", "--display", "web", "--port", port]) == 1
    assert f"port {port} is in use" in capsys.readouterr().err
    assert main(["run", "cottage", "--port", port]) == 2
    assert "--display web" in capsys.readouterr().err

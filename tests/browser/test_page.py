"""The page itself, with small games: input, sound, storage, and what a player is told."""

import textwrap
import wave

import numpy as np
import pytest

import cubelet as cb
from tests.browser.chromium import Tab

# The frame is 400x200 in a window of 960x600, so it is shown from (0, 60) to (960, 540).
LISTENER = """
import sys
import cubelet as cb

with cb.App(size=(400, 200)) as app:
    app.world.spawn(cb.Transform((0, 0, -3)), cb.Camera())
    app.world.spawn(cb.MeshRenderer("cube"))
    sys.heard = []
    for kind in (cb.Button, cb.PointerMoved, cb.Scrolled, cb.Axis):
        app.world.events.subscribe(kind, sys.heard.append)
    app.run()
    print("after run")
"""
WITHOUT_JSPI = "delete WebAssembly.Suspending; delete WebAssembly.promising;"


def game(folder, code):
    (folder / "source").mkdir(exist_ok=True)
    (path := folder / "source/game.py").write_text(textwrap.dedent(code))
    return path


@pytest.fixture
def listener(visit, tmp_path):
    return visit(game(tmp_path, LISTENER)).started()


def heard(tab):
    tab.frames(2)
    return [tuple(event) for event in tab.python("[(h := __import__('sys').heard)[:], h.clear()][0]")]


def tapped(*names):
    return [(name, down) for name in names for down in (True, False)]


def test_keys_and_the_mouse_have_every_displays_names(listener):
    keyboard, mouse = listener.page.keyboard, listener.page.mouse
    for key in ("KeyW", "Digit1", "Space", "Tab", "ArrowLeft", "PageUp", "ControlRight", "Semicolon", "F8"):
        keyboard.press(key)
    assert heard(listener) == tapped("w", "1", "space", "tab", "left", "page_up", "ctrl", ";", "f8")

    listener.page.dispatch_event("#stage", "keydown", {"code": "KeyQ", "key": "a"})  # a French keyboard
    listener.page.dispatch_event("#stage", "keydown", {"code": "KeyQ", "key": "a", "repeat": True})
    listener.page.evaluate("document.activeElement.blur()")
    assert heard(listener) == tapped("q")

    mouse.move(240, 180)
    mouse.move(480, 420)
    mouse.down(button="right")
    mouse.up(button="right")
    assert heard(listener) == [(0.5, 0.75, 0.25, 0.5), *tapped("mouse_right")]
    mouse.wheel(0, -200)
    listener.page.wait_for_timeout(200)
    assert heard(listener) == [(2,)]


def test_a_click_captures_the_pointer_and_losing_it_is_escape(listener):
    listener.run("app.hud.capture_pointer = True")
    listener.frames(1)
    listener.page.mouse.click(480, 300)
    listener.wait("document.pointerLockElement")
    heard(listener)
    listener.page.evaluate("dispatchEvent(new MouseEvent('mousemove', {movementX: 96, movementY: -48}))")
    assert heard(listener) == [pytest.approx((0.5, 0.5, 0.1, -0.1))]

    listener.page.evaluate("document.exitPointerLock()")  # as the browser does for Escape
    listener.page.wait_for_timeout(200)
    assert tapped("escape") == [event for event in heard(listener) if len(event) == 2]


def test_fingers_are_the_mouse_the_wheel_and_a_pad(listener, context):
    session = context.new_cdp_session(listener.page)

    def touch(kind, *points):
        fingers = [{"x": x, "y": y, "id": index} for index, (x, y) in enumerate(points)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    listener.page.touchscreen.tap(240, 180)
    assert heard(listener) == [(0.25, 0.25, 0, 0), *tapped("mouse_left")]

    touch("touchStart", (400, 300), (500, 300))
    touch("touchMove", (350, 300), (550, 300))
    touch("touchEnd")
    notches = sum(event[0] for event in heard(listener) if len(event) == 1)
    assert notches == pytest.approx(np.log(2) / 0.12, rel=0.01)

    stick = listener.page.locator(".pad_left").bounding_box()
    x, y = stick["x"] + stick["width"] / 2, stick["y"] + stick["height"] / 2
    touch("touchStart", (x, y))
    touch("touchMove", (x, y - 200))
    assert heard(listener) == [("pad_left_y", 1)]
    listener.page.screenshot(path="out/browser/touch.png")
    touch("touchEnd")
    button = listener.page.locator(".pad_a").bounding_box()
    listener.page.touchscreen.tap(button["x"] + 20, button["y"] + 20)
    assert sorted(heard(listener)) == [("pad_a", False), ("pad_a", True), ("pad_left_y", 0)]


def test_a_gamepad_has_every_displays_names(listener):
    """Headless Chromium has no pad, so this one is made up, in the standard layout."""
    listener.page.evaluate("""() => {
        const values = {3: 1, 7: 0.25};
        const buttons = Array.from({length: 17}, (_, i) => ({pressed: i == 3, value: values[i] ?? 0}));
        navigator.getGamepads = () => [null, {buttons, axes: [0.5, -1, 0, 0]}];
    }""")
    assert dict(heard(listener)) == {"pad_y": True, "pad_rt": 0.25, "pad_left_x": 0.5, "pad_left_y": 1}
    listener.page.evaluate("() => { navigator.getGamepads = () => []; }")
    assert dict(heard(listener)) == {"pad_y": False, "pad_rt": 0, "pad_left_x": 0, "pad_left_y": 0}


def test_the_interface_has_the_screens_pixels_and_takes_clicks(listener):
    listener.run("chosen = []; app.ui.menu('<b>Hello</b>', {'Only': lambda: chosen.append(1)})")
    listener.frames(2)
    drawn = listener.picture(1)
    assert (drawn.shape, listener.picture().shape) == ((480, 960, 4), (200, 400, 4))
    listener.page.screenshot(path="out/browser/menu.png")
    listener.page.mouse.click(480, 330)
    listener.frames(3)
    assert listener.python("chosen") == [1]
    assert listener.picture(1)[..., 3].sum() < drawn[..., 3].sum() / 10

    with listener.page.expect_download() as download:
        listener.page.keyboard.press("F9")
        listener.frames(1)
    assert download.value.path().read_bytes().startswith(b"\x89PNG")


def test_run_returns_when_the_game_quits(listener):
    assert listener.console == []
    listener.run("app.quit()")
    listener.frames(3)
    assert "It has ended" in listener.ended()
    assert listener.console == ["after run"]


def test_without_jspi_run_returns_at_once_and_the_game_plays_on(visit, tmp_path):
    tab = visit(game(tmp_path, LISTENER), script=WITHOUT_JSPI).started()
    assert tab.console == ["after run"]
    tab.page.keyboard.press("KeyW")
    assert heard(tab) == tapped("w")
    tab.run("app.add_system(lambda world, dt: 1 / 0)")
    tab.frames(3)
    assert "ZeroDivisionError" in tab.ended()


def test_frames_shrink_by_default_while_they_are_slow(listener):
    listener.run(
        "import time\n"
        "def stall(world, dt):\n"
        "    end = time.perf_counter() + 0.04\n"
        "    while time.perf_counter() < end: pass\n"
        "app.add_system(stall, 'frame')"
    )
    listener.frames(30)
    assert listener.picture().shape[1] < 300
    assert listener.page.locator("canvas.frame").bounding_box()["width"] == pytest.approx(960, abs=10)


def test_sound_is_heard_from_its_side_once_a_key_is_pressed(visit, tmp_path):
    source = game(tmp_path, LISTENER + "BEEP = 'beep.wav'")
    with wave.open(str(source.with_name("beep.wav")), "wb") as file:
        file.setparams((1, 2, 44100, 0, "NONE", ""))
        file.writeframes((16384 * np.sin(np.arange(44100) * 2 * np.pi * 441 / 44100)).astype("<i2").tobytes())
    listen = """
        const Real = AudioContext;
        window.AudioContext = class extends Real {
          constructor() {
            super();
            const splitter = this.createChannelSplitter(2);
            window.ears = [0, 1].map((side) => splitter.connect(this.createAnalyser(), side));
            Object.defineProperty(this, "destination", {value: splitter});
          }
        };
        window.peaks = () => (window.ears ?? []).map((ear) => {
          const samples = new Float32Array(ear.fftSize);
          ear.getFloatTimeDomainData(samples);
          return Math.max(...samples);
        });
    """
    tab = visit(source, script=listen).started()
    # The camera faces +Z, so -X is to its right.
    tab.run(
        "beep = app.world.spawn(cb.Transform((-2, 0, -3)), "
        "cb.Sound('beep.wav', loop=True, autoplay=True, min_distance=5))"
    )
    tab.frames(2)
    tab.page.keyboard.press("KeyW")
    angle = (1 + 2 / 5) * np.pi / 4  # of equal-power panning, at two fifths of the least distance
    left, right = 0.5 * np.cos(angle), 0.5 * np.sin(angle)
    tab.wait(f"Math.hypot(peaks()[0] - {left}, peaks()[1] - {right}) < 0.01")
    tab.run("app.world.despawn(beep)")
    tab.frames(2)
    tab.wait("Math.max(...peaks()) < 0.01")
    tab.run("app.audio.play_music('beep.wav', volume=0.5)")
    tab.frames(2)
    tab.wait("peaks().every((peak) => Math.abs(peak - 0.25) < 0.01)")  # half of the file's 0.5


def test_files_that_a_game_writes_are_kept_for_that_site_alone(visit, context, host, tmp_path):
    source = game(
        tmp_path,
        """
        from pathlib import Path

        files = [Path("count"), Path.home() / ".game/count"]
        print(*(file.exists() and file.read_text() for file in files), Path("once").exists())
        Path("once").unlink() if Path("once").exists() else Path("once").touch()
        for file in files:
            file.parent.mkdir(exist_ok=True)
            file.write_text((file.read_text() if file.exists() else "") + "I")
        """,
    )
    tab = visit(source)
    for _ in range(2):
        tab.ended()
        tab.page.get_by_role("button").click()
        tab.page.wait_for_load_state()
    tab.ended()
    assert tab.console == ["False False False", "I I True", "II II False"]
    cb.export_site(source, tmp_path / "other")
    (other := Tab(context, f"{host}other/index.html")).ended()
    assert other.console == ["False False False"]


def test_an_error_in_a_frame_is_shown_as_text(visit, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    tab = visit(game(tmp_path, LISTENER), title=markup).started()
    tab.run(f"def faulty(world, dt): raise ValueError({markup!r})\napp.add_system(faulty)")
    tab.frames(3)
    notice = tab.ended()
    tab.page.screenshot(path="out/browser/error.png")
    assert notice.startswith(markup)
    assert f"ValueError: {markup}" in notice
    assert 'last):\n  File "/game/game.py"' in notice
    assert tab.page.title() == markup
    assert tab.page.locator("img").count() == 0


def test_loading_shows_progress_and_what_went_wrong(context, host, tmp_path):
    cb.export_site(game(tmp_path, "print()"), tmp_path / "site")
    (engine,) = tmp_path.glob("site/*/engine.bin")
    context.route("**/engine.bin", lambda route: None)  # it never arrives
    tab = Tab(context, f"{host}site/")
    tab.wait("document.querySelector('progress').value > 0.6")
    tab.page.screenshot(path="out/browser/loading.png")
    assert " MB" in tab.notice()
    tab.page.close()
    context.unroute_all(behavior="ignoreErrors")

    engine.write_bytes(engine.read_bytes()[:1000])
    assert "engine.bin is damaged" in Tab(context, f"{host}site/").ended()
    engine.unlink()
    assert "the server answered 404" in Tab(context, f"{host}site/").ended()
    opened = Tab(context, (tmp_path / "site/index.html").as_uri())
    opened.wait("document.body.innerText.includes('needs a web server')")

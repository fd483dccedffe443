"""Plays the Windows build from outside Wine, by keys and mouse. `tests.platforms.windows` runs these.

Wine 8's console takes the modes, the keys and the text, but keeps escape sequences as text where Windows
obeys them. So the game notes what it gives the console, and a terminal emulator here reads that.
"""

import subprocess
import time
from pathlib import Path

import pyte
import pytest
from PIL import ImageGrab

from tests.display.emulated import PATIENCE, Emulated
from tests.platforms import windows_wine as wine

# A red wall that turns green for the key G, and blue for a click.
# Q ends it, since Wine's console passes Escape on without its character.
GAME = """
import sys
from cubelet import *
app = App(size=(32, 24), threads=1)
camera = app.world.get(app.world.spawn(Camera(background_color=(1, 0, 0)), Transform()), Camera)
def paint(event):
    if event.down and event.name in ("g", "mouse_left"):
        camera.background_color = (0, 1, 0) if event.name == "g" else (0, 0, 1)
    if event.name == "q":
        app.quit()
app.world.events.subscribe(Button, paint)
app.hud.write("name", "Zoë")
app.run(sys.argv[1], fps=10)
"""
WATCHED_GAME = """
import ctypes, msvcrt, runpy
from cubelet_core.display.terminal.windows import Device

def note_modes():
    with open("modes", "a") as notes:
        for descriptor in (0, 1):
            handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.c_ulong()
            assert ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode))
            print(mode.value, end=" ", file=notes)
        print(file=notes)

def write(device, data, wait, write=Device.write, shown=open("shown", "wb", 0)):
    note_modes()
    shown.write(data)
    return write(device, data, wait)

Device.write = write
# Wine begins to listen to the terminal only when a program first looks at the events themselves.
keys, count = ctypes.c_void_p(msvcrt.get_osfhandle(0)), ctypes.c_ulong()
ctypes.windll.kernel32.PeekConsoleInputW(keys, ctypes.create_string_buffer(20), 1, ctypes.byref(count))
note_modes()
try:
    runpy.run_path("game.py")
except KeyboardInterrupt:
    raise SystemExit(130)
finally:
    note_modes()
"""
SEQUENCES_IN, ECHO, SEQUENCES_OUT = 0x200, 0x4, 0x4


@pytest.fixture(autouse=True)
def game_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("game.py").write_text(GAME, "utf-8")
    Path("watched.py").write_text(WATCHED_GAME, "utf-8")


def console(*words):
    """In a terminal, Wine gives its programs a Windows console."""
    start = "import os, sys; os.execvp(sys.argv[1], sys.argv[1:])"
    variables = wine.environment() | {"PYTHONPATH": "", "PYTHONUTF8": "0"}
    return Emulated("-c", start, *words, cwd=Path.cwd(), answers=False, **variables)


def shown():
    screen, notes = pyte.Screen(64, 24), Path("shown")
    pyte.ByteStream(screen).feed(notes.read_bytes() if notes.exists() else b"")
    return screen


@pytest.mark.parametrize(("ending", "status"), [("q", 0), ("\x03", 130)], ids=["Q", "Ctrl-C"])
def test_a_game_fills_the_console_takes_keys_and_gives_it_back(ending, status):
    with console(*wine.PYTHON, "watched.py", "terminal") as terminal:
        terminal.wait_for(lambda: shown().buffer[23][63].bg == "ff0000")
        assert "Zoë" in "".join(shown().display)
        terminal.type("g")
        terminal.wait_for(lambda: shown().buffer[23][63].bg == "00ff00")
        terminal.type(ending)
        terminal.wait_for(lambda: b"[status" in terminal.received)
        assert f"[status {status}]".encode() in terminal.received
    before, during, *_, after = (
        list(map(int, line.split())) for line in Path("modes").read_text().splitlines()
    )
    assert (during[0] & (SEQUENCES_IN | ECHO), during[1] & SEQUENCES_OUT) == (SEQUENCES_IN, SEQUENCES_OUT)
    assert after == before != during


def test_a_printed_picture_reaches_the_console_in_unicode():
    words = ("render", "origins", "-o", "-", "--style", "braille", "--colors", "none")
    with console(*wine.CUBELET, *words) as terminal:
        terminal.wait_for("[status 0]")
        assert sum("⠀" < letter <= "⣿" for letter in terminal.text) > 20


def test_ctrl_c_ends_a_batch_and_its_workers_quietly():
    words = ("render", "origins", "cottage", "-o", "out", "--jobs", "2", "--views", "1000", "--size", "64x48")
    with console(*wine.CUBELET, *words) as terminal:
        terminal.wait_for(lambda: any(Path("out").rglob("*.png")))
        terminal.type("\x03")
        terminal.wait_for("[status 130]")
        assert b"Traceback" not in terminal.received
    assert len(list(Path("out").rglob("*.png"))) < 2000


def wait_for_color(color):
    end = time.monotonic() + PATIENCE
    while (seen := ImageGrab.grab().getpixel((500, 400))) != color:
        assert time.monotonic() < end, f"the window is {seen}, not {color}"
        time.sleep(0.2)


def test_a_game_shows_in_a_window_and_takes_keys_and_clicks():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*wine.PYTHON, "game.py", "window"], env=wine.environment(), **pipes) as game:
        try:
            wait_for_color((255, 0, 0))
            subprocess.run(["xdotool", "mousemove", "500", "400", "key", "g"], check=True)
            wait_for_color((0, 255, 0))
            subprocess.run(["xdotool", "click", "1"], check=True)
            wait_for_color((0, 0, 255))
            subprocess.run(["xdotool", "key", "Escape"], check=True)
            assert (*game.communicate(timeout=PATIENCE), game.returncode) == (b"", b"", 0)
        finally:
            game.kill()

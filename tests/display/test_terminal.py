"""The whole program, in a pseudo-terminal."""

import re
import signal
import subprocess
import sys
import time

import pytest

pytest.importorskip("termios")

from tests.display.emulated import ALTERNATE_SCREEN, FRAME_END, PATIENCE, ROOT, Emulated

# A red wall that lists the events that reach the world, and fails on request.
GAME = """
import sys
from cubelet import *
app = App(size=(32, 24), threads=1)
app.world.spawn(Camera(background_color=(1, 0, 0)), Transform())
seen = []
def note(event):
    if event == Button("!", True):
        raise RuntimeError("the game failed")
    seen.append(",".join(f"{v:.2f}" if type(v) is float else str(v) for v in event))
    app.hud.write("seen", " ".join(seen))
for kind in (Button, PointerMoved, Scrolled):
    app.world.events.subscribe(kind, note)
app.hud.write("name", "\\x1b]0;evil\\x07", "right")
if "count" in sys.argv:
    app.add_system(lambda world, dt: setattr(app.hud, "status", f"step {app.world.resource(Clock).steps}"))
app.run()
"""


def game(*words, **options):
    return Emulated("-c", GAME, *words, **options)


def red_area(terminal):
    screen = terminal.screen
    red = [
        (x, y)
        for y in range(screen.lines)
        for x in range(screen.columns)
        if screen.buffer[y][x].bg == "ff0000"
    ]
    columns, rows = zip(*red, strict=True) if red else ([0], [0])
    return min(columns), min(rows), max(columns) + 1, max(rows) + 1


def place(terminal):
    return [float(value) for value in re.search(r"X=(\S+)m Y=(\S+)m Z=(\S+)m", terminal.text).groups()]


def test_the_drone_flies_in_three_cameras_where_there_is_no_screen():
    with Emulated("-m", "cubelet", "drone", "--size", "128x96", "--fps", 15) as terminal:
        terminal.wait_for("Thrust=0.0N")
        x, y, z = place(terminal)
        terminal.wait_for(lambda: place(terminal)[2] > z + 0.5, typing="w")
        terminal.wait_for(lambda: place(terminal)[1] > y + 0.3, typing=" ")
        terminal.wait_for("Thrust=0.0N")
        assert place(terminal)[0] == pytest.approx(x, abs=0.05)
        click = "\x1b[<0;33;16M\x1b[<0;33;16m"  # where the third-person camera keeps the drone
        terminal.wait_for("'Drone', ", typing=click)
        terminal.type("1")
        terminal.wait_for(lambda: "'Drone', " not in terminal.text and "ahead" in terminal.text, typing=click)
        terminal.type("2")
        terminal.wait_for("'Drone', ", typing=click)
        terminal.type("3")
        z = place(terminal)[2]
        terminal.wait_for(
            lambda: float(re.search(r"(\S+) m ahead", terminal.text)[1]) > 3, typing="s" + click
        )
        assert place(terminal)[2] == pytest.approx(z, abs=0.3)
        terminal.type("\x1b")
        terminal.wait_for("[status 0]")
        assert (terminal.is_restored, terminal.left_for_the_shell()) == (True, 0)


def test_keys_mouse_names_and_resizing():
    with game(size=(80, 24)) as terminal:
        terminal.wait_for("? help")
        assert red_area(terminal) == (8, 0, 72, 24)
        assert (r"\x1b]0;evil\x07" in terminal.text, terminal.screen.title) == (True, "")
        terminal.type("\x1b[A")
        terminal.wait_for("up,True up,False")
        terminal.type("\x1b[<2;9;1M\x1b[<34;41;13M\x1b[<2;41;13m\x1b[<65;41;13M")
        terminal.wait_for("0.01,0.02,0.00,0.00 mouse_right,True 0.51,0.52,0.50,0.50")
        terminal.wait_for("mouse_right,False -1")
        terminal.type("\x1b[21~")
        terminal.resize(40, 25)
        terminal.wait_for(lambda: red_area(terminal) == (0, 5, 40, 20))
        terminal.read(0.1)
        size = len(terminal.received)
        terminal.read(0.2)
        assert (len(terminal.received), b"\x1b[2J" in terminal.received) == (size, False)


def test_kitty_keys_are_held_until_released_and_ctrl_c_still_interrupts():
    with game(NO_COLOR="1") as terminal:
        terminal.wait_for("? help")
        terminal.type("\x1b[?0u")
        terminal.wait_for(lambda: b"\x1b[>15u" in terminal.received)
        terminal.type("\x1b[119u\x1b[115u\x1b[115;1:3u")
        terminal.wait_for("w,True s,True s,False")
        terminal.read(0.7)
        assert "w,False" not in terminal.text
        terminal.type("\x1b[O")
        terminal.wait_for("w,False")
        terminal.type("\x1b[119::122;5u")  # a French Ctrl-W, which is where a US Ctrl-Z is
        terminal.wait_for("z,True")
        terminal.type("\x1b[1089::99;5u")  # a Russian Ctrl-C
        terminal.wait_for("[status -2]")
        assert (terminal.is_restored, b"\x1b[<u" in terminal.received) == (True, True)
        assert not re.search(rb"\x1b\[[\d;]+m", terminal.received)


@pytest.mark.parametrize(("ending", "status"), [("\x03", -2), ("!", 1), (signal.SIGTERM, -15)])
def test_the_terminal_is_restored_however_the_program_ends(ending, status):
    with game(answers=ending != "!") as terminal:
        terminal.wait_for("? help")
        assert (ALTERNATE_SCREEN in terminal.screen.mode, terminal.is_restored) == (True, False)
        (terminal.type if isinstance(ending, str) else terminal.signal)(ending)
        terminal.wait_for(lambda: b"[status %d]" % status in terminal.received)
        assert terminal.is_restored
        assert (b"the game failed" in terminal.received.rpartition(b"\x1b[?1049l")[2]) == (ending == "!")


def test_ctrl_z_gives_the_terminal_back_until_the_program_goes_on():
    with game() as terminal:
        terminal.wait_for("? help")
        terminal.type("\x1a")
        terminal.wait_for(lambda: b"[stopped]" in terminal.received)
        assert terminal.is_restored
        terminal.screen.reset()
        terminal.signal(signal.SIGCONT)
        terminal.wait_for("? help")
        terminal.type("k")
        terminal.wait_for("k,True")
        assert (red_area(terminal), terminal.is_restored) == ((0, 0, 64, 24), False)


def test_frames_are_dropped_while_the_link_is_behind():
    def step():
        return int(re.search(r"step (\d+)", terminal.text)[1])

    with game("count") as terminal:
        terminal.wait_for(lambda: terminal.frames > 5 and "step" in terminal.text)
        terminal.hold_answers, frames = True, terminal.frames
        terminal.read(1.2)
        assert terminal.frames - frames <= 16
        terminal.hold_answers, stalled_at, size = False, step(), len(terminal.received)
        terminal.wait_for(lambda: step() > stalled_at + 16)
        assert terminal.received[size:].count(FRAME_END) < 16


def test_a_terminal_that_stops_reading_holds_up_neither_the_game_nor_its_end(tmp_path):
    code = f"""
from cubelet import App
App.load("drone").run("terminal", colors="true", frames=20)
open({str(tmp_path / "done")!r}, "w")
"""
    with Emulated("-c", code, size=(200, 75), answers=False) as terminal:
        end = time.monotonic() + PATIENCE
        while not (tmp_path / "done").exists():
            assert time.monotonic() < end
            time.sleep(0.05)
        terminal.wait_for(lambda: b"[status 0]" in terminal.received)
        assert (terminal.frames <= 1, terminal.is_restored) == (True, True)


def test_the_drone_in_a_terminal_imports_nothing_that_it_does_not_use():
    code = """
import sys
from cubelet.cli import main
main("run drone --display terminal --frames 2".split())
unwanted = {
    *"pygame PIL pygltflib pybullet trimesh DracoPy tinytag tqdm websockets wgpu".split(),
    *"numpy.random numpy.ma numpy.fft numpy.polynomial".split(),
    *"asyncio base64 hashlib logging multiprocessing random ssl subprocess tempfile tomllib".split(),
    *"cubelet.batch cubelet.export cubelet.levels cubelet.network cubelet.cli.reloading".split(),
    *"cubelet_core.animation cubelet_core.assets.images cubelet_core.audio cubelet_core.navigation".split(),
    *"cubelet_core.particles scenes.write systems.navigation.agents systems.render.overlays".split(),
}
print(*unwanted & set(sys.modules), file=sys.stderr)
"""
    run = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, input=b"", check=True)
    assert (run.stderr, b"Thrust" in run.stdout) == (b"\n", True)


def test_windows_needs_no_posix_module():
    code = """
import signal, sys, types, cubelet, shutil
sys.modules.update(termios=None, fcntl=None, tty=None, msvcrt=types.ModuleType("msvcrt"))
sys.platform, signal.SIGBREAK = "win32", 21
from cubelet_core.display.terminal import display, session
print(session.Device.__module__)
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).endswith(b".windows\n")


def test_a_menu_is_worked_by_keys_and_by_a_click_on_its_cells():
    code = """if True:
        from cubelet import App
        app = App(size=(32, 24), threads=1)
        sure = lambda: app.ui.menu("Sure?", {"No": print, "Yes": lambda: app.hud.write("said", "agreed")})
        app.ui.menu("Title", {"Play": print, "Leave": sure})
        app.run()
    """
    with Emulated("-c", code) as terminal:
        terminal.wait_for(lambda: re.search("> +Play +<", terminal.text))
        terminal.type("\x1b[B")
        terminal.wait_for(lambda: re.search("> +Leave +<", terminal.text))
        terminal.type("\r")
        terminal.wait_for("Yes")
        row, line = next((row, line) for row, line in enumerate(terminal.screen.display, 1) if "Yes" in line)
        terminal.type("".join(f"\x1b[<0;{line.index('Yes') + 1};{row}{end}" for end in "Mm"))
        terminal.wait_for("agreed")

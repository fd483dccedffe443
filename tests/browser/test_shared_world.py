"""Players in a window and in Chromium share a world, over a link with delay, jitter and a cut."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import PIL.Image
import pytest

from cubelet import App, Billboard, MeshRenderer, Transform, export_site, join, serve
from examples import shared_sandbox
from tests.browser.chromium import Tab
from tests.network.live import running
from tests.network.lockstep import position, yard
from tests.network.proxy import Proxy
from tests.unattended import ROOT

# What a world comes to, in any Python that has `app`.
STATE = """
import hashlib, cubelet as cb

def state(app):
    box = app.world.get(app.find("Land"), cb.CubeObject).box
    matrices = {str(entity): each.matrix.tolist() for entity, each in app.world.query(cb.Transform)}
    return {"voxels": hashlib.sha256(box.to_dense().tobytes()).hexdigest(), "matrices": matrices}
"""
IN_A_WINDOW = f"""{STATE}
import json, pathlib, sys

def report(world, dt):
    if app.connected and next(frames) % 10 == 0:
        pathlib.Path("new.json").write_text(json.dumps(state(app)))
        pathlib.Path("new.json").replace("state.json")

frames = iter(range(10**9))
with cb.join(sys.argv[1], "Ann", size=(480, 300), threads=1) as app:
    app.add_system(report, "frame")
    app.run("window", fps=30)
    app.render(ui=True).save("window.png")
"""
FIND_CLIENT = (
    "import gc, json, cubelet as cb; app = next(a for a in gc.get_objects() if type(a) is cb.Client)"
)


def wait_until(condition, *clients):
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end, "it never came about"
        for client in clients:
            client.step(6)
        time.sleep(0.05)


def agree(one, other):
    ours, theirs = one["matrices"], other["matrices"]
    is_same_world = one["voxels"] == other["voxels"] and ours.keys() == theirs.keys()
    return is_same_world and max(np.abs(np.subtract(ours[each], theirs[each])).max() for each in ours) < 1e-3


def joined(context, address, script=None):
    tab = Tab(context, address, held=False, script=script)
    tab.wait("document.getElementById('notice')")  # at first, a server says that it is preparing the page
    tab.started().page.evaluate("code => pyodide.runPython(code)", FIND_CLIENT)
    return tab


@contextmanager
def screen():
    """An X server of its own, so that no key goes to a real one. XVFB_DISPLAY may give its number."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("install Xvfb and xdotool")
    command = [
        "Xvfb",
        *os.environ.get("XVFB_DISPLAY", "").split(),
        "-displayfd",
        "1",
        "-screen",
        "0",
        "960x600x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as xvfb:
        try:
            own = {"DISPLAY": f":{xvfb.stdout.readline().strip()}", "SDL_VIDEODRIVER": "x11"}
            yield os.environ | own | {"SDL_AUDIODRIVER": "dummy", "PYTHONPATH": str(ROOT)}
        finally:
            xvfb.terminate()


def test_a_window_and_a_page_push_and_dig_and_a_third_sees_the_same(context, tmp_path):
    exec(STATE, here := {})
    with ExitStack() as stack:
        environment = stack.enter_context(screen())
        app = stack.enter_context(App(physics="rapier", threads=1))
        lock = stack.enter_context(running(app, server := shared_sandbox.start(app)))
        proxy = stack.enter_context(Proxy(server.address, delay=0.12))
        command = [sys.executable, "-c", IN_A_WINDOW, proxy.address]
        window = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=environment))
        stack.callback(window.kill)
        wait_until((tmp_path / "state.json").exists)
        tab = joined(context, f"{proxy.address}#name=%3Cb%3EBob")
        assert [each.name for each in server.players] == ["Ann", "<b>Bob"]

        def xdotool(*words):
            subprocess.run(["xdotool", *words], env=environment, check=True)

        def on_server(function, *arguments):
            with lock:
                return function(app, *arguments)

        xdotool("mousemove", "480", "300")
        crates = [entity for entity in app.world.entities() if app.world.name(entity) == "Crate"]
        keyboards = (
            (crates[1], lambda key: xdotool("keydown", key), lambda key: xdotool("keyup", key)),
            (crates[2], tab.page.keyboard.down, tab.page.keyboard.up),
        )
        for crate, press, release in keyboards:
            press("w")
            wait_until(lambda crate=crate: on_server(position, crate)[2] > 0.3)
            release("w")
        tab.page.screenshot(path=tmp_path / "pushed.png")
        before = {each.id for each in server.players}
        proxy.cut()
        wait_until(lambda: len(now := {each.id for each in server.players}) == 2 and not now & before)
        wait_until(lambda: tab.python("app.connected"))
        for _, press, release in keyboards:
            ground = on_server(here["state"])["voxels"]

            def digs(press=press, release=release, ground=ground):
                for work in (press, release):
                    work("j")
                    time.sleep(0.3)
                return on_server(here["state"])["voxels"] != ground

            wait_until(digs)
        late = stack.enter_context(join(proxy.address, "Cy", size=(480, 300), threads=1))
        tab.run(STATE)

        def all_agree():
            states = (
                json.loads((tmp_path / "state.json").read_text()),
                tab.python("state(app)"),
                here["state"](late),
            )
            truth = on_server(here["state"])
            return all(agree(truth, each) for each in states)

        wait_until(all_agree, late)
        tab.page.screenshot(path=tmp_path / "page.png")
        late.render(ui=True).save(tmp_path / "late.png")
        xdotool("key", "Escape")
        assert window.wait(60) == 0
        assert tab.python("app.warnings") == late.warnings == []
        assert all(url.startswith((proxy.address, "blob:", "data:")) for url in tab.requests)
        with lock:
            server.close()
        assert "ended" in tab.ended()


def test_a_page_gets_what_only_the_desktop_decodes_also_after_it_has_joined(context, tmp_path):
    PIL.Image.new("RGB", (16, 16), "#ff0000").save(tmp_path / "red.jpg")
    corners = "".join(f"vertex {x} {y} 0\n" for x, y in ((3, 0), (3, 4), (7, 0)))
    facet = f"facet normal 0 0 -1\nouter loop\n{corners}endloop\nendfacet"
    (tmp_path / "tile.stl").write_text(f"solid t\n{facet}\nendsolid\n")
    with yard(player=False) as app, running(app, server := serve(app)) as lock:
        tab = joined(context, server.address)
        with lock:
            sign = app.world.spawn(Transform((0, 3, -4.5)), Billboard(tmp_path / "red.jpg", size=2))
            tile = app.world.spawn(MeshRenderer(model_path=tmp_path / "tile.stl"))
        wait_until(lambda: tab.python(f"app.world.alive({sign})"))
        assert tab.python("app.render((9, 9)).color[4, 4, :3]") == pytest.approx((255, 0, 0), abs=3)
        assert tab.python(f"app.bounds({tile}).max") == [7, 4, 0]
        assert tab.python("app.warnings") == []


def test_a_page_without_jspi_gets_its_world_while_it_runs(context):
    with yard() as app, running(app, server := serve(app)):
        tab = joined(context, server.address, "delete WebAssembly.Suspending; delete WebAssembly.promising;")
        wait_until(lambda: tab.python("app.connected"))
        assert tab.python("app.world.resource(cb.play.playable.Playing).outlives_run")
        assert tab.python("app.player.entity") == server.players[0].entity


@pytest.mark.parametrize("is_allowed", [True, False])
def test_an_exported_game_joins_only_from_an_allowed_origin(context, host, tmp_path, is_allowed):
    (game := tmp_path / "game").mkdir()
    (game / "play.py").write_text("import cubelet\nwith cubelet.join() as app:\n    app.run()\n")
    export_site(game / "play.py", tmp_path / "site")
    with yard() as app, running(app, server := serve(app, origins=[host] * is_allowed)):
        address = f"{host}site/#join={server.address}"
        if is_allowed:
            assert joined(context, address).python("app.player.entity") == server.players[0].entity
        else:
            assert "does not allow this page's origin" in Tab(context, address, held=False).ended()
            assert server.players == []

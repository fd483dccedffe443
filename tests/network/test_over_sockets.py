"""The same over real WebSockets on loopback, and the commands."""

import logging
import os
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import urllib.request
from contextlib import ExitStack

import numpy as np
import PIL.Image
import pytest

from cubelet import App, Button, InvalidValueError, NetworkError, join, serve
from cubelet.cli import main
from cubelet.export import runtime
from cubelet.network.client.address import Address
from examples import shared_sandbox
from tests.network.live import agrees, cells, play_until, running
from tests.network.lockstep import position, yard
from tests.network.proxy import Proxy
from tests.unattended import ROOT

pytest.importorskip("websockets")


@pytest.mark.slow
def test_two_players_push_and_dig_over_a_bad_link_and_a_third_sees_the_same(caplog):
    caplog.set_level(logging.DEBUG)
    with ExitStack() as stack:
        app = stack.enter_context(App(physics="rapier", threads=1))
        lock = stack.enter_context(running(app, server := shared_sandbox.start(app)))
        proxy = stack.enter_context(Proxy(server.address, delay=0.12))
        players = [stack.enter_context(join(proxy.address, name, threads=1)) for name in ("Ann", "Bob")]
        ground = cells(players[0])
        crates = [
            entity for entity in players[0].world.entities() if players[0].world.name(entity) == "Crate"
        ]
        for client in players:
            client.input.set("forward")
        play_until(lambda: all(position(players[0], crate)[2] > 0.2 for crate in crates[1:3]), *players)
        for client in players:
            client.input.set("forward", None)
        proxy.cut()
        play_until(lambda: not any(client.connected for client in players), *players)
        play_until(lambda: all(client.connected for client in players), *players)
        for client, other in zip(players, players[::-1], strict=True):
            solid = np.count_nonzero(cells(other))
            for down in (True, False):
                client.world.events.emit(Button("j", down))
            play_until(lambda other=other, solid=solid: np.count_nonzero(cells(other)) < solid, *players)
        players.append(stack.enter_context(join(proxy.address, "Cy", threads=1)))

        def all_agree():
            with lock:
                return all(agrees(app, client) for client in players)

        play_until(all_agree, *players)
        assert (cells(players[2]) != ground).sum() > 50
        assert sorted(each.name for each in players[2].players) == ["Ann", "Bob", "Cy"]
    assert server.address.split("/")[3] not in caplog.text


def test_without_the_token_nobody_gets_in_and_no_message_tells_it():
    with yard() as app, running(app, server := serve(app, max_players=1)):
        assert server.address.startswith("http://127.0.0.1:")
        with pytest.raises(NetworkError, match="lacks the right token") as refusal:
            join(server.address[:-2] + "x/")
        assert server.address[-20:-2] not in str(refusal.value)
        with join(server.address, threads=1), pytest.raises(NetworkError, match="the server is full"):
            join(server.address)


def test_an_https_address_works_through_a_proxy_whose_certificate_is_trusted(tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    naming = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), *naming.split()], cwd=tmp_path, check=True, capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with yard() as app, running(app, server := serve(app)), Proxy(server.address, 0, 0, tls) as proxy:
        with pytest.raises(NetworkError, match="certificate verify failed"):
            join(proxy.address)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        with join(proxy.address, threads=1) as client:
            assert client.world.name(client.player.entity) == "Walker"


def test_a_server_that_is_not_there_or_is_no_server_is_a_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"http://127.0.0.1:{other.getsockname()[1]}/token/"

        def babble():
            with other.accept()[0] as connection:
                connection.recv(4096)
                connection.sendall(b"220 not what you wanted\r\n\r\n")

        (thread := threading.Thread(target=babble)).start()
        with pytest.raises(NetworkError, match="cannot join: it does not speak WebSocket"):
            join(address)
        thread.join()
    with socket.socket() as held:  # bound, so that the port is nobody else's, and not listening
        held.bind(("127.0.0.1", 0))
        with pytest.raises(NetworkError, match=r"127\.0\.0\.1:\d+: cannot join: .*refused"):
            join(f"http://127.0.0.1:{held.getsockname()[1]}/token/")


@pytest.mark.parametrize(
    ("given", "parsed"),
    [
        ("https://example.org/game/T/#x", ("wss://example.org/game/T/", "example.org", 443)),
        (" ws://[::1]:81/T/ ", ("ws://[::1]:81/T/", "::1", 81)),
    ],
)
def test_an_address_is_parsed(given, parsed):
    assert Address.parse(given) == parsed


@pytest.mark.parametrize("given", ["", "localhost:80/T", "file:///T", "http://a:b@c/T", "http://c:x/", 7])
def test_what_is_no_address_is_refused(given):
    with pytest.raises(InvalidValueError, match="an address looks like"):
        Address.parse(given)


def test_without_the_web_runtime_the_page_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(runtime, "FOLDER", tmp_path)
    with App() as app:
        app.title = "<b>.json"
        with serve(app) as server:
            fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            play_until(lambda: b"no web runtime" in fetch(server.address).read())
            assert b"<title>&lt;b&gt;.json</title>" in fetch(server.address).read()


def test_a_server_runs_until_it_is_quit():
    with App() as app, serve(app) as server:
        app.add_system(lambda world, dt: app.time > 0.05 and app.quit())
        server.run()
        assert app.time > 0.05


def test_the_commands_serve_a_sample_and_save_a_picture_of_it(tmp_path, capsys):
    command = [sys.executable, "-m", "cubelet", "serve", "drone", "--seconds", "120"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as server:
        try:
            address = server.stdout.readline().strip()
            options = ["--display", "none", "--frames", "10", "--size", "64x48", "--name", "Ann"]
            assert main(["join", address, *options, "-o", str(tmp_path / "seen.png")]) == 0
            said = [server.stderr.readline() for _ in range(3)]
        finally:
            server.terminate()
    assert (said[1:], capsys.readouterr().err) == (["Ann has joined.\n", "Ann has left.\n"], "")
    with App.load("drone", size=(64, 48)) as alone:
        alone.step(10)
        expected = alone.render().color[..., :3].astype(int)
    seen = np.asarray(PIL.Image.open(tmp_path / "seen.png").convert("RGB"))
    assert np.median(np.abs(seen - expected)) <= 1


def test_a_world_that_is_not_shared_imports_nothing_of_the_network():
    code = "import cubelet, sys; cubelet.App().step(); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert [name for name in done.stdout.split() if "network" in name or "websockets" in name] == []

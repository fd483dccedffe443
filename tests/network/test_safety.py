"""Each side refuses what the other may not send, and a server tells nothing of its disk."""

import hashlib
import json
import math
import tomllib
from pathlib import Path

import msgspec
import numpy as np
import PIL.Image
import pytest

from cubelet import CubeletError, InvalidValueError, Material, MeshRenderer, NetworkError, Sound, join
from cubelet.network import messages
from cubelet.network.messages import (
    VERSION,
    Changes,
    Command,
    Commands,
    EntityChange,
    Fetch,
    Hello,
    Listing,
    PackedPoses,
    Piece,
    Snapshot,
    Welcome,
    encode,
)
from tests.network.lockstep import Link, position, yard
from tests.unattended import ROOT

HELLO = Hello(VERSION, "Eve", bytes(16), False)
POINTER = (0.5, 0.5, 0, 0, 0)
BUNDLE = "0123456789abcdef"


def commands(step=5, pointer=POINTER, heading=None, **actions):
    return Commands(5, [Command(step, actions, pointer, heading)])


def test_the_version_names_this_release():
    release = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert f" {release}," in VERSION


# What a server refuses


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        (
            [[0, "Cubelet 9, protocol 7", {"new": 1}]],
            f"the server is {VERSION}, and the client is 'Cubelet 9, ",
        ),
        ([Hello(VERSION, "\x1b[2J", bytes(16), False)], "printable"),
        ([Hello(VERSION, "x" * 33, bytes(16), False)], "printable"),
        ([commands()], "malformed"),
        ([HELLO, HELLO], "hello first, and once"),
        ([HELLO, commands(forward=math.nan)], "malformed"),
        ([HELLO, commands(aim_right=1e9)], "malformed"),
        ([HELLO, commands(heading=math.inf)], "malformed"),
        ([HELLO, commands(pointer=(math.nan, 0, 0, 0, 0))], "malformed"),
        ([HELLO, commands(teleport=1)], "unknown action"),
        ([HELLO, commands(step=6)], "out of order"),
        ([HELLO, commands(), commands()], "out of order"),
        ([HELLO, Fetch([BUNDLE])], "not offered"),
        ([HELLO, Fetch(["../scene.json"])], "malformed"),
    ],
)
def test_a_client_that_sends_nonsense_is_dropped_and_the_others_play_on(net, sent, reason):
    server, other = net.serve(yard()), net.join("Ann")
    link = Link(net, None)
    for message in sent:
        link.send(encode(message))
    net.step(4)
    assert reason in link.closed.reason
    assert ([each.name for each in server.players], other.connected) == (["Ann"], True)


def test_no_amount_of_input_makes_a_player_faster(net):
    server = net.serve(app := yard())
    link = Link(net, encode(HELLO))
    for turn in range(60):
        burst = [Command(50 * turn + n, {"forward": 100}, POINTER, None) for n in range(1, 51)]
        link.send(encode(Commands(burst[-1].step, burst)))
        net.step()
    assert 2 < position(app, server.players[0].entity)[2] <= 3  # a second at its top speed


def test_one_that_does_not_read_or_does_not_greet_is_dropped(net):
    server = net.serve(yard())
    slow, mute = Link(net, encode(HELLO)), Link(net, None)
    net.step(3)
    slow.unsent = 3 << 20
    net.steps += 11 * 60
    net.step(61)
    assert (slow.closed.reason, mute.closed.reason) == (messages.TOO_SLOW, messages.SILENT)
    assert server.players == []


def test_a_name_is_checked_before_joining():
    with pytest.raises(InvalidValueError, match="printable"):
        join("http://127.0.0.1/", "two\nlines")


def test_a_server_hands_out_what_is_used_and_no_path_of_its_disk(net, tmp_path):
    (folder := tmp_path / "private-folder" / "models").mkdir(parents=True)
    (folder / "tile.obj").write_text(
        "mtllib tile.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
    )
    (folder / "tile.mtl").write_text("newmtl a\nmap_Kd maps/red.png\n")
    (folder / "maps").mkdir()
    PIL.Image.new("RGB", (2, 2), "red").save(folder / "maps/red.png")
    PIL.Image.new("RGB", (2, 2), "blue").save(folder / "maps/unused.png")
    (folder / "notes.txt").write_text("swordfish")
    net.serve(app := yard())
    client = net.join()
    tile = app.world.spawn(MeshRenderer(model_path=folder / "tile.obj"), Sound(folder / "notes.txt"))
    app.world.spawn(MeshRenderer(model_path=folder / "gone.glb"))
    app.materials["noise"] = Material(
        albedo_texture=(noise := np.arange(48, dtype=np.uint8).reshape(4, 4, 3))
    )
    net.catch_up()
    cache = client._cache.folder
    files = sorted(path.name for path in cache.rglob("*") if path.is_file())
    assert files == ["image.png", "red.png", "tile.mtl", "tile.obj"]
    assert np.array_equal(
        np.asarray(PIL.Image.open(client.materials["noise"].albedo_texture))[..., :3], noise
    )
    assert Path(client.world.get(tile, MeshRenderer).model_path).is_relative_to(cache)
    assert client.bounds(tile) == app.bounds(tile)
    heard = b"".join(net.link_of(client).down.log)
    assert [word for word in (b"private-folder", tmp_path.name.encode(), b"swordfish") if word in heard] == []
    net.leave(client)
    assert not cache.exists()


# What a client refuses


def snapshot(poses=None, **changes):
    return Snapshot(10**6, 3, 0.0, None, poses, Changes(**changes))


def spawning(**components):
    return snapshot(entities=[EntityChange(999, added=components, name="")])


def listing(name, content=b"x", size=1):
    return [snapshot(bundles=[BUNDLE]), Listing(BUNDLE, {name: (hashlib.sha256(content).digest(), size)})]


def tell(net, client, sent):
    link = net.link_of(client)
    for message in sent:
        link.down.put(message if isinstance(message, bytes | str) else encode(message))
    client.step(60)


NAN_POSE = np.array([(1, [math.nan] * 10)], [("entity", "<u4"), ("pose", "<f8", 10)]).tobytes()
ESCAPES = ["../x", "/tmp/x", "a/../../x", "C:/x", "a\\..\\x", "a//x", "nul.png", "x.", "a\0b"]


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        *((listing(name), "cannot be called") for name in ESCAPES),
        ([spawning(MeshRenderer={"modelPath": "/etc/x.glb"})], "cannot be called"),
        ([spawning(MeshRenderer={"material": {"albedoTexture": "a/../../x.png"}})], "cannot be called"),
        ([spawning(Animator={"clipPaths": ["../x.glb"]})], "cannot be called"),
        ([snapshot(materials={"m": {"normalTexture": "//host/share/x.png"}})], "cannot be called"),
        ([spawning(UiButton={"scene": "a/b.json"})], "no component called 'UiButton'"),
        ([spawning(Light={"intensity": math.nan})], "Light.intensity cannot be"),
        ([spawning(Terrain={"segments": [10**6, 10**6]})], "Terrain.segments cannot be"),
        ([spawning(CubeObject={"box": 1})], "not the fields"),
        ([snapshot(entities=[EntityChange(1, name="")])], "spawned twice"),
        ([snapshot(entities=[EntityChange(1, parent=1)])], "its own ancestor"),
        ([snapshot(edits={1: b""})], "never sent"),
        ([snapshot(boxes=[(b"CUBEBOX1 no", [1])])], "damaged"),
        ([snapshot(PackedPoses([], (0, 0, 0), b"", NAN_POSE))], "not finite"),
        ([snapshot(PackedPoses([1], (0, 0, 0), b"short", b""))], "cut off"),
        ([*listing("a.png"), Piece(hashlib.sha256(b"x").digest(), b"y")], "not what it was said to be"),
        ([Piece(bytes(32), b"x")], "not listed"),
        ([listing("a.png")[1]], "not asked for"),
        (
            [snapshot(bundles=[BUNDLE]), Listing(BUNDLE, {name: (bytes(32), 1 << 30) for name in "abc"})],
            "past the limit",
        ),
        ([Welcome(VERSION, 1)], "welcome"),
        (["text"], "text"),
        ([b"\x91" * 100_000], "malformed"),
    ],
)
def test_a_server_that_sends_nonsense_is_left(net, sent, reason):
    net.serve(yard(player=False))
    client = net.join()
    net.clients.remove(client)
    with client, pytest.raises(NetworkError, match=reason):
        tell(net, client, sent)
    assert not client.connected


def test_a_server_of_another_version_is_refused_by_name(net, monkeypatch):
    net.serve(yard())
    monkeypatch.setattr(
        net, "send", lambda client, _: net.links[client].down.put(msgspec.msgpack.encode([0, "Cubelet 9"]))
    )
    with pytest.raises(NetworkError, match=f"the server is 'Cubelet 9', and the client is {VERSION}"):
        net.join()


def test_a_servers_model_cannot_name_a_file_outside_the_cache(net, tmp_path):
    PIL.Image.new("RGB", (2, 2)).save(tmp_path / "mine.png")
    model = json.dumps(
        {
            "asset": {"version": "2.0"},
            "buffers": [{"uri": f"../../../../../../..{tmp_path.as_posix()}/mine.png", "byteLength": 36}],
            "bufferViews": [{"buffer": 0, "byteLength": 36}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "nodes": [{"mesh": 0}],
            "scenes": [{"nodes": [0]}],
        }
    ).encode()
    net.serve(yard(player=False))
    client = net.join()
    first, listed = listing("m.gltf", model, len(model))
    first.changes.entities = spawning(MeshRenderer={"modelPath": f"{BUNDLE}/m.gltf"}).changes.entities
    with pytest.raises(CubeletError, match="is refused: it is outside"):
        tell(net, client, [first, listed, Piece(hashlib.sha256(model).digest(), model)])

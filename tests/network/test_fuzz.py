"""Real messages, damaged at random, give only a refusal or a dropped connection.

Set CUBELET_FUZZ_RUNS for more than a few.
"""

import math
import os
import random
from contextlib import suppress

import msgspec
import numpy as np
import pytest

from cubelet import (
    SAMPLE_ASSETS,
    Animator,
    Billboard,
    CubeBox,
    CubeletError,
    CubeObject,
    Light,
    Material,
    MeshRenderer,
    ParticleEmitter,
    PointerMoved,
    RigidBody,
    Transform,
    UiText,
)
from cubelet.network.client.client import Client
from tests.network.lockstep import Link, Net, yard

RUNS = int(os.environ.get("CUBELET_FUZZ_RUNS", 50))
ODD = (
    *(None, True, 0, 1, 2, 3, 4, 5, 6, -1, 255, 2**30 - 1, 2**31, 2**53, 2**64 - 1, -(2**63)),
    *(0.0, 0.5, -1.0, 1e-30, 1e-5, 1e4, 1e30, -1e30, 1e308, math.nan, math.inf),
    *("", "x", "../x", "\x1b[2J", "Transform", "kinematic", "x" * 300, b"", b"\xff" * 32),
    *([], [[]], [0, 0, 0], {}, {"x": {}}, {1: 2}, msgspec.msgpack.Ext(5, b"x")),
)


def places(tree):
    for key in range(len(tree)) if isinstance(tree, list) else list(tree):
        yield tree, key
        if isinstance(tree[key], list | dict):
            yield from places(tree[key])


def damaged_bytes(chance, data):
    data, at = bytearray(data), chance.randrange(len(data) or 1)
    data[at : at + chance.choice((1, 1, 1, 4, len(data)))] = chance.randbytes(chance.choice((0, 1, 1, 1, 4)))
    return bytes(data)


def damaged(chance, message):
    """Mostly it stays MessagePack, and often of the right types, so that the damage gets far."""
    if chance.random() < 0.15:
        return damaged_bytes(chance, message)
    tree = msgspec.msgpack.decode(message)
    every = list(places(tree))
    holder, key = chance.choice(every)
    alike = [each for each in (*ODD, *(h[k] for h, k in every)) if type(each) is type(holder[key])]
    match chance.randrange(8):
        case 0:
            del holder[key]
        case 1:
            holder[key] = chance.choice(ODD)
        case _ if isinstance(holder[key], bytes):
            holder[key] = damaged_bytes(chance, holder[key])
        case _:
            holder[key] = msgspec.msgpack.decode(msgspec.msgpack.encode(chance.choice(alike)))
    return msgspec.msgpack.encode(tree)


def damaged_session(seed, session):
    chance, session = random.Random(seed), list(session)
    for _ in range(chance.choice((1, 1, 2))):
        [at] = chance.choices(range(len(session)), [min(len(each), 1500) for each in session])
        if chance.random() < 0.1:
            session.insert(chance.randrange(len(session)), session.pop(at) if seed % 2 else session[at])
        else:
            with suppress(msgspec.DecodeError, ValueError, TypeError):  # it is damaged already
                session[at] = damaged(chance, session[at])
    return session


def busy_yard():
    app = yard((0, 1.2), (2, 0))
    box = CubeBox.from_dense(np.random.default_rng(0).integers(0, 2, (6, 6, 6)) * 0xFF0000FF)
    app.world.spawn(Transform((-2, 0.3, 0)), CubeObject(box=box), RigidBody("fixed"), name="Land")
    app.world.spawn(
        Transform((0, 0, 4)), MeshRenderer(model_path=SAMPLE_ASSETS / "models/explorer.glb"), Animator("Idle")
    )
    app.materials["paint"] = Material(color="#ff0000", albedo_texture=np.zeros((2, 2, 3), np.uint8))
    return app


@pytest.fixture(scope="module")
def recorded():
    """What each side sent in a short game."""
    net = Net()
    net.serve(app := busy_yard())
    client = net.join("Ann")
    world, link = app.world, net.link_of(client)
    client.input.set("forward")
    client.world.events.emit(PointerMoved(0.4, 0.4, 0.1, 0.1))
    lamp = world.spawn(
        Light("point"), Billboard(), ParticleEmitter(rate=9), UiText("Hi"), parent=app.find("Crate")
    )
    net.step(4)
    client.input.set("jump")
    land = world.get(app.find("Land"), CubeObject)
    land.box, world.get(lamp, Light).intensity = land.box.fill_sphere((3, 3, 3), 2, None), 2
    world.set_parent(lamp, None)
    net.step(4)
    world.despawn(app.find("Crate"))
    net.step(6)
    net.end()
    return link.up.log, link.down.log


@pytest.mark.slow
def test_a_server_outlives_whatever_a_client_sends(net, recorded):
    server, bystander = net.serve(busy_yard()), net.join("Bob")
    net.clients.remove(bystander)
    dropped = 0
    for seed in range(3 * RUNS):
        link = Link(net, None)
        for message in damaged_session(seed, recorded[0]):
            link.send(message)
        net.step(2)
        dropped += not link.is_open
        link.close()
        if seed % 30 == 0:
            bystander.step()
            net.links = {number: each for number, each in net.links.items() if each.is_open or each.up.items}
    net.clients.append(bystander)
    net.catch_up()
    assert 0.2 < dropped / (3 * RUNS) < 0.9
    assert ([each.name for each in server.players], bystander.connected) == (["Bob"], True)
    assert np.isfinite(net.app.world.columns(Transform).position).all()


@pytest.mark.slow
def test_a_client_outlives_whatever_a_server_sends(recorded):
    refused = 0
    for seed in range(RUNS):
        net = Net()
        link = Link(net, None)
        with Client(lambda first, link=link: link, "server", now=net.now, threads=1) as client:
            try:
                client.input.set("forward")
                for message in damaged_session(seed, recorded[1]):
                    link.down.put(message)
                    client.step(2)
                client.step(6)
                client.render((16, 12), ui=True)
            except CubeletError:
                refused += 1
            except Exception as error:
                raise AssertionError(f"seed {seed}") from error
    assert 0.2 < refused / RUNS < 0.9

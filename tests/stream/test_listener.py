import gc
import logging
import random
import sys
import threading
import tracemalloc
from contextlib import ExitStack, suppress

import pytest

pytest.importorskip("websockets")
from websockets.exceptions import ConnectionClosed

from cubelet_core.errors import InvalidValueError, NetworkError
from cubelet_core.network.events import Joined, Left, Limits, Received
from cubelet_core.network.listener import Listener
from tests.network.proxy import Proxy
from tests.stream.clients import PATIENCE, UPGRADE, join, open_socket, read_all, request, until


@pytest.fixture
def listen(caplog):
    with ExitStack() as stack:
        yield lambda *given, **options: stack.enter_context(Listener(*given, **options))
    assert not [record for record in caplog.get_records("call") if record.name == "asyncio"]


def events(listener, count):
    found = []
    while len(found) < count:
        listener.wait(PATIENCE)
        found += (polled := listener.poll())
        assert polled or found
    return found


def departure(listener):
    return until(lambda: [event for event in listener.poll() if isinstance(event, Left)])[0]


def last_words(client):
    with pytest.raises(ConnectionClosed) as caught:
        client.recv(PATIENCE)
    return caught.value.rcvd.code, caught.value.rcvd.reason


def status(address, headers=(), path=None):
    link, head = request(address, headers, path)
    link.close()
    return int(head.split()[1])


def test_messages_go_both_ways_in_order_over_a_bad_link(listen):
    listener = listen()
    assert listener.address == f"http://127.0.0.1:{listener.port}/{listener.token}/"
    with Proxy(listener.address, delay=0.02) as proxy, join(f"{proxy.address}?name=a") as client:
        for message in (b"\x00", "é", [b"in ", b"parts"]):
            client.send(message)
        expected = [Joined(1, "name=a"), Received(1, b"\x00"), Received(1, "é"), Received(1, b"in parts")]
        assert events(listener, 4) == expected
        sent = [random.Random(0).randbytes(300_000), "text", b""]
        for message in sent:
            listener.send(1, message)
            listener.send(99, message)
        assert [client.recv(PATIENCE) for _ in sent] == sent
        until(lambda: listener.unsent(1) == 0)
        proxy.cut()
        assert departure(listener) == Left(1, "the connection was lost")


def test_clients_hear_why_they_were_closed(listen):
    listener = listen(limits=Limits(clients=2))
    with join(listener.address) as first, join(listener.address) as second, join(listener.address) as third:
        assert last_words(third) == (1013, "the server is full")
        listener.send(1, "before")
        listener.drop(1, "é" * 100)
        assert first.recv(PATIENCE) == "before"
        assert last_words(first) == (1008, "é" * 61)
        listener.close("bye")
        assert last_words(second) == (1001, "bye")
    assert "cubelet-listener" not in [thread.name for thread in threading.enumerate()]
    listen(port=listener.port)


@pytest.mark.parametrize("headers", [{}, UPGRADE])
def test_nobody_gets_in_without_the_token(listen, headers):
    listener = listen(files={"index.html": b"secret"})
    token = listener.token
    assert token != listen().token
    for path in ("/", "/index.html", f"/{token[:-1]}/", f"/{token}0/", f"/?{token}", f"/{'0' * 32}/"):
        assert status(listener.address, headers, path) == 403
    assert listener.poll() == []
    assert status(listener.address, headers, f"/a/prefix/{token}/") == (101 if headers else 200)


@pytest.mark.parametrize(
    ("headers", "is_allowed"),
    [
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, True),  # a tunnel from another port
        ({"Host": "[::1]:9", "Origin": "http://[::1]:9"}, True),
        ({"Host": "a.test", "Origin": "https://a.test", "X-Forwarded-Proto": "https"}, True),
        ({"Origin": "https://a.test:8443", "X-Forwarded-Host": "a.test:8443"}, True),
        ({"Origin": "https://friend.test:443"}, True),
        ({"Origin": "http://friend.test"}, False),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, False),
        ({"Host": "a.test", "Origin": "https://b.test", "X-Forwarded-Proto": "https"}, False),
        ({"Host": "rebound.test:9", "Origin": "http://rebound.test:9"}, False),
        ({"Origin": "null"}, False),
        ({"Origin": "http://["}, False),
    ],
)
def test_only_its_own_pages_and_allowed_ones_connect(listen, headers, is_allowed):
    listener = listen(origins=["https://friend.test"])
    assert status(listener.address, UPGRADE | headers) == (101 if is_allowed else 403)


def test_it_serves_the_given_files_and_no_others(listen):
    large = random.Random(0).randbytes(1000) * 20_000
    listener = listen(files={"index.html": b"<p>", "a b/c.js": b"1", "large.wasm": large})
    for name, kind, content in (
        ("", "text/html", b"<p>"),
        ("a%20b/c.js", "text/javascript", b"1"),
        ("large.wasm", "application/wasm", large),
    ):
        link, head = request(listener.address + name)
        assert f"Content-Type: {kind}" in head
        assert "Referrer-Policy: same-origin" in head
        assert read_all(link) == content
    for name in ("pyproject.toml", "../index.html", "/index.html"):
        assert status(listener.address + name) == 404
    link, head = request(listener.address[:-1])
    link.close()
    assert f"Location: {listener.token}/" in head


@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        (Limits(message_bytes=999), "a message was too large"),
        (Limits(messages_per_second=0.01, burst_seconds=500), "it sent too many messages"),
        (Limits(message_bytes=1000, bytes_per_second=1), "it sent too much"),
        (Limits(unpolled_bytes=1000), "the server could not keep up with it"),
    ],
)
def test_a_client_past_a_limit_is_dropped(listen, limits, reason):
    listener = listen(limits=limits)
    with join(listener.address) as client:
        with suppress(ConnectionClosed):
            for _ in range(10):
                client.send(bytes(1000))
        assert departure(listener) == Left(1, reason)


def test_a_client_that_does_not_read_is_dropped_and_stalls_nobody(listen):
    listener = listen(limits=Limits(unsent_bytes=2_000_000))
    with request(listener.address, UPGRADE)[0], join(listener.address) as healthy:
        events(listener, 2)
        most = 0
        for number in range(16):
            listener.send(1, message := bytes([number]) * 500_000)
            listener.send(2, message)
            assert healthy.recv(PATIENCE) == message
            most = max(most, listener.unsent(1))
        assert 2_000_000 < most < 2_600_000
        assert departure(listener) == Left(1, "it was too slow")


def test_silent_sockets_are_dropped(listen):
    listener = listen(limits=Limits(silence_seconds=0.1))
    with request(listener.address, UPGRADE)[0] as silent:
        assert silent.recv(2) == b"\x89\x00"  # a ping
        assert departure(listener) == Left(1, "it went silent")
    assert read_all(open_socket(listen(limits=Limits(handshake_seconds=0.05)).address)) == b""


def test_idle_sockets_lock_nobody_out(listen):
    listener = listen(limits=Limits(clients=1, handshake_seconds=1000))
    with ExitStack() as stack:
        idle = [stack.enter_context(open_socket(listener.address)) for _ in range(135)]
        assert status(listener.address, UPGRADE) == 101
        assert idle[0].recv(1) == b""


def test_garbage_ends_only_its_own_connection_and_logs_nothing(listen, caplog):
    caplog.set_level(logging.INFO)
    listener, rng = listen(), random.Random(1)
    lines = [f"GET /{listener.token}/ HTTP/1.1", *(f"{name}: {value}" for name, value in UPGRADE.items())]
    frames = (
        b"\x81\x82\0\0\0\0hi"
        + b"\x89\x80\0\0\0\0"
        + b"\x02\x81\0\0\0\0a\x80\x80\0\0\0\0"
        + b"\x88\x80\0\0\0\0"
    )
    valid, seen = "\r\n".join([*lines, "", ""]).encode() + frames, []
    for _ in range(300):
        data = bytearray(valid)
        for _ in range(rng.randrange(3)):
            data[rng.choice([rng.randrange(len(data)), -rng.randrange(len(frames))])] = rng.randrange(256)
        with open_socket(listener.address) as link, suppress(ConnectionError):
            link.sendall(data[: rng.choice([len(data), len(data) - 6, rng.randrange(len(data))])])
            link.shutdown(1)
            read_all(link)
        seen += listener.poll()
    assert status(listener.address, UPGRADE) == 101
    listener.close()
    seen += listener.poll()
    joined, left = ([event.client for event in seen if isinstance(event, kind)] for kind in (Joined, Left))
    assert len(joined) > 20
    assert sorted(left) == joined
    assert not caplog.records


@pytest.mark.slow
def test_memory_is_flat_over_a_thousand_joins(listen):
    listener = listen()

    def used_after(joins):
        for _ in range(joins):
            with request(listener.address, UPGRADE)[0]:
                listener.send(events(listener, 1)[0].client, bytes(1000))
            events(listener, 1)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    used_after(800)
    tracemalloc.start()  # only for the last, since it slows them
    try:
        before = used_after(20)
        assert used_after(200) - before < 40_000  # one connection that stayed would take over 16 kB
    finally:
        tracemalloc.stop()


def test_what_cannot_be_listened_on_is_named(listen, monkeypatch):
    with pytest.raises(NetworkError, match=r"port \d+ is in use"):
        listen(port=listen().port)
    for options in ({"port": 65536}, {"port": "80"}, {"host": ""}, {"origins": ["*"]}, {"token": "short"}):
        with pytest.raises(InvalidValueError, match=next(iter(options)).rstrip("s")):
            listen(**options)
    monkeypatch.setitem(sys.modules, "websockets.server", None)
    with pytest.raises(NetworkError, match=r"cubelet\[network\]"):
        listen()

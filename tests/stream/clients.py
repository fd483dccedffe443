"""Ways for a test to reach its own listener."""

import socket
import time
from urllib.parse import urlsplit

from websockets.sync.client import connect

PATIENCE = 30  # seconds; only a failing test waits that long
UPGRADE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": "A" * 22 + "==",
    "Sec-WebSocket-Version": "13",
}


def join(address, **options):
    return connect(address.replace("http", "ws", 1), proxy=None, max_size=None, close_timeout=0.1, **options)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)
    return result


def open_socket(address):
    return socket.create_connection(("127.0.0.1", urlsplit(address).port), PATIENCE)


def request(address, headers=(), path=None):
    """A socket that has sent a request, and the head of the answer."""
    parts, link = urlsplit(address), open_socket(address)
    lines = [f"{name}: {value}" for name, value in {"Host": parts.netloc, **dict(headers)}.items()]
    link.sendall("\r\n".join([f"GET {path or parts.path} HTTP/1.1", *lines, "", ""]).encode())
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := link.recv(1)):
        head += byte
    return link, head.decode()


def read_all(link):
    with link, link.makefile("rb") as stream:
        return stream.read()

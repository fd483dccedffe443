"""The browser's WebSocket. browser/page/socket.js is its other half."""

import json
from importlib import import_module
from urllib.parse import parse_qsl

from cubelet.network.client.address import Address
from cubelet.network.client.sockets import Closed
from cubelet.network.messages import is_name
from cubelet_core import browser, limits


class PageSocket:
    def __init__(self, address: Address, first: bytes) -> None:
        most = limits.SERVER_MESSAGE_BYTES.most, limits.SERVER_BACKLOG_BYTES.most
        self._socket = browser.page().openSocket(address.url, first, *most)

    def receive(self) -> bytes | Closed | None:
        if (message := self._socket.receive()) is None:
            return None
        return Closed(*json.loads(message)) if isinstance(message, str) else bytes(message.to_bytes())

    def send(self, message: bytes) -> None:
        self._socket.send(message)

    def wait(self, seconds: float) -> bool:
        return browser.wait_for(self._socket.news(seconds))

    def close(self) -> None:
        self._socket.close()


def given_to_page(address: str, name: str) -> tuple[str, str]:
    """The defaults, from "#join=ADDRESS&name=NAME". A fragment goes to no host, so it can hold a token."""
    own, _, fragment = str(import_module("js").location.href).partition("#")
    given = dict(parse_qsl(fragment))
    name = name or (given["name"] if is_name(given.get("name")) else "")
    return address or given.get("join") or own.partition("?")[0].removesuffix("index.html"), name

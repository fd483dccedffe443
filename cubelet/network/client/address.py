"""From the address that a server prints to its WebSocket's. Messages name the host, and never the token."""

from typing import NamedTuple
from urllib.parse import urlsplit, urlunsplit

from cubelet_core.errors import InvalidValueError

_SCHEMES = {"http": "ws", "ws": "ws", "https": "wss", "wss": "wss"}


class Address(NamedTuple):
    url: str
    host: str
    port: int

    @classmethod
    def parse(cls, address: object) -> "Address":
        try:
            if not (isinstance(address, str) and address.isprintable()):
                raise ValueError
            parts = urlsplit(address.strip())
            scheme = _SCHEMES[parts.scheme]
            if not parts.hostname or parts.username is not None or " " in address.strip():
                raise ValueError
            port = parts.port or (443 if scheme == "wss" else 80)
        except (KeyError, ValueError):
            raise InvalidValueError(
                "an address looks like http://127.0.0.1:8765/TOKEN/, as the server prints it"
            ) from None
        return cls(urlunsplit((scheme, parts.netloc, parts.path, "", "")), parts.hostname, port)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

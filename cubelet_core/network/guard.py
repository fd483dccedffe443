"""Decides who gets in: by the token in a request's path, and by the origin of the page that made it."""

import hmac
import ipaddress
import re
import secrets
from collections.abc import Iterable, Mapping
from urllib.parse import unquote, urlsplit

from cubelet_core.errors import InvalidValueError

_DEFAULT_PORTS = {"http": 80, "https": 443}


class Guard:
    """The token is a folder of the path, so a page's relative URLs carry it, also under a proxy's prefix."""

    def __init__(self, token: str | None, origins: Iterable[str], *, is_loopback: bool) -> None:
        if token is not None and not (isinstance(token, str) and re.fullmatch(r"[\w-]{16,128}", token, re.A)):
            raise InvalidValueError("a token is 16 to 128 letters, digits, hyphens and underscores")
        self.token = token or secrets.token_hex(16)
        self._is_loopback = is_loopback
        self._origins = set()
        for origin in [origins] if isinstance(origins, str) else origins:
            if not (isinstance(origin, str) and (parts := _split(origin))):
                raise InvalidValueError(f"an origin looks like https://example.org, not {origin!r:.80}")
            self._origins.add(parts)

    def path_after_token(self, path: str) -> list[str] | None:
        """The parts of the path that follow the token, or None if it has none."""
        parts = path.split("/")
        for index, part in enumerate(parts):
            if hmac.compare_digest(part.encode(errors="replace"), self.token.encode()):
                return [unquote(each) for each in parts[index + 1 :]]
        return None

    def allows_origin(self, headers: Mapping[str, str]) -> bool:
        """`headers` have lower-case names. Only browsers send an Origin, and a page cannot forge it."""
        if "origin" not in headers:
            return True
        if not (origin := _split(headers["origin"])):
            return False
        if origin in self._origins:
            return True
        scheme, name, _ = origin
        hosts = headers.get("host", ""), headers.get("x-forwarded-host", "").split(",")[0].strip()
        if origin not in (_split(f"{scheme}://{host}") for host in hosts):
            return False
        # DNS rebinding makes a stranger's name lead to loopback. Any other name gets there only through a
        # proxy, which says so in headers that a page cannot give a WebSocket.
        is_proxied = any(header.startswith(("x-forwarded-", "forwarded")) for header in headers)
        return is_proxied or not self._is_loopback or _cannot_be_rebound(name)


def _split(origin: str) -> tuple[str, str, int] | None:
    """The scheme, host and port."""
    try:
        parts = urlsplit(origin)
        if parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.path in ("", "/"):
            return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS[parts.scheme]
    except ValueError:
        pass
    return None


def _cannot_be_rebound(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name.rpartition(".")[2] == "localhost"
    return True

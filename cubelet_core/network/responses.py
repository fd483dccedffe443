"""The answers to plain HTTP requests."""

from collections.abc import Mapping
from http import HTTPStatus
from pathlib import PurePosixPath

# Not `mimetypes`, which reads the system's tables: on some, a script is text/plain and browsers refuse it.
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".jpg": "image/jpeg",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".mjs": "text/javascript; charset=utf-8",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
    ".wasm": "application/wasm",
}
Response = tuple[bytes, bytes]
"""The head and the body, apart so that a large body is never copied."""


def file_response(files: Mapping[str, bytes], parts: list[str], token: str) -> Response:
    """`parts` are those of the path after the token."""
    if not parts:  # without the slash, the page's relative URLs would lose the token
        return _response(HTTPStatus.TEMPORARY_REDIRECT, b"", ".txt", f"Location: {token}/")
    name = "/".join(parts) or "index.html"
    if (content := files.get(name)) is None:
        return refusal(HTTPStatus.NOT_FOUND, "There is no such page.")
    return _response(HTTPStatus.OK, content, PurePosixPath(name).suffix)


def refusal(status: HTTPStatus, text: str) -> Response:
    return _response(status, f"{text}\n".encode(), ".txt")


def _response(status: HTTPStatus, body: bytes, suffix: str, *more: str) -> Response:
    lines = (
        f"HTTP/1.1 {status.value} {status.phrase}",
        f"Content-Type: {_TYPES.get(suffix, 'application/octet-stream')}",
        f"Content-Length: {len(body)}",
        "Connection: close",
        "Cache-Control: no-store",
        "Referrer-Policy: same-origin",  # the address holds the token
        "X-Content-Type-Options: nosniff",
        *more,
    )
    return "\r\n".join((*lines, "", "")).encode(), body

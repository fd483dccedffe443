"""Chooses files by patterns, and keeps out of a site what must not be published."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from cubelet.export.writing import RECORD
from cubelet.used_files import MEDIA_SUFFIXES
from cubelet_core.errors import InvalidValueError, MissingAssetError
from cubelet_core.files import folded_name

ANY = "\0"  # in a pattern, any text within one name

_SECRET_NAME = re.compile(
    r"\.(env|pem|key|p8|p12|pfx|jks|keystore|kdbx|gpg|ppk)$|^id_(rsa|dsa|ecdsa|ed25519)"
    r"|(?<![a-z])(secret|credential|password|passwd|token|api.?key|service.?account)s?(?![a-z])",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")
_KEY_SEARCH_BYTES = 1 << 16
_SITE_PART = re.compile(r"index\.html|cubelet-[0-9a-f]{10}")
_TOOLS_FOLDERS = ("__pycache__", "node_modules", "site-packages")


def looks_secret(file: Path) -> bool:
    """A `secret_door.glb` does not."""
    if not file.name.lower().endswith(MEDIA_SUFFIXES) and _SECRET_NAME.search(file.name):
        return True
    with suppress(OSError), file.open("rb") as stream:
        return bool(_PRIVATE_KEY.search(stream.read(_KEY_SEARCH_BYTES)))
    return False


def is_hidden(name: str) -> bool:
    return name.startswith(".") and name not in (".", "..")


def is_of_a_site(file: Path, output: Path | None) -> bool:
    """Whether it lies in the `output` folder, or an earlier export wrote it."""
    if file.name == RECORD or (output and file.is_relative_to(output)):
        return True
    steps = (file, file.parent)
    return any(_SITE_PART.fullmatch(step.name) and (step.parent / RECORD).exists() for step in steps)


def matches(folder: Path, parts: Sequence[str]) -> Iterator[Path]:
    """What lies at these names from the folder, in any letter case. A name `**` is any number of folders.

    No wildcard matches what is hidden, or a tool's folder such as a virtual environment.
    """
    if not parts:
        yield folder
        return
    first, rest = parts[0], parts[1:]
    with suppress(OSError, ValueError):
        if first == "**":
            yield from matches(folder, rest or [ANY])
            for child in sorted(folder.iterdir()):
                if child.is_dir() and not child.is_symlink() and _is_plain(child):
                    yield from matches(child, parts)
        elif ANY not in first and (folder / first).exists():
            yield from matches(folder.parent if first == ".." else _as_stored(folder / first), rest)
        else:
            pieces = re.split(f"{ANY}+", folded_name(first))
            name = re.compile(".*".join(map(re.escape, pieces)))
            for child in sorted(folder.iterdir()):
                if name.fullmatch(folded_name(child.name)) and (ANY not in first or _is_plain(child)):
                    yield from matches(child, rest)


def _as_stored(path: Path) -> Path:
    """On Windows and macOS a file is there under any spelling, and a site must have it under one."""
    with suppress(OSError):
        alike = [each for each in path.parent.iterdir() if folded_name(each.name) == folded_name(path.name)]
        if len(alike) == 1:
            return alike[0]
    return path


def included(folder: Path, patterns: Sequence[str], output: Path | None) -> list[Path]:
    """The files that `--include` asks for. One that is hidden or looks secret must be named in full."""
    chosen = []
    for pattern in patterns:
        if PurePath(pattern).anchor or not pattern or ANY in pattern:
            raise InvalidValueError(f"--include {pattern!r}: give a pattern that starts from {folder}")
        parts = [part if part == "**" else part.replace("*", ANY) for part in re.split(r"[/\\]+", pattern)]
        files = [
            file
            for found in matches(folder, parts)
            for file in (matches(found, ["**"]) if found.is_dir() and "**" not in parts else [found])
            if file.is_file() and not is_of_a_site(file, output)
            if (file == found and "*" not in pattern) or not looks_secret(file)
        ]
        if not files:
            raise MissingAssetError(
                f"--include {pattern!r} matches no file in {folder}; "
                "a hidden file, or one that looks like a key, counts only by its full name"
            )
        chosen += files
    return chosen


def _is_plain(path: Path) -> bool:
    return not (is_hidden(path.name) or path.name in _TOOLS_FOLDERS or (path / "pyvenv.cfg").exists())

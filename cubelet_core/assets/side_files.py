"""Finds the files that a model names. A model is data: it reads nothing outside its folders, and no URL."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from cubelet_core.errors import AssetError
from cubelet_core.files import find_file

_SCHEME_OR_HOST = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)


class RefusedError(AssetError):
    """A model names a file that it may not read."""


def find_side_file(folder: Path, name: str, roots: Sequence[Path]) -> Path | None:
    """The file that `name` means from `folder`, which must lie under one of the `roots`. All are resolved."""
    slashed = name.replace("\\", "/")
    if _SCHEME_OR_HOST.match(slashed):
        raise RefusedError(f"{name} is refused: a model may name no host or drive")
    wanted = os.path.normpath(folder / slashed)
    _confine(Path(wanted), name, roots)  # before the file system is asked anything about it
    found = find_file(folder, os.path.relpath(wanted, folder))
    return found and _confine(found.resolve(), name, roots)  # a link can lead elsewhere


def _confine(path: Path, name: str, roots: Sequence[Path]) -> Path:
    if not any(path.is_relative_to(root) for root in roots):
        raise RefusedError(
            f"{name} is refused: it is outside the model's folder and the asset root (--assets)"
        )
    return path

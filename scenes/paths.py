"""Respells the file paths in a scene's data, so that they mean the same from another folder."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from components.material import Material
from scenes.catalog import NEWER_COMPONENTS, Catalog
from scenes.document import Document
from scenes.fields import fields_of, folded


def with_paths(document: Document, catalog: Catalog, moved: Callable[[str], str]) -> Document:
    """A copy that has `moved(path)` for each path."""
    # A newer component's keys, such as "scene", count only within it: older scenes use them for other things.
    keys = {
        "": _path_keys(Material, *(kind for kind in catalog.kinds.values() if kind not in NEWER_COMPONENTS))
    }
    keys |= {
        folded(name): _path_keys(kind) for name, kind in catalog.kinds.items() if kind in NEWER_COMPONENTS
    }
    respelled: Document = _with_paths(document, "", keys[""], keys, moved)
    return respelled


def _path_keys(*kinds: type) -> set[str]:
    """The keys that hold file paths, in these classes and the ones nested in them."""
    every = list(kinds)
    for kind in every:
        every += {field.nested for field in fields_of(kind).values() if field.nested} - {*every}
    return {folded(key) for kind in every for key, field in fields_of(kind).items() if "path" in field.marks}


def _with_paths(
    value: Any, key: str, keys: set[str], within: dict[str, set[str]], moved: Callable[[str], str]
) -> Any:
    if isinstance(value, dict):
        keys = keys | own if (own := within.get(folded(key))) else keys
        return {inner: _with_paths(part, inner, keys, within, moved) for inner, part in value.items()}
    if isinstance(value, list):
        return [_with_paths(part, key, keys, within, moved) for part in value]
    return moved(value) if isinstance(value, str) and folded(key) in keys else value


def relative_path(path: Path, folder: Path) -> str:
    """No relative path leads to another drive."""
    return Path(os.path.relpath(path, folder) if path.anchor == folder.anchor else path).as_posix()

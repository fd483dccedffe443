"""Makes a scene name its files as they lie in the page."""

import base64
import json
import posixpath
from collections.abc import Container
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from cubelet.export.layout import SAMPLES, Layout
from cubelet.used_files import UsedFiles, UsedScene
from cubelet_core.assets.library import spellings_from_root
from cubelet_core.assets.page.unpacking import as_plain_png
from cubelet_core.files import folded_name
from scenes import embedded_images
from scenes.document import ASSET_ROOT_KEY
from scenes.fields import folded


def roots_in_use(used: UsedFiles) -> set[Path]:
    """The asset roots without which a scene or a model would not find a file."""
    roots = {
        root
        for scene in used.scenes.values()
        for written, file in scene.found.items()
        for root in scene.library.roots
        if _leads_to(file, written, root, is_root=True)
    }
    for model, side_files in used.side_files.items():
        if (root := used.roots[model]) and not all(file.is_relative_to(model.parent) for file in side_files):
            roots.add(root)
    return roots


def respelled(
    file: Path, scene: UsedScene, layout: Layout, roots: Container[Path], taken: Container[Path]
) -> bytes | None:
    """The scene's file for the page, or None if it serves as it is. A path stays wherever it can."""
    here = layout.place(file).rpartition("/")[0]
    new = {written: PureWindowsPath(written).name for written in scene.missing if _is_of_a_machine(written)}
    own_roots = [root for root in scene.library.roots if root in roots]
    for written, found in scene.found.items():
        if found not in taken:
            new[written] = found.name
        elif not (
            (layout.has(file) and _leads_to(found, written, file.parent, is_root=False))
            or any(_leads_to(found, written, root, is_root=True) for root in own_roots)
            or found.resolve() == SAMPLES / f"{written}.json"
        ):
            new[written] = posixpath.relpath(layout.place(found), here)
    document = _replaced(scene.document, new)
    for key in [key for key in document if folded(key) == folded(ASSET_ROOT_KEY)]:
        root = (file.parent / str(document[key]).replace("\\", "/")).resolve()
        if root in roots:
            document[key] = posixpath.relpath(layout.place(root), here)
        else:
            del document[key]
    if isinstance(images := document.get(embedded_images.KEY), list):
        document[embedded_images.KEY] = list(map(_readable_image, images))
    if document == scene.document:
        return None
    if file.suffix.lower() == ".toml":
        import msgspec.toml

        return msgspec.toml.encode(document)
    return json.dumps(document).encode()


def _leads_to(file: Path, written: str, folder: Path, *, is_root: bool) -> bool:
    """By its spelling alone, with no link or `..` on the way."""
    slashed = written.replace("\\", "/")
    tails = spellings_from_root(slashed) if is_root else (slashed,)
    inside = folded_name(file.relative_to(folder).as_posix()) if file.is_relative_to(folder) else ""
    return not _is_of_a_machine(written) and inside in (
        folded_name(tail.removeprefix("./")) for tail in tails
    )


def _is_of_a_machine(written: str) -> bool:
    """A leading slash can also stand for the asset root."""
    path = PureWindowsPath(written)
    if path.drive or not path.root or len(path.parts) < 3:
        return bool(path.drive)
    with suppress(OSError, ValueError):
        return path.parts[1] in ("home", "Users") or Path("/", *path.parts[1:3]).exists()
    return False


def _replaced(tree: Any, new: dict[str, str]) -> Any:
    if isinstance(tree, dict):
        return {key: _replaced(part, new) for key, part in tree.items()}
    if isinstance(tree, list):
        return [_replaced(part, new) for part in tree]
    return new.get(tree, tree) if isinstance(tree, str) else tree


def _readable_image(text: Any) -> Any:
    with suppress(TypeError, ValueError):
        if plain := as_plain_png(base64.b64decode(text)):
            return base64.b64encode(plain).decode()
    return text

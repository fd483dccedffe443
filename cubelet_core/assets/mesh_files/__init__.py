"""OBJ, STL, PLY and COLLADA files as models. Their readers are slow to import, so each is on first use."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from cubelet_core import browser
from cubelet_core.assets.model import Model
from cubelet_core.assets.upright import UpAxis, stood_up

_READERS = {".obj": "obj", ".stl": "stl", ".ply": "ply", ".dae": "dae"}
SUFFIXES = tuple(_READERS)


def is_mesh_file(path: Path) -> bool:
    return path.suffix.lower() in _READERS


def load_mesh_file(path: Path, asset_root: Path | None = None, up: UpAxis | None = None) -> Model:
    """The model in a file. `up` is the file's vertical; by default the one that it declares, or else +Y.

    The files that it names must lie under its own folder or under `asset_root`. A material library or a
    texture that cannot be had is left out with a warning. Any other fault raises `AssetError` or
    `LimitError`, and `MissingAssetError` means that `path` itself does not exist.
    """
    from cubelet_core.assets.mesh_files.document import Document

    document = Document(path, asset_root)
    with document.blamed():
        if browser.IN_BROWSER:
            from cubelet_core.assets.mesh_files.stored import read_stored

            model = read_stored(document)
        else:
            model = document.model(reader(path).read(document))
        return stood_up(model, up or document.up)


def named_files(path: Path, asset_root: Path | None) -> Iterator[Path]:
    """The files that a model names, and that it can have. Its geometry is not read."""
    from cubelet_core.assets.mesh_files.document import Document

    if path.suffix.lower() != ".stl":
        document = Document(path, asset_root)
        with document.blamed():
            yield from reader(path).named_files(document)


def reader(path: Path) -> Any:
    return import_module(f"{__name__}.{_READERS[path.suffix.lower()]}")

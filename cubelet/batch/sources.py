"""Finds the files of a batch, and gives each a name of its own within the output folder."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cubelet import opening
from cubelet_core.assets.mesh_files import is_mesh_file
from cubelet_core.errors import CubeletError
from cubelet_core.files import folded_name, read_file
from scenes.document import SUFFIXES as SCENE_SUFFIXES

_NAME_BYTES = 200  # of 255, which leaves room for numbers and suffixes
_RESERVED = re.compile(r'[\\/:*?"<>|]|^[.-]|[. ]$')  # on some system, or hiding a file, or like an option


class Source(NamedTuple):
    path: str  # absolute, since a worker may stand in another folder
    name: str
    fault: str = ""  # why it cannot be rendered, if that is known already
    is_optional: bool = False  # a mesh file in a folder of other things, whose failure is only a warning


def find_sources(given: Iterable[str | os.PathLike[str]]) -> list[Source]:
    """Files, samples and all that folders hold, each once, in order.

    What a folder holds keeps its subfolders. The folder's own name comes first, unless it is given alone.
    """
    paths = list(dict.fromkeys(os.fspath(path) for path in given))
    found: dict[str, Source] = {}
    names = _Names()
    for path in paths:
        searched = list(_search(path, is_alone=len(paths) == 1))
        # Such a folder was a good batch before mesh files were read.
        is_mixed = not all(is_mesh_file(file) for file, _, _ in searched)
        for file, parts, fault in searched:
            if (whole := str(file)) not in found:
                found[whole] = Source(whole, names.claim(parts), fault, is_mixed and is_mesh_file(file))
    return list(found.values())


def _search(given: str, is_alone: bool) -> Iterator[tuple[Path, tuple[str, ...], str]]:
    if not os.path.isdir(given):  # noqa: PTH112 - unlike Path.is_dir, it never raises
        try:
            file = opening.locate(given)
            yield file.parent.resolve() / file.name, (file.stem,), ""
        except CubeletError as error:
            yield Path(given).absolute(), (Path(given).stem,), str(error)
        return
    root = Path(given).resolve()
    above = () if is_alone else (root.name,)
    unreadable: list[OSError] = []
    files = list(_files_in(root, unreadable))
    for file in files:
        yield file, (*above, *file.parent.relative_to(root).parts, file.stem), ""
    for refusal in unreadable:
        yield (
            Path(refusal.filename),
            (Path(refusal.filename).name,),
            f"{refusal.filename}: {refusal.strerror}",
        )
    if not files and not unreadable:
        yield root, (root.name,), f"{given}: this folder holds no scene or model"


def _files_in(root: Path, unreadable: list[OSError]) -> Iterator[Path]:
    """Hidden files and folders are left out, and links to folders are not followed."""
    for folder, subfolders, names in os.walk(root, onerror=unreadable.append):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        files = [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
        for file in sorted(files, key=is_mesh_file):  # so a.glb keeps the name "a" beside its source a.dae
            if opening.is_model(file) or opening.is_voxel_model(file) or _is_scene(file):
                yield file


def _is_scene(file: Path) -> bool:
    """Most .json and .toml files are something else. One that is damaged should still be reported."""
    if file.suffix.lower() not in SCENE_SUFFIXES:
        return False
    with suppress(CubeletError):
        text = read_file(file).replace(b"\0", b"")  # which finds the key in UTF-16 too
        return re.search(rb'entities"?\s*(?:[:=]\s*\[|\]\])', text) is not None
    return True


class _Names:
    """Distinct also where file names ignore letter case, or how accents are encoded."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def claim(self, parts: tuple[str, ...]) -> str:
        name = wanted = "/".join(map(_plain, parts))
        while folded_name(name) in self._uses:
            self._uses[folded_name(wanted)] += 1
            name = f"{wanted}-{self._uses[folded_name(wanted)]}"
        self._uses[folded_name(name)] = 1
        return name


def _plain(part: str) -> str:
    printable = "".join(char if char.isprintable() else "_" for char in part)
    return _RESERVED.sub("_", printable.encode()[:_NAME_BYTES].decode(errors="ignore")) or "_"

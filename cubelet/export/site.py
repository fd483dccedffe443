"""Puts a site together."""

import hashlib
import html
import json
import os
from collections.abc import Iterable
from pathlib import Path
from string import Template
from typing import NamedTuple

from cubelet.export.contents import Contents, gather
from cubelet.export.layout import ROOT
from cubelet.export.packs import Files, pack
from cubelet.export.runtime import engine_pack, runtime_file
from cubelet.export.writing import write_site
from cubelet.play.resolution import checked_rate
from cubelet_core.browser import PAGE_FOLDER
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import check_size

PathLike = str | os.PathLike[str]
SCENE_SIZE = (640, 400)


class Site(NamedTuple):
    """What `export_site` wrote."""

    size: int
    """Bytes to download."""
    sources: list[Path]
    """Your files that it holds. Whoever can open the site can read them."""


def export_site(
    source: PathLike,
    folder: PathLike,
    *,
    title: str | None = None,
    size: tuple[int, int] | None = None,
    dynamic_resolution: float | None = None,
    assets: PathLike | None = None,
    include: Iterable[str] = (),
) -> Site:
    """Write a static site that plays a scene, a model or a Python game.

    A game is a script, or a package's folder with a `__main__.py`. `include` has glob patterns of files that
    it needs and does not name. `size` (by default 640x400) and `dynamic_resolution` are for a scene or a
    model, as in `App` and `App.run`.

    It replaces only what an earlier export wrote, and raises if anything else is in the way.
    """
    runtime_file("LICENSES.txt")  # to fail before any long work
    patterns = [include] if isinstance(include, str) else list(include)
    contents = gather(Path(source), None if assets is None else Path(assets), patterns, Path(folder))
    if contents.scene:
        options = ["--size", "{}x{}".format(*check_size(size or SCENE_SIZE))]
        if dynamic_resolution is not None:  # The page's own loop caps it at the frame rate.
            options.append(f"--dynamic-resolution={checked_rate(dynamic_resolution, fps=0)}")
        command = ["-m", "cubelet.cli.in_page", "run", contents.scene, *options, *contents.command]
        contents = contents._replace(command=command)
    elif size or dynamic_resolution is not None:
        raise InvalidValueError(f"{source}: a game sets its size and its dynamic resolution itself")
    files = site_files(contents if title is None else contents._replace(title=title))
    write_site(Path(folder), files)
    return Site(sum(map(len, files.values())), list(contents.taken))


def site_files(contents: Contents) -> Files:
    """By their paths from the site's folder.

    All but the page lie in a folder that is named for its content, so no cache can mix two versions.
    """
    packs = {name: runtime_file(f"{name}.bin") for name in ("python", "libraries")}
    packs |= {"rapier": runtime_file("rapier.bin")} if contents.has_physics else {}
    packs |= {"engine": engine_pack(), "game": pack(contents.files)}
    site = {
        "packs": {name: len(packed) for name, packed in packs.items()},
        "root": ROOT,
        "folder": contents.folder,
        "command": contents.command,
        "touchPad": contents.is_steered,
    }
    files = {path.name: path.read_bytes() for path in PAGE_FOLDER.iterdir() if path.suffix in (".js", ".css")}
    files |= {f"{name}.bin": packed for name, packed in packs.items()}
    files["site.js"] = f"export default {json.dumps(site)};\n".encode()
    files["LICENSES.txt"] = b"\n\n".join([runtime_file("LICENSES.txt"), contents.licenses.encode()])
    folder = "cubelet-" + hashlib.sha256(b"".join(map(files.__getitem__, sorted(files)))).hexdigest()[:10]
    template = Template((PAGE_FOLDER / "index.html").read_text("utf-8"))
    page = template.substitute(title=html.escape(contents.title), folder=folder)
    return {f"{folder}/{name}": content for name, content in files.items()} | {
        "index.html": page.encode("utf-8", "replace")
    }

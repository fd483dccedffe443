"""The page that a browser gets for a server's address: the engine, which joins that same address."""

import html
import threading
from collections.abc import Iterator, Mapping

from cubelet_core.errors import CubeletError

_NOTE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><link rel="icon" href="data:,">{head}<title>{title}</title><p>{text}</p>
"""
_AGAIN = "<script>setTimeout(() => location.reload(), 500)</script>"  # a refresh fails with a fragment


class JoiningPage(Mapping[str, bytes]):
    """The listener's files. They are packed when a browser first asks, on a thread that stalls nobody."""

    def __init__(self, title: str) -> None:
        self._title = str(title)
        self._files = self._note("The page is being prepared…", _AGAIN)
        self._packer: threading.Thread | None = None

    def __getitem__(self, name: str) -> bytes:
        files = self._files
        if self._packer is None:
            self._packer = threading.Thread(target=self._pack, name="cubelet-page", daemon=True)
            self._packer.start()
        return files[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def _pack(self) -> None:
        from cubelet.export.contents import Contents
        from cubelet.export.layout import ROOT
        from cubelet.export.site import SCENE_SIZE, site_files
        from cubelet_core.assets.page.unpacking import default_font_license, default_fonts

        command = ["-m", "cubelet.cli.in_page", "join", "", "--size", "{}x{}".format(*SCENE_SIZE)]
        files = default_fonts() | {f"{ROOT}/.keep": b""}  # a pack cannot hold an empty folder
        contents = Contents(
            files,
            ROOT,
            self._title,
            scene=None,
            command=command,
            has_physics=True,
            is_steered=True,
            licenses=default_font_license(),
        )
        try:
            self._files = site_files(contents)
        except CubeletError as error:
            self._files = self._note(f"A browser cannot join: {error}. Give this address to `cubelet join`.")

    def _note(self, text: str, head: str = "") -> dict[str, bytes]:
        page = _NOTE.format(head=head, title=html.escape(self._title), text=html.escape(text))
        return {"index.html": page.encode("utf-8", "replace")}

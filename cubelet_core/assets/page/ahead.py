"""Finds what the browser must decode before it is needed, since a frame cannot wait for it."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cubelet_core import limits
from cubelet_core.assets.page import photos
from cubelet_core.assets.page.sidecars import SUFFIX, read_sidecar
from cubelet_core.errors import CubeletError
from cubelet_core.files import read_file

# A page has 2 GB at best. An image is held by the browser, as pixels, and with its mipmaps.
PAGE_TEXELS = limits.Limit(1 << 27, "texels in the images of a page")
PAGE_BYTES = limits.Limit(1 << 29, "bytes in the files of a page")


def key_of(data: bytes) -> str:
    """It is also a valid name for a font's family."""
    return "c" + hashlib.sha256(data).hexdigest()[:32]


def pending(folder: str) -> Iterator[tuple[str, bool, bytes]]:
    """The key of each picture and font below the folder, whether it is a font, and its bytes.

    What is damaged or past a limit is passed over, and is reported when it is loaded.
    """
    from cubelet_core.assets.images import image_size

    texels, seen = 0, set()
    for path in sorted(Path(folder).rglob(f"?*{SUFFIX}")):
        with suppress(CubeletError):
            sidecar = read_sidecar(file := path.with_suffix(""))
            content = read_file(file) if sidecar.is_font or sidecar.pictures else b""
            if sidecar.is_font:
                yield key_of(content), True, content
            for place in sidecar.pictures:
                data = place if isinstance(place, bytes) else content[slice(*place)]
                if (key := key_of(data)) not in seen and photos.photo_size(data):
                    width, height = image_size(data, str(file))
                    PAGE_TEXELS.check(texels := texels + width * height, folder)
                    seen.add(key)
                    yield key, False, photos.without_metadata(data)

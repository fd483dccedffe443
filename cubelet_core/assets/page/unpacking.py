"""Turns files into those that a page can read. It runs on the desktop, for export or in a server."""

import io
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path

import msgspec

from cubelet_core.assets.gltf.unpacking import GltfContents
from cubelet_core.assets.glyphs import BOLD, REGULAR, packaged_font
from cubelet_core.assets.images import decode_image, image_size
from cubelet_core.assets.mesh_files import is_mesh_file
from cubelet_core.assets.mesh_files.stored import stored_form
from cubelet_core.assets.page import glyphs, photos, png
from cubelet_core.assets.page.ahead import PAGE_BYTES, PAGE_TEXELS
from cubelet_core.assets.page.sidecars import SUFFIX, Sidecar
from cubelet_core.errors import CubeletError
from cubelet_core.files import read_file, stamp_of

_GLTF_SUFFIXES = (".glb", ".gltf", ".vrm")
_FONT_MAGIC = (b"\0\1\0\0", b"OTTO", b"true", b"ttcf", b"wOFF", b"wOF2")


def for_page(
    files: Mapping[str, Path], roots: Mapping[Path, Path | None], subject: str = "the page"
) -> dict[str, bytes]:
    """The content for each of these names in the page, and for some a sidecar: the name plus ".unpacked".

    A model's side files must be among them, and lie as they do from the model. `roots` has the asset root of
    each model. Material libraries are left out, since their models then hold what they say.
    Raises `LimitError`, naming `subject`, for more than a page's memory can hold.
    """
    PAGE_BYTES.check(sum(stamp[1] for stamp in map(stamp_of, files.values()) if stamp), subject)
    contents = {name: read_file(path) for name, path in files.items() if path.suffix.lower() != ".mtl"}
    models: dict[str, GltfContents] = {}
    for name, path in files.items():
        if path.suffix.lower() in _GLTF_SUFFIXES:
            with suppress(CubeletError):  # the page says the same of it
                models[name] = GltfContents(path, roots.get(path))
    # A buffer can begin as an image does, and must stay as it is.
    buffers = {data for model in models.values() for data in model.buffers()}
    buffer_names = [name for name, data in contents.items() if data in buffers]
    whole = {name: data for name, data in contents.items() if data not in buffers and _texels(data, name)}
    embedded = {
        (name, index): data
        for name, model in models.items()
        for index, data in model.embedded_images().items()
    }
    sources = {data: name for name, data in whole.items()} | dict.fromkeys(embedded.values(), "")
    PAGE_TEXELS.check(sum(_texels(*each) for each in sources.items()), subject)

    sidecars: defaultdict[str, Sidecar] = defaultdict(Sidecar)
    for (name, index), data in embedded.items():
        if photos.photo_size(data):
            _note_photo(data, [name, *buffer_names], contents, sidecars)
        elif plain := as_plain_png(data):
            sidecars[name].images[index] = plain
    for name, data in whole.items():
        if photos.photo_size(data):
            sidecars[name].pictures.append((0, len(data)))
        else:
            contents[name] = as_plain_png(data, name) or data
    for name, model in models.items():
        model.unpack_geometry(sidecars[name])
    for name, data in contents.items():
        if is_mesh_file(path := files[name]):
            contents[name] = stored_form(path, roots.get(path))
        elif data.startswith(_FONT_MAGIC) and data not in buffers:
            sidecars[name].is_font = True
    filled = {name: sidecar for name, sidecar in sidecars.items() if sidecar != Sidecar()}
    contents |= {name + SUFFIX: msgspec.msgpack.encode(sidecar) for name, sidecar in filled.items()}
    PAGE_BYTES.check(sum(map(len, contents.values())), f"{subject}, once unpacked")
    return contents


def default_fonts() -> dict[str, bytes]:
    """What every page needs for its text, by its paths there."""
    files = {f"{glyphs.FOLDER}/{name}.ttf": packaged_font(name) for name in (REGULAR, BOLD)}
    return files | {name + SUFFIX: msgspec.msgpack.encode(Sidecar(is_font=True)) for name in files}


def default_font_license() -> str:
    found = (file for file in distribution("pymupdf-fonts").files or () if file.name.startswith("LICENSE"))
    return "Fira GO\n\n" + next(found).read_text("utf-8")


def as_plain_png(data: bytes, name: str = "") -> bytes | None:
    """The same pixels. None if it is one already, or cannot be decoded here either."""
    from PIL.Image import fromarray

    if png.is_plain(data):
        return None
    try:
        pixels = decode_image(data, name).pixels
    except CubeletError:
        return None
    stream = io.BytesIO()
    fromarray(pixels if pixels[..., 3].min() < 255 else pixels[..., :3]).save(stream, "PNG")
    return stream.getvalue()


def _texels(data: bytes, name: str) -> int:
    """0 for what is no image."""
    try:
        width, height = image_size(data, name)
    except CubeletError:
        return 0
    return width * height


def _note_photo(
    data: bytes, holders: list[str], contents: dict[str, bytes], sidecars: defaultdict[str, Sidecar]
) -> None:
    """It lies in one of the `holders`, which are its model and then the buffers, unless it is in Base64."""
    for name in holders:
        if (start := contents[name].find(data)) >= 0:
            sidecars[name].pictures.append((start, start + len(data)))
            return
    sidecars[holders[0]].pictures.append(data)

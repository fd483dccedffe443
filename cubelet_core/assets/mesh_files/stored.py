"""A mesh file's parts as MessagePack, which takes the file's place in a page. Its textures stay files."""

import os
from pathlib import Path
from typing import Any

import msgspec

from cubelet_core.assets.images import decode_image, encode_image, image_size
from cubelet_core.assets.mesh_files import reader
from cubelet_core.assets.mesh_files.document import Document
from cubelet_core.assets.model import BareModel, Image, Model, Part, Surface, Texture
from cubelet_core.assets.page.sidecars import StoredArray
from cubelet_core.assets.upright import UpAxis
from cubelet_core.errors import CubeletError
from cubelet_core.geometry.mesh import Mesh

_MAGIC = b"\0cubelet parts\n"
_ARRAYS = ("positions", "indices", "normals", "uvs", "second_uvs", "colors", "tangents")


class _Part(msgspec.Struct):
    mesh: int
    surface: dict[str, Any]  # its fields, without the textures
    textures: dict[str, dict[str, Any]]  # their fields, with an index for the image
    model_from_mesh: StoredArray


class _Stored(msgspec.Struct):
    error: str = ""  # why the file could not be read
    up: UpAxis = "y"
    is_bare: bool = False
    warnings: dict[str, bool] = {}  # each with whether it is a fault
    images: list[tuple[str, bytes]] = []  # a path from the model's folder, or else a PNG
    meshes: list[dict[str, StoredArray]] = []
    parts: list[_Part] = []


def stored_form(path: Path, asset_root: Path | None) -> bytes:
    def without_folders(message: str) -> str:
        message = message.removeprefix(f"{path}: ")
        for folder in filter(None, (path.parent, asset_root)):
            message = message.replace(f"{folder}{os.sep}", "").replace(str(folder), ".")
        return message

    try:
        document = Document(path, asset_root)
        with document.blamed():
            model = document.model(reader(path).read(document))
    except CubeletError as error:
        return _MAGIC + msgspec.msgpack.encode(_Stored(without_folders(str(error))))
    warnings = {without_folders(each): each in model.faults for each in model.warnings}
    stored = _Stored("", document.up, isinstance(model, BareModel), warnings)
    images: dict[Image, int] = {}
    meshes: dict[Mesh, int] = {}
    for part in model.parts:
        plain = {name: value for name, value in vars(part.surface).items() if not isinstance(value, Texture)}
        textures = {
            name: vars(value) | {"image": images.setdefault(value.image, len(images))}
            for name, value in vars(part.surface).items()
            if isinstance(value, Texture)
        }
        number = meshes.setdefault(part.mesh, len(meshes))
        stored.parts.append(_Part(number, plain, textures, StoredArray.of(part.model_from_mesh)))
    names = {image: os.path.relpath(file, document.folder) for file, image in document.images.items()}
    stored.images = [
        (names[each], b"") if each in names else ("", encode_image(each.pixels, "png")) for each in images
    ]
    for mesh in meshes:
        arrays = ((name, getattr(mesh, name)) for name in _ARRAYS)
        stored.meshes.append({name: StoredArray.of(array) for name, array in arrays if array is not None})
    return _MAGIC + msgspec.msgpack.encode(stored, enc_hook=float)  # for NumPy's scalars


def read_stored(document: Document) -> Model:
    """Call it within `document.blamed`."""
    if not document.data.startswith(_MAGIC):
        raise document.error("", "export has not unpacked it for the page")
    stored = msgspec.msgpack.decode(memoryview(document.data)[len(_MAGIC) :], type=_Stored)
    if stored.error:
        raise document.error("", stored.error)
    source, document.up = str(document.path), stored.up
    images = [_image(document, *each) for each in stored.images]
    meshes = [Mesh(**{name: each.array(source) for name, each in mesh.items()}) for mesh in stored.meshes]
    parts = []
    for part in stored.parts:
        textures = {
            name: msgspec.convert(fields | {"image": image}, Texture)
            for name, fields in part.textures.items()
            if (image := images[fields["image"]])
        }
        matrices = part.model_from_mesh.array(source).astype(float).reshape(-1, 4, 4)
        parts.append(Part(meshes[part.mesh], msgspec.convert(part.surface | textures, Surface), matrices))
    model = document.model(parts)
    warnings = {str(document.error("", cause)): is_fault for cause, is_fault in stored.warnings.items()}
    faults = model.faults | {warning for warning, is_fault in warnings.items() if is_fault}
    kind = BareModel if stored.is_bare else Model
    return kind(model.parts, model.bounds, (*warnings, *model.warnings), faults)


def _image(document: Document, name: str, png: bytes) -> Image | None:
    if name:
        return document.image(name, "a texture")
    width, height = image_size(png, str(document.path))
    document.budget.spend_texels(width * height, "a texture")
    return decode_image(png, str(document.path))

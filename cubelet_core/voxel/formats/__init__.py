"""Voxel files: MagicaVoxel's .vox, the octree formats BCF and CSM, and our own .cubebox."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from numpy.typing import ArrayLike

from cubelet_core.errors import AssetError, InvalidValueError, LimitError
from cubelet_core.files import read_file, write_file
from cubelet_core.voxel import snapshot
from cubelet_core.voxel.arguments import as_point
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.formats.vox_read import decode_vox

SUFFIXES = (".vox", ".bcf", ".csm", snapshot.SUFFIX)


def load_voxels(path: str | os.PathLike[str]) -> tuple[CubeBox, tuple[str, ...]]:
    """The model in a .vox, .bcf, .csm or .cubebox file, and warnings. Those and errors name the file."""
    file = Path(path)
    suffix, data = _suffix(file), read_file(file)
    with _naming(file):
        box, notes = _decode(data, suffix)
    return box, tuple(f"{file}: {note}" for note in notes)


def save_voxels(path: str | os.PathLike[str], box: CubeBox) -> tuple[str, ...]:
    """Write `box` atomically in the format of the suffix. Returns warnings about what that cannot keep."""
    file = Path(path)
    suffix = _suffix(file)
    with _naming(file):
        data, notes = _encode(box, suffix)
    write_file(file, data)
    return tuple(f"{file}: {note}" for note in notes)


def load_vox_to_cubebox(data: bytes) -> CubeBox:
    """What the bytes of a MagicaVoxel file show at frame 0, Y up.

    The size is a single model's declared one, or the box around the voxels where several are flattened.
    """
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InvalidValueError(
            f"expected a file's bytes, not {type(data).__name__}; load_voxels takes a path"
        )
    return _decode(bytes(data), ".vox")[0]


def load_vox_to_cube(data: bytes, align: ArrayLike = (0.5, 0.5, 0.5)) -> Cube:
    """Deprecated, as it loses the model's size: use `load_vox_to_cubebox` and `CubeBox.place_in`.

    Along each axis, `align` puts the model from the low side of its cube, at 0, to the high side, at 1.
    """
    warnings.warn("load_vox_to_cube is deprecated; use load_vox_to_cubebox", DeprecationWarning, stacklevel=2)
    shares = as_point(align, "align")
    if not all(0 <= share <= 1 for share in shares):
        raise InvalidValueError(f"align must be three numbers from 0 to 1, not {align!r}")
    box = load_vox_to_cubebox(data)
    position = [int(((1 << box.depth) - side) * share) for side, share in zip(box.size, shares, strict=True)]
    return box.place_in(Cube(), box.depth, position)


def _decode(data: bytes, suffix: str) -> tuple[CubeBox, tuple[str, ...]]:
    if data.startswith(b"version https://git-lfs"):
        raise AssetError("this is a Git LFS pointer, not the model; run `git lfs pull`")
    if suffix == ".vox":
        box, notes = decode_vox(data)
    elif suffix == snapshot.SUFFIX:
        box, notes = snapshot.decode_snapshot(data), ()
    else:
        from cubelet_core.voxel.formats import bcf, csm

        box, notes = (bcf.decode_bcf if suffix == ".bcf" else csm.decode_csm)(data).to_box(len(data)), ()
    return box, (*notes, "the file shows no voxels") if box.cube.value == 0 else notes


def _encode(box: CubeBox, suffix: str) -> tuple[bytes, tuple[str, ...]]:
    from cubelet_core.voxel.formats import bcf, byte_tree, csm, vox_write

    if suffix == ".vox":
        return vox_write.encode_vox(box)
    if suffix == snapshot.SUFFIX:
        return snapshot.encode_snapshot(box), ()
    tree, notes = byte_tree.ByteTree.from_box(box)
    return (bcf.encode_bcf if suffix == ".bcf" else csm.encode_csm)(tree), notes


def _suffix(file: Path) -> str:
    if file.suffix.lower() not in SUFFIXES:
        raise AssetError(f"{file}: the name of a voxel file ends in {', '.join(SUFFIXES)}")
    return file.suffix.lower()


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except (AssetError, LimitError) as error:
        raise type(error)(f"{file}: {error}") from None

"""KTX2 textures in Basis Universal's codecs, ETC1S and UASTC. The transcoder is an extra."""

import struct

import numpy as np

from cubelet_core.arrays import Bytes
from cubelet_core.errors import AssetError

MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"

# Width, height, depth, layers and faces; the key-value data's offset and length; level 0's unpacked length.
_HEADER = struct.Struct("<20x5I16x2I32xQ")
_BLOCK_SIDE, _BLOCK_BYTES = 4, 16  # of UASTC, which no other codec exceeds


def ktx2_size(data: bytes, source: str) -> tuple[int, int]:
    """The width and height, from the header alone. Errors name `source`."""
    if len(data) < _HEADER.size:
        raise AssetError(f"{source}: damaged KTX2 image: it ends within its header")
    width, height, depth, layers, faces, _, _, unpacked = _HEADER.unpack_from(data)
    if depth or layers > 1 or faces != 1:
        raise AssetError(f"{source}: a KTX2 image must be one picture, not a cube map, an array or a volume")
    # The transcoder would allocate whatever a level claims.
    if unpacked > (width + _BLOCK_SIDE) * (height + _BLOCK_SIDE) * _BLOCK_BYTES:
        raise AssetError(f"{source}: damaged KTX2 image: {unpacked:,} bytes for {width}x{height} texels")
    return width, height


def decode_ktx2(data: bytes, source: str) -> Bytes:
    """The largest level as (H, W, 4) RGBA with row 0 on top, of `data` that `ktx2_size` has accepted."""
    try:
        import opengl_basisu
    except ImportError:
        raise AssetError(f'{source}: KTX2 images need an extra: pip install ".[ktx2]"') from None
    try:
        pixels = np.asarray(opengl_basisu.open(data).transcode("rgba8").data, np.uint8)
    except opengl_basisu.UnsupportedError as error:
        raise AssetError(f"{source}: of KTX2 images only ETC1S and UASTC are read: {error}") from None
    except opengl_basisu.BasisuError as error:
        raise AssetError(f"{source}: damaged KTX2 image: {error}") from None
    start, length = _HEADER.unpack_from(data)[5:7]
    orientation = data[start : start + length].partition(b"KTXorientation\0")[2]
    across, down = (-1 if orientation[:1] == b"l" else 1), (-1 if orientation[1:2] == b"u" else 1)
    return np.ascontiguousarray(pixels[::down, ::across])

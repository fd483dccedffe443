import io
import random
import struct
import zlib

import numpy as np
import PIL.Image
import pytest

from cubelet_core.assets.images import decode_image, encode_image, image_size, load_image, save_image
from cubelet_core.errors import AssetError, CubeletError, InvalidValueError, LimitError, MissingAssetError

NOISE = np.random.default_rng(0).integers(0, 256, (5, 7, 4), np.uint8)


def chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def png(depth, color_type, row, size=(2, 1), extra=b""):
    """A PNG of one row, put together without Pillow."""
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *size, depth, color_type, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"\0" + bytes(row)))
    return b"\x89PNG\r\n\x1a\n" + header + extra + pixels + chunk(b"IEND", b"")


def saved(picture, format):
    stream = io.BytesIO()
    picture.save(stream, format)
    return stream.getvalue()


PALETTE = chunk(b"PLTE", bytes([1, 2, 3, 4, 5, 6]))
PNG_MODES = {
    "1-bit": (png(1, 0, [0b01000000]), [[0, 0, 0, 255], [255, 255, 255, 255]]),
    "grey": (png(8, 0, [7, 9]), [[7, 7, 7, 255], [9, 9, 9, 255]]),
    "grey and alpha": (png(8, 4, [7, 1, 9, 2]), [[7, 7, 7, 1], [9, 9, 9, 2]]),
    "16-bit grey": (png(16, 0, [64, 64, 255, 255]), [[64, 64, 64, 255], [255, 255, 255, 255]]),
    "16-bit grey with a key": (
        png(16, 0, [64, 64, 64, 65], extra=chunk(b"tRNS", bytes([64, 65]))),
        [[64, 64, 64, 255], [64, 64, 64, 0]],
    ),
    "16-bit grey and alpha": (png(16, 4, [7, 7, 1, 1, 9, 9, 2, 2]), [[7, 7, 7, 1], [9, 9, 9, 2]]),
    "16-bit colour": (png(16, 2, [1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]), [[1, 2, 3, 255], [4, 5, 6, 255]]),
    "colour with a key": (
        png(8, 2, [1, 2, 3, 4, 5, 6], extra=chunk(b"tRNS", bytes([0, 4, 0, 5, 0, 6]))),
        [[1, 2, 3, 255], [4, 5, 6, 0]],
    ),
    "16-bit colour with a key": (
        png(
            16,
            2,
            [1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 7, 2, 2, 4, 4, 6, 6],
            (3, 1),
            chunk(b"tRNS", bytes(range(1, 7))),
        ),
        [[1, 3, 5, 0], [1, 3, 5, 255], [2, 4, 6, 255]],
    ),
    "palette": (png(4, 3, [0x10], extra=PALETTE), [[4, 5, 6, 255], [1, 2, 3, 255]]),
    "palette with alpha": (
        png(8, 3, [0, 1], extra=PALETTE + chunk(b"tRNS", bytes([10, 20]))),
        [[1, 2, 3, 10], [4, 5, 6, 20]],
    ),
}


@pytest.mark.parametrize(("data", "row"), PNG_MODES.values(), ids=PNG_MODES)
def test_every_png_mode_becomes_rgba(data, row):
    pixels = decode_image(data, "a.png").pixels
    assert pixels.dtype == np.uint8
    assert pixels.tolist() == [row]


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_a_grey_key_cuts_out_its_value_alone_at_every_depth(bits):
    values = np.arange(2**bits, dtype=np.uint8)
    row = np.packbits(np.unpackbits(values[:, None], axis=1)[:, -bits:])
    for key in values[:16].tolist():
        data = png(bits, 0, row, (len(values), 1), chunk(b"tRNS", bytes([0, key])))
        assert decode_image(data, "a.png").pixels[0, :, 3].tolist() == [255 * (v != key) for v in values]


@pytest.mark.parametrize(
    ("kind", "head"),
    [(b"iCCP", b"sRGB\0\0"), (b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0"), (b"zTXt", b"Note\0\0")],
)
def test_megabytes_of_metadata_are_no_damage(kind, head):
    metadata, plain = chunk(kind, head + zlib.compress(b" " * (3 << 20), 1)), png(8, 0, [7, 9])
    for data in (png(8, 0, [7, 9], extra=metadata), plain[:-12] + metadata + plain[-12:]):
        assert decode_image(data, "a.png").pixels[0, :, 0].tolist() == [7, 9]


@pytest.mark.parametrize(
    ("mode", "fill", "rgb"),
    [("RGB", (200, 90, 30), (200, 90, 30)), ("L", 77, (77, 77, 77)), ("CMYK", (0, 255, 255, 0), (255, 0, 0))],
)
def test_every_jpeg_mode_becomes_rgba(mode, fill, rgb):
    pixels = decode_image(saved(PIL.Image.new(mode, (8, 8), fill), "JPEG"), "a.jpg").pixels
    assert np.allclose(pixels, (*rgb, 255), atol=3)


@pytest.mark.parametrize(("name", "magic"), [("a.png", b"\x89PNG"), ("new/A.WebP", b"RIFF")])
def test_lossless_formats_give_back_the_same_pixels(tmp_path, name, magic):
    save_image(tmp_path / name, NOISE[::-1])
    assert (tmp_path / name).read_bytes().startswith(magic)
    assert np.array_equal(load_image(tmp_path / name).pixels, NOISE[::-1])
    assert image_size((tmp_path / name).read_bytes(), name) == (7, 5)


@pytest.mark.parametrize("name", ["a.jpg", "a.JPEG"])
def test_jpeg_is_saved_without_alpha(tmp_path, name):
    save_image(tmp_path / name, np.full((8, 8, 4), (200, 90, 30, 7), np.uint8))
    assert np.allclose(load_image(tmp_path / name).pixels, (200, 90, 30, 255), atol=3)


def test_what_cannot_be_saved_is_refused_and_leaves_no_file(tmp_path):
    with pytest.raises(AssetError, match=r"a\.bmp.*\.png, \.jpg"):
        save_image(tmp_path / "a.bmp", NOISE)
    with pytest.raises(InvalidValueError, match=r"\(H, W, 4\)"):
        save_image(tmp_path / "a.png", NOISE[..., :3])
    with pytest.raises(InvalidValueError, match="'gif'"):
        encode_image(NOISE, "gif")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a PNG, JPEG, WebP or KTX2"),
        (saved(PIL.Image.new("RGB", (2, 2)), "BMP"), "not a PNG, JPEG, WebP or KTX2"),
        (b"\xabKTX 20\xbb\r\n\x1a\n", "KTX2"),
        (encode_image(NOISE, "png")[:20], "damaged PNG"),
        (encode_image(NOISE, "png")[:80], "damaged PNG"),
    ],
    ids=["empty", "bmp", "ktx2", "cut in the header", "cut in the pixels"],
)
def test_unreadable_data_names_its_source_and_cause(data, cause):
    with pytest.raises(AssetError, match=f"wall: .*{cause}"):
        decode_image(data, "wall")


def test_a_missing_file_says_so(tmp_path):
    with pytest.raises(MissingAssetError, match=r"gone\.png"):
        load_image(tmp_path / "gone.png")


@pytest.mark.parametrize(("size", "unit"), [((16385, 1), "texels a side"), ((16384, 16384), "per byte")])
def test_a_huge_size_is_refused_from_the_header(size, unit):
    with pytest.raises(LimitError, match=unit):
        decode_image(png(8, 0, [0], size), "a.png")


def test_a_huge_webp_is_refused_from_the_header():
    data = encode_image(NOISE, "webp")
    with pytest.raises(LimitError, match=r"a\.webp"):
        decode_image(data[:21] + b"\xff\xff\xff\x0f" + data[25:], "a.webp")  # 14 bits for each side


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["png", "jpg", "webp"])
def test_damaged_files_give_an_image_or_our_error(format):
    rng, clean, refused = random.Random(0), encode_image(NOISE, format), 0
    for _ in range(150):
        data = bytearray(clean)
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            assert decode_image(bytes(data), "a").pixels.shape[2] == 4
        except CubeletError:
            refused += 1
    assert 0 < refused < 150

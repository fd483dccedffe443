import numpy as np
import pytest

from cubelet_core.assets.radiance import decode_radiance
from cubelet_core.errors import AssetError, LimitError

HEADER = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n"
# Eight pixels: red is a run of 128, green counts up, blue is a run and a literal, and the exponent is 129.
ENCODED_ROW = bytes([2, 2, 0, 8, 136, 128, 8, *range(8), 135, 0, 1, 64, 136, 129])


def test_plain_and_run_length_encoded_rows():
    light = decode_radiance(HEADER + b"-Y 2 +X 8\n" + ENCODED_ROW + bytes([64, 32, 0, 132]) * 8, "a.hdr")
    np.testing.assert_array_equal(light[0].T, [[1] * 8, np.arange(8) / 128, [0] * 7 + [0.5]])
    np.testing.assert_array_equal(light[1], [(4, 2, 0)] * 8)


def test_rows_from_the_bottom_up():
    light = decode_radiance(HEADER + b"+Y 2 +X 1\n" + bytes([128, 0, 0, 129, 9, 9, 9, 0]), "a.hdr")
    assert light.tolist() == [[[0, 0, 0]], [[1, 0, 0]]]


@pytest.mark.parametrize(
    "rest",
    [b"", b"-Y 0 +X 8\n", b"-Y 16000 +X 16000\n1234", b"-Y 2 +X 8\n" + ENCODED_ROW]
    + [
        b"-Y 1 +X 8\n" + row
        for row in (ENCODED_ROW[:-1], ENCODED_ROW[:-2] + b"\x89\0", ENCODED_ROW[:4] + bytes(40))
    ],
)
def test_a_damaged_file_is_named(rest):
    with pytest.raises(AssetError, match=r"a\.hdr"):
        decode_radiance(HEADER + rest, "a.hdr")


def test_a_side_past_the_limit_is_refused():
    with pytest.raises(LimitError):
        decode_radiance(HEADER + b"-Y 1 +X 16385\n", "a.hdr")

import numpy as np
import pytest

from cubelet_core.errors import AssetError, LimitError
from cubelet_core.voxel.formats.csm import decode_csm, encode_csm
from tests.voxel.octree_files import bytes_of, octants

NESTED = "[[1 2 3 4 5 6 7 8] 9 10 11 12 13 14 [21 22 23 24 25 26 27 28]]"
CLEAN = "# a stool\n>a [1 2 3 4 5 6 7 200] # legs\n|\n>b /x <a\n>ch 9\n"


def read(text):
    return bytes_of(decode_csm(text.encode()))


def test_letters_and_brackets_count_x_then_y_then_z():
    values = read(">b 1 >c 2 >e 3")
    assert (values[1, 0, 0], values[0, 1, 0], values[0, 0, 1], values.sum()) == (1, 2, 3, 6)
    assert np.array_equal(read("> [0 1 2 0 3 0 0 0]"), values)
    assert np.argwhere(read(">bce 5")).tolist() == [[4, 2, 1]]


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("> 1 >ab 2", "> [[1 2 1 1 1 1 1 1] 1 1 1 1 1 1 1]"),
        (">ab 2 >a 1", ">a 1"),
        (">a 1 >ab 2 >a 3", ">a 3"),
        (">a 1 >a 2", ">a 2"),
        (">a 1 | >b 2", ">b 2"),
        ("| >a 1 | | >b <a |", ">b 1"),
        (">a 1 >ab 2 | >b <a >c <ab", ">b 1 >c 2"),
        ("> 4 | >h <", ">h 4"),
        (">a[1 2 3 4 5 6 7 008]>b3", ">a [1 2 3 4 5 6 7 8] >b 3"),
        ("> /xx ^ ^z ^z " + NESTED, "> " + NESTED),
        (">a ^x /y 5", ">a 5"),
    ],
)
def test_statements_and_epochs(text, same):
    assert np.array_equal(read(text), read(same))


def test_a_deeper_statement_refines_a_copy_and_not_its_original():
    values = read("> [1 2 3 4 5 6 7 8] | >a < >b < >aa 9")
    assert np.array_equal(values[:2, :2, :2], octants(9, 2, 3, 4, 5, 6, 7, 8))
    assert np.array_equal(values[2:, :2, :2], octants(1, 2, 3, 4, 5, 6, 7, 8))


@pytest.mark.parametrize("letters", ["x", "y", "z", "xz", "zyx"])
def test_a_mirror_flips_every_level_and_a_swap_only_the_halves(letters):
    plain, axes = read(f"> {NESTED}"), tuple(map("xyz".index, letters))
    assert np.array_equal(read(f"> /{letters} {NESTED}"), np.flip(plain, axes))
    assert np.array_equal(read(f"> ^{letters} {NESTED}"), np.roll(plain, 2, axes))


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.upper().encode(),
        CLEAN.replace(" ", "\t").encode(),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}").encode(),
        CLEAN.replace("stool", "café stool").encode("cp1252"),
        CLEAN.strip().encode() + b" # no last newline",
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(data):
    assert np.array_equal(bytes_of(decode_csm(data)), read(CLEAN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a 1\r\n>b 256", "line 2, column 4: expected a value from 0 to 255, .* not '256'"),
        (">a -1", "line 1, column 4: .* not '-1'"),
        (">a " + "9" * 5000, "column 4: expected a value"),
        (">a 1.5", "column 5: expected a statement such as '>a 1', not '.'"),
        ("\ufeff>abi 1", "line 1, column 4: a path has the letters a to h, not 'i'"),
        (">a ^xw 1", "column 6: a list of axes has the letters x to z, not 'w'"),
        ("#\r#\r>a [1 2 3]", "line 3, column 10: brackets must hold eight cubes, and these hold 3"),
        (">a [1 2 3 4 5 6 7 8 9]", "column 21: expected ']' after eight cubes, not '9'"),
        (">a [1, 2]", "column 6: .* not ','"),
        (">a [1 2", "column 8: .* not the end of the file"),
        (">a\n>b 1", "line 2, column 1: expected a value"),
        ("", "the file has no statement"),
        ("# nothing\n|", "the file has no statement"),
        ("a 1", "line 1, column 1: expected a statement"),
        (">a <b", "column 4: the previous epoch assigns nothing to the path 'b'"),
        (">a 1 | >b 2 | >c <a", "column 18: the previous epoch assigns nothing"),
        (">a \x1b[2J", r"not '\\x1b'"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_is_told_with_its_line_and_column(text, message):
    with pytest.raises(AssetError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_another_encoding_is_named(encoding):
    with pytest.raises(AssetError, match="save the file as UTF-8"):
        decode_csm(CLEAN.encode(encoding))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("> " + "[" * 100_000, "column 131: 129 levels of nesting"),
        ("> " + "/x " * 100_000, "levels of nesting"),
        (">" + "a" * 100_000 + " 1", "100,000 octree levels"),
        ("> 1" + "\n| > [< 0 0 0 0 0 0 0]" * 3000, "line 22, column 3: 21 octree levels"),
        ("> 1" + "| > [< /x < /y < 0 ^z < < < <]" * 20, "octree nodes"),
    ],
    ids=lambda value: value[:24],
)
def test_a_tree_past_a_limit_is_refused(text, cause):
    with pytest.raises(LimitError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "text", ["> 0\n", "> 42\n", ">a [1 2 3 4 5 6 7 255]\n>c 9\n>hb 128\n>hc [0 0 0 0 0 0 0 1]\n"]
)
def test_the_written_form(text):
    assert encode_csm(decode_csm(text.encode())).decode() == text

import numpy as np
import pytest

from cubelet_core.errors import AssetError, LimitError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.formats.bcf import decode_bcf, encode_bcf
from cubelet_core.voxel.formats.byte_tree import ByteTree
from tests.voxel.octree_files import COLORS, bcf, branch, bytes_of, octants, stacked

CHECKERS = (0x90, 1, 0, 0, 1, 0, 1, 1, 0)


def written(values):
    return encode_bcf(ByteTree.from_box(CubeBox.from_dense(COLORS[values]))[0])


@pytest.mark.parametrize(
    ("nodes", "values"),
    [
        ([42], [[[42]]]),
        ([0x80, 200], [[[200]]]),
        ([0x90, 0, 1, 127, 128, 255, 5, 6, 7], octants(0, 1, 127, 128, 255, 5, 6, 7).tolist()),
    ],
)
def test_each_kind_of_leaf_both_ways(nodes, values):
    assert bytes_of(decode_bcf(bcf(nodes))).tolist() == values
    assert written(np.array(values)) == bcf(nodes)


def test_either_spelling_of_the_magic_and_any_root_offset():
    assert bytes_of(decode_bcf(bcf([0xFF, 0x8F, 9], root=13, magic=b"BCF1"))).tolist() == [[[9]]]


@pytest.mark.parametrize("kind", range(4))
def test_offsets_of_every_width_may_repeat_and_point_back(kind):
    data = bcf(bytes([0, 7]) + branch(12, 13, 12, 12, 13, 12, 12, 12, kind=kind), root=14)
    assert np.array_equal(bytes_of(decode_bcf(data)), octants(0, 7, 0, 0, 7, 0, 0, 0))


@pytest.mark.parametrize(("side", "kind", "length"), [(4, 0, 93), (8, 1, 741), (64, 2, 449_397)])
def test_offsets_are_as_wide_as_the_file_needs(side, kind, length):
    values = np.random.default_rng(0).integers(1, 256, (side, side, side))
    data, twigs = written(values), (side // 2) ** 3
    assert len(data) == 12 + 9 * twigs + (twigs - 1) // 7 * (1 + (8 << kind)) == length
    assert data[12] == 0xA0 + kind
    assert np.array_equal(bytes_of(decode_bcf(data)), values)


def test_shared_nodes_count_once_for_each_use():
    data = stacked(5, CHECKERS)
    box = decode_bcf(data).to_box(len(data))
    assert (box.size, box.count) == ((64, 64, 64), 64**3 // 2)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "the file is empty"),
        (b"VOX \x96\0\0\0", "not a BCF file: it starts with 'VOX '"),
        (bcf([1], version=2), "version 2"),
        (bcf([1], root=0), "header: it points to byte 0, which is in the header"),
        (bcf(branch(*[2**64 - 1] * 8, kind=3)), "node at byte 12: .* past the end"),
        (bcf([0xA4, *bytes(200)]), "node at byte 12: no kind of node starts with 0xA4"),
        (bcf(branch(*[12] * 8)), "cycle, back to byte 12"),
        (bcf(branch(*[29] * 8) + branch(*[46] * 7, 12) + b"\1"), "node at byte 29: .* cycle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(AssetError, match=cause):
        decode_bcf(data)


def test_a_file_that_is_cut_off_anywhere_is_refused():
    values = np.full((4, 4, 4), 200)
    values[0, 0, 0] = 3
    data = written(values)
    for length in range(1, len(data)):
        with pytest.raises(AssetError, match="cut off"):
            decode_bcf(data[:length])


@pytest.mark.parametrize(
    ("levels", "cause"),
    [
        (6, "per byte of file"),
        (19, "octree nodes with their copies"),
        (20, "21 octree levels"),
        (3000, "levels"),
    ],
)
def test_a_small_file_of_a_vast_tree_is_refused(levels, cause):
    data = stacked(levels, CHECKERS)
    with pytest.raises(LimitError, match=cause):
        decode_bcf(data).to_box(len(data))

import numpy as np
import pytest

from cubelet_core.errors import AssetError, InvalidValueError, LimitError
from cubelet_core.voxel.formats import load_vox_to_cube, load_vox_to_cubebox, load_voxels
from tests.voxel.vox_builder import REDS, chunk, ints, model, reds, scene, vox

DOT = model((1, 1, 1), (0, 0, 0, 7))
# A corner, and a voxel along each of the file's axes.
TRIPOD = model((2, 3, 4), (0, 0, 0, 1), (1, 0, 0, 2), (0, 2, 0, 3), (0, 0, 3, 4))


def warnings_of(tmp_path, data):
    (tmp_path / "a.vox").write_bytes(data)
    return [warning.removeprefix(f"{tmp_path / 'a.vox'}: ") for warning in load_voxels(tmp_path / "a.vox")[1]]


@pytest.mark.parametrize("version", [150, 200])
def test_z_up_becomes_y_up_without_mirroring(version):
    data = vox(TRIPOD, REDS, version=version)
    assert reds(data) == {(0, 0, 2): 1, (1, 0, 2): 2, (0, 0, 0): 3, (0, 3, 2): 4}
    box = load_vox_to_cubebox(data)
    assert (box.size, box.depth) == ((2, 4, 3), 2)


def test_a_single_model_keeps_its_declared_size():
    data = vox(model((16, 12, 30), (3, 4, 5, 1)), REDS)
    box = load_vox_to_cubebox(data)
    assert (box.size, box.depth, reds(data)) == ((16, 30, 12), 5, {(3, 5, 7): 1})


@pytest.mark.parametrize(
    ("index", "color"),
    [
        (1, (255, 255, 255)),
        (2, (255, 255, 204)),
        (7, (255, 204, 255)),
        (215, (0, 0, 51)),
        (216, (238, 0, 0)),
        (228, (0, 187, 0)),
        (245, (0, 0, 17)),
        (255, (17, 17, 17)),
    ],
)
def test_the_default_palette(index, color):
    _, colors = load_vox_to_cubebox(vox(model((1, 1, 1), (0, 0, 0, index)))).voxels()
    assert colors.tolist() == [[*color, 255]]


def test_a_palette_of_255_transparent_blacks_still_shows_the_voxels():
    _, colors = load_vox_to_cubebox(vox(DOT, chunk("RGBA", bytes(4 * 255)))).voxels()
    assert colors.tolist() == [[0, 0, 0, 255]]


def test_index_0_is_empty_and_the_later_of_two_voxels_counts():
    assert reds(vox(model((2, 1, 1), (0, 0, 0, 0), (1, 0, 0, 5), (1, 0, 0, 6)), REDS)) == {(1, 0, 0): 6}


def test_other_chunks_are_skipped_with_their_children():
    others = chunk("PACK", ints(1)), chunk("IMAP", bytes(range(255, -1, -1))), chunk("what", b"odd", TRIPOD)
    assert reds(vox(*others, DOT, REDS)) == {(0, 0, 0): 7}


def test_padding_after_the_end_is_ignored_but_a_chunk_there_is_not():
    assert reds(vox(DOT, REDS) + b"\r\n\0") == reds(vox(DOT) + REDS) == {(0, 0, 0): 7}


def test_models_without_a_graph_are_frames(tmp_path):
    assert reds(vox(DOT, TRIPOD, REDS)) == {(0, 0, 0): 7}
    assert warnings_of(tmp_path, vox(DOT, TRIPOD)) == ["only the first of 2 animation frames is read"]


def test_an_unknown_version_is_read_with_a_warning(tmp_path):
    assert warnings_of(tmp_path, vox(DOT, version=300)) == ["version 300 is unknown, and is read like 200"]


def test_an_empty_model_has_no_size(tmp_path):
    box = load_vox_to_cubebox(vox(model((5, 5, 5))))
    assert (box.size, box.depth, box.count) == ((0, 0, 0), 0, 0)
    assert warnings_of(tmp_path, vox(model((5, 5, 5)))) == ["the file shows no voxels"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "the file is empty"),
        (b"\x89PNG\r\n\x1a\n", r"not a MagicaVoxel file: it starts with '\\x89PNG'"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (ints(2, 3, 4) + bytes(24 + 768), "Slab6"),
        (vox(chunk("SIZE", ints(1, 1, 1)), chunk("TDCZ", b"x")), "TDCZ chunk at byte 44: .* Teardown"),
        (b"VOX " + ints(150) + DOT, "the first chunk must be MAIN"),
        (vox(REDS), "holds no model"),
        (vox(DOT[24:]), "no SIZE chunk"),
        (vox(DOT, DOT[:24]), "no XYZI chunk"),
        (vox(DOT[:24], DOT), "no XYZI chunk"),
        (vox(chunk("SIZE", ints(1, 1))), "SIZE chunk at byte 20: it ends before its last field"),
        (vox(model((1, -1, 1))), "negative"),
        (vox(b"NOTE" + ints(-12, 0), DOT), "its length is negative"),
        (vox(DOT[:24], chunk("XYZI", ints(2**31 - 1, 0))), "claims 2,147,483,647 voxels, but has 4 bytes"),
        (vox(DOT[:24], chunk("XYZI", ints(-1, 0))), "claims -1 voxels"),
        (vox(model((2, 2, 2), (0, 2, 0, 1))), "y = 2 lies outside"),
        (vox(DOT, chunk("RGBA", bytes(400))), "100 colours"),
        (vox(DOT, chunk("LAYR", ints(0, 1, 99, 0))), "claims 99 bytes of text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(AssetError, match=cause):
        load_vox_to_cubebox(data)


def test_a_file_that_is_cut_off_anywhere_is_refused():
    data = vox(TRIPOD, scene((0, {"t": "1 2 3"})), REDS)
    for length in range(1, len(data)):
        with pytest.raises(AssetError, match="cut off"):
            load_vox_to_cubebox(data[:length])


def test_a_size_past_the_limit_is_refused():
    with pytest.raises(LimitError, match="2,000,000,000 cells across"):
        load_vox_to_cubebox(vox(model((2_000_000_000, 1, 1), (0, 0, 0, 1))))


def test_any_buffer_is_read_and_a_path_is_explained():
    data = vox(DOT, REDS)
    assert reds(bytearray(data)) == reds(memoryview(data)) == {(0, 0, 0): 7}
    with pytest.raises(InvalidValueError, match="load_voxels takes a path"):
        load_vox_to_cubebox("model.vox")


@pytest.mark.parametrize(
    ("align", "corner"), [((0, 0, 0), (0, 0, 0)), ((0.5, 0, 0.5), (3, 0, 2)), ((1, 1, 1), (6, 3, 5))]
)
def test_the_deprecated_loader_aligns_the_model_in_its_cube(align, corner):
    data = vox(model((2, 3, 5), (0, 2, 0, 1), (1, 0, 4, 1)))
    with pytest.warns(DeprecationWarning, match="load_vox_to_cubebox") as caught:
        cube = load_vox_to_cube(data, align)
    assert caught[0].filename == __file__
    assert cube.cells(3)[0].tolist() == np.add([(0, 0, 0), (1, 4, 2)], corner).tolist()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("align", [(2, 0, 0), (0, 0), "middle", (np.nan, 0, 0)])
def test_the_deprecated_loader_checks_its_alignment(align):
    with pytest.raises(InvalidValueError, match="align must be"):
        load_vox_to_cube(vox(DOT), align)

"""What the formats have in common: files, warnings, and the way from one to another."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from cubelet_core.errors import AssetError, LimitError, MissingAssetError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.formats import SUFFIXES, load_voxels, save_voxels
from tests.voxel.octree_files import COLORS

OCTREES = (".bcf", ".csm")
RED = CubeBox.from_voxels([(0, 0, 0)], "#f00")


def test_every_byte_has_an_opaque_colour_of_its_own():
    assert len(set(COLORS.tolist())) == 256
    assert COLORS[0] == 0
    assert (COLORS[1:] >> 24 == 255).all()
    expected = [0xFF000000, 0xFF0000FF, 0xFF002400, 0xFF550000, 0xFFFFFFFF]
    assert COLORS[[128, 128 + 96, 128 + 4, 128 + 1, 255]].tolist() == expected


def test_every_byte_survives_the_way_through_all_formats(tmp_path):
    rows = np.arange(256).reshape(32, 8).tolist()
    paths = [first + second for first in "abcd" for second in "abcdefgh"]
    text = "".join(f">{path} [{' '.join(map(str, row))}]\n" for path, row in zip(paths, rows, strict=True))
    (tmp_path / "a.csm").write_text(text)
    for source, target in (("a.csm", "b.bcf"), ("b.bcf", "c.vox"), ("c.vox", "d.csm")):
        assert save_voxels(tmp_path / target, load_voxels(tmp_path / source)[0]) == ()
    assert (tmp_path / "d.csm").read_text() == text


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(values=arrays(np.uint8, st.tuples(*[st.integers(1, 9)] * 3)), block=st.sampled_from([1, 2, 8]))
def test_a_model_is_read_back_equal_whatever_its_blocks(tmp_path_factory, suffix, values, block):
    values[-1, -1, -1] |= 1
    box = CubeBox.from_dense(COLORS[np.kron(values, np.ones((block,) * 3, int))])
    file = tmp_path_factory.getbasetemp() / f"blocks{suffix}"
    assert save_voxels(file, box) == ()
    assert load_voxels(file) == (box, ())


@pytest.mark.parametrize("suffix", OCTREES)
def test_a_vast_solid_stays_small(tmp_path, suffix):
    box = CubeBox(Cube.solid("#fff"), (1 << 20,) * 3)
    assert save_voxels(tmp_path / f"a{suffix}", box) == ()
    assert load_voxels(tmp_path / f"a{suffix}") == (box, ())
    assert (tmp_path / f"a{suffix}").stat().st_size < 4000


@pytest.mark.parametrize("suffix", [".vox", *OCTREES])
def test_a_vast_pattern_is_not_written(tmp_path, suffix):
    cube = Cube.solid("#fff")
    for _ in range(20):
        cube = Cube.branch([cube, Cube()] * 4)
    with pytest.raises(LimitError, match=f"a{suffix}: .* past the limit"):
        save_voxels(tmp_path / f"a{suffix}", CubeBox(cube, (1 << 20,) * 3))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", OCTREES)
def test_lost_colours_and_size_are_told(tmp_path, suffix):
    file = tmp_path / f"a{suffix}"
    box = CubeBox.from_voxels([(0, 0, 0), (1, 2, 0)], [(100, 100, 100), (255, 0, 0)], size=(4, 4, 4))
    assert save_voxels(file, box) == (
        f"{file}: BCF and CSM have 128 fixed colours: 1 of 2 changed, by at most 15 of 255",
        f"{file}: BCF and CSM keep no empty space past the last voxel: the size 4 x 4 x 4 becomes 2 x 3 x 1",
    )
    assert load_voxels(file)[0] == CubeBox.from_voxels([(0, 0, 0), (1, 2, 0)], [(85, 109, 85), (255, 0, 0)])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_empty_model_both_ways(tmp_path, suffix):
    file = tmp_path / f"a{suffix}"
    assert save_voxels(file, CubeBox.empty()) == ()
    assert load_voxels(file) == (CubeBox.empty(), (f"{file}: the file shows no voxels",))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_path_may_be_text_in_capitals_and_errors_name_it(tmp_path, suffix):
    file = tmp_path / "new" / f"A{suffix.upper()}"
    with pytest.raises(MissingAssetError, match=f"{file.name}: no such file"):
        load_voxels(file)
    save_voxels(str(file), RED)
    assert load_voxels(str(file)) == (RED, ())
    file.write_bytes(b"nonsense")
    with pytest.raises(AssetError, match=f"{file.name}: .*(not a|expected)"):
        load_voxels(file)


def test_another_suffix_is_refused(tmp_path):
    for action in (load_voxels, lambda file: save_voxels(file, RED)):
        with pytest.raises(AssetError, match=r"a\.qb: .* \.vox, \.bcf, \.csm"):
            action(tmp_path / "a.qb")


@pytest.mark.parametrize("suffix", OCTREES)
def test_lost_glass_is_told(tmp_path, suffix):
    file = tmp_path / f"a{suffix}"
    warnings = save_voxels(file, CubeBox.from_voxels([(0, 0, 0)], [(255, 0, 0, 100)]))
    assert warnings == (f"{file}: the format keeps no transparency, so every voxel is opaque",)

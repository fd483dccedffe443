import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet_core.errors import LimitError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.formats import load_vox_to_cubebox
from cubelet_core.voxel.formats.vox_write import encode_vox
from tests.voxel.vox_builder import chunk, ints, model, vox


def boxes(reach):
    voxel = st.tuples(st.tuples(*[st.integers(0, reach)] * 3), st.tuples(*[st.integers(0, 255)] * 3))
    return st.lists(voxel, min_size=1, max_size=20).map(
        lambda rows: CubeBox.from_voxels(*zip(*rows, strict=True))
    )


def test_the_bytes_of_one_voxel():
    data, warnings = encode_vox(CubeBox.from_voxels([(1, 2, 0)], [(10, 20, 30)], size=(2, 3, 4)))
    palette = chunk("RGBA", bytes((10, 20, 30, 255)) + b"\xff" * 4 * 255)
    assert (data, warnings) == (vox(model((2, 4, 3), (1, 3, 2, 1)), palette), ())


@given(boxes(255))
def test_a_model_is_read_back_equal(box):
    data, warnings = encode_vox(box)
    assert (load_vox_to_cubebox(data), warnings) == (box, ())


@given(boxes(900))
def test_a_large_model_is_read_back_without_its_margins(box):
    data, warnings = encode_vox(box)
    expected = box.compact() if max(box.size) > 256 else box
    assert load_vox_to_cubebox(data) == expected
    assert bool(warnings) == (expected.size != box.size)


def test_no_model_of_a_scene_is_past_256_a_side():
    box = CubeBox.empty((600, 3, 257)).fill_box((0, 0, 0), (600, 3, 257), "#4a4")
    data, warnings = encode_vox(box)
    sizes = np.frombuffer(b"".join(part[:12] for part in data.split(b"SIZE" + ints(12, 0))[1:]), "<i4")
    expected = [[x, y, 3] for x in (88, 256, 256) for y in (1, 256)]
    assert sorted(sizes.reshape(-1, 3).tolist()) == sorted(expected)
    assert (load_vox_to_cubebox(data), warnings) == (box, ())


def test_a_small_model_in_a_deep_cube_is_one_model():
    box = CubeBox(Cube.from_cells([(1, 2, 3)], [0xFF0000FF], 12), (4, 4, 4), 12)
    assert load_vox_to_cubebox(encode_vox(box)[0]) == CubeBox.from_voxels([(1, 2, 3)], "#f00", (4, 4, 4))


def test_an_empty_model_is_written():
    assert encode_vox(CubeBox.empty())[1] == ()
    data, (warning,) = encode_vox(CubeBox.empty((300, 2, 2)))
    assert load_vox_to_cubebox(data).count == 0
    assert "the size 300 x 2 x 2 becomes 0 x 0 x 0" in warning


def test_255_colours_are_kept_and_of_256_only_the_closest_two_merge():
    colors = [(r, g, b) for r in range(0, 255, 60) for g in range(0, 255, 15) for b in (0, 100, 200)]
    cells = [(x, 0, 0) for x in range(256)]
    assert encode_vox(CubeBox.from_voxels(cells[:255], colors))[1] == ()
    (warning,) = encode_vox(CubeBox.from_voxels(cells, [*colors, (0, 0, 2)]))[1]
    assert warning == "a .vox palette has 255 colours: 2 of 256 changed, by at most 1 of 255"


def test_many_colours_are_quantised_better_than_by_median_cut_and_the_error_is_told():
    image = pytest.importorskip("PIL.Image")  # not there under Pyodide
    x, y = np.mgrid[:96, :96]
    picture = np.stack([x * 2.6, y * 2.6, 127 + 127 * np.sin(x / 9) * np.cos(y / 7)], axis=2).astype(np.uint8)
    data, (warning,) = encode_vox(CubeBox.from_dense(picture[:, :, None]))
    cells, colors = load_vox_to_cubebox(data).voxels()
    errors = colors[:, :3].astype(int) - picture[cells[:, 0], cells[:, 1]]
    peer = image.fromarray(picture).quantize(255, image.Quantize.MEDIANCUT).convert("RGB")
    assert len(cells) == 96 * 96
    assert (errors**2).mean() < ((np.asarray(peer, int) - picture) ** 2).mean()
    assert re.search(f"of 9,216 changed, by at most {np.abs(errors).max()} of 255", warning)


def test_every_alpha_of_glass_is_read_back():
    box = CubeBox.from_voxels([(x, 0, 0) for x in range(255)], [(9, 9, 9, alpha) for alpha in range(1, 256)])
    data, warnings = encode_vox(box)
    assert (load_vox_to_cubebox(data), warnings) == (box, ())


def test_a_model_of_too_many_voxels_is_refused():
    with pytest.raises(LimitError, match="1,073,741,824 voxels"):
        encode_vox(CubeBox(Cube.solid("#fff"), (1024, 1024, 1024)))

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pygltflib
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cubelet_core.assets.gltf.write import encode_glb
from cubelet_core.assets.model import Image, Model, Part, Surface, Texture
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.rotations import compose
from tests.assets.gltf_builder import QUARTER_TURN_ABOUT_Z, TRIANGLE, load

UVS = [[0, 0], [1, 0], [0, 1]]
MESH = Mesh(TRIANGLE, [[2, 0, 1]], [[0, 0, 1]] * 3, UVS, UVS[::-1], [[1, 0.5, 0, 1]] * 3)
IMAGE = Image(np.arange(24, dtype=np.uint8).reshape(2, 3, 4))


def reloaded(folder, *parts):
    return load(folder, encode_glb(Model.from_parts(parts)))


def test_a_mesh_and_its_matrices_come_back(tmp_path):
    matrices = np.stack([np.eye(4), compose((1, 2, 3), QUARTER_TURN_ABOUT_Z, (-1, 2, 3))])
    (part,) = reloaded(tmp_path, Part(MESH, model_from_mesh=matrices)).parts
    for name in ("positions", "indices", "normals", "uvs", "second_uvs", "colors"):
        assert_array_equal(getattr(part.mesh, name), getattr(MESH, name))
    assert_allclose(part.model_from_mesh, matrices, atol=1e-12)


@pytest.mark.parametrize("indices", [[[0], [1], [2]], [[0, 1], [1, 2]]])
def test_points_and_lines_come_back(tmp_path, indices):
    assert reloaded(tmp_path, Part(Mesh(TRIANGLE, indices))).parts[0].mesh.indices.tolist() == indices


@pytest.mark.parametrize(
    "surface",
    [
        Surface(),
        Surface((0.1, 0.2, 0.3, 0.4), 0.5, 0.6, (4, 1, 0), alpha_mode="mask", alpha_cutoff=0.2),
        Surface(alpha_mode="blend", double_sided=True, unlit=True),
    ],
)
def test_a_surface_comes_back(tmp_path, surface):
    assert reloaded(tmp_path, Part(MESH, surface)).parts[0].surface == surface


def test_a_texture_comes_back_with_its_transform_in_the_uvs(tmp_path):
    texture = Texture(IMAGE, "clamp", "mirror", nearest=True)
    surface = Surface(color_texture=replace(texture, uv_transform=(2, 1, 5, 0, 3, 7)))
    (part,) = reloaded(tmp_path, Part(MESH, surface)).parts
    assert replace(part.surface.color_texture, image=IMAGE) == texture
    assert_array_equal(part.surface.color_texture.image.pixels, IMAGE.pixels)
    assert part.mesh.uvs.tolist() == [[5, 7], [7, 7], [6, 10]]


def test_tints_become_materials(tmp_path):
    tinted = Part(
        MESH, Surface((0.5, 1, 1, 1)), np.stack([np.eye(4)] * 2), np.float32([[1, 0, 0], [0, 0.5, 0]])
    )
    assert [part.surface.color for part in reloaded(tmp_path, tinted).parts] == [
        (0.5, 0, 0, 1),
        (0, 0.5, 0, 1),
    ]


def test_another_reader_finds_shared_data_once_and_aligned():
    surfaces = [Surface(roughness=value, color_texture=Texture(IMAGE)) for value in (0, 1)]
    data = encode_glb(Model.from_parts(Part(MESH, surface) for surface in surfaces))
    gltf = pygltflib.GLTF2.load_from_bytes(data)
    assert (len(gltf.materials), len(gltf.images), len(gltf.accessors)) == (2, 1, 6)
    assert (gltf.accessors[0].min, gltf.accessors[0].max) == ([0, 0, 0], [1, 1, 0])
    assert all(size % 4 == 0 for size in (len(data), *(view.byteOffset for view in gltf.bufferViews)))


def test_an_empty_model_is_written_and_a_non_finite_one_is_not(tmp_path):
    assert reloaded(tmp_path).parts == ()
    with pytest.raises(InvalidValueError, match="non-finite"):
        reloaded(tmp_path, Part(Mesh([[np.nan, 0, 0]], [[0]])))


def test_importing_the_package_loads_no_heavy_library():
    script = "import sys, cubelet_core.assets.gltf.write; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2], text=True)
    assert {"numpy", "pygltflib", "PIL", "DracoPy"} & set(output.split()) == {"numpy"}

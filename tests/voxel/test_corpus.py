"""Real voxel files, against values that other readers computed."""

import hashlib
import json

import numpy as np
import pytest

from cubelet_core.errors import AssetError
from cubelet_core.voxel.formats import load_vox_to_cubebox, load_voxels, save_voxels
from cubelet_core.voxel.formats.bcf import decode_bcf, encode_bcf
from cubelet_core.voxel.formats.csm import decode_csm, encode_csm
from tests.conftest import CORPUS

TABLE = CORPUS / "voxel" / "expected.json"
EXPECTED = json.loads(TABLE.read_text()) if TABLE.exists() else {"vox": {}, "octree": {}}
READABLE = [name for name, facts in EXPECTED["vox"].items() if facts["valid"]]
CAUSES = {
    "dot_vox/not_a.vox": "not a MagicaVoxel file: it starts with 'DOOD'",
    "vengi/slab6_vox_test.vox": "Slab6",
    "vengi/teardown.vox": "Teardown",
}


@pytest.fixture
def folder(corpus):
    return corpus / "voxel"


def test_every_file_is_in_the_table(folder):
    files = {file.relative_to(folder).as_posix() for file in folder.glob("*/*.[vbc][ocs][xfm]")}
    assert files == {*READABLE, *CAUSES, *EXPECTED["octree"]}


@pytest.mark.parametrize("name", READABLE)
def test_a_vox_file_has_the_expected_cells_and_colours(folder, name):
    facts, scene = EXPECTED["vox"][name], EXPECTED["vox"][name]["scene"]
    box = load_vox_to_cubebox((folder / name).read_bytes())
    cells, colors = box.voxels()
    z_up = cells[:, [0, 2, 1]] * (1, -1, 1)
    offsets = z_up - z_up.min(axis=0)
    assert len(cells) == scene["occupied_cells"]
    assert (offsets.max(axis=0) + 1).tolist() == scene["bbox_size"]
    assert offsets.sum(axis=0).tolist() == scene["position_sum"]
    ordered = offsets[np.argsort(offsets @ (1 << 40, 1 << 20, 1))]
    assert hashlib.sha256(ordered.astype("<i4").tobytes()).hexdigest() == scene["cells_sha256"]
    if scene["voxels_before_overlap"] == scene["occupied_cells"]:
        assert colors[:, :3].sum(axis=0).tolist() == scene["rgb_sum"]
    x, y, z = facts["models"][0]["size"] if facts["visible_instances"] == 1 else scene["bbox_size"]
    assert box.size == (x, z, y)
    assert 2**box.depth >= max(box.size) > 2**box.depth / 2


@pytest.mark.parametrize("name", CAUSES)
def test_another_format_is_refused_by_its_name(folder, name):
    with pytest.raises(AssetError, match=CAUSES[name]) as refusal:
        load_voxels(folder / name)
    assert str(refusal.value).startswith(str(folder / name))


@pytest.mark.parametrize("name", EXPECTED["octree"])
def test_an_octree_file_has_the_expected_cells_and_colours(folder, name):
    facts = EXPECTED["octree"][name]
    box, warnings = load_voxels(folder / name)
    cells, colors = box.voxels()
    assert (box.depth, len(cells), warnings) == (facts["depth"], facts["occupied_cells"], ())
    assert cells.min(axis=0).tolist() == facts["bbox_min"]
    assert (cells.max(axis=0) + 1).tolist() == list(box.size) == facts["bbox_max_exclusive"]
    codes = 128 + (colors[:, :3] >> (6, 5, 6)) @ (32, 4, 1)
    assert np.unique(codes).tolist() == facts["materials"]


@pytest.mark.parametrize("name", ["robo", "untitled"])
def test_csm_and_bcf_are_written_as_their_makers_write_them(folder, name):
    text, binary = folder / "crossworld" / f"{name}.csm", folder / "generated-bcf" / f"{name}.bcf"
    assert encode_bcf(decode_csm(text.read_bytes())) == binary.read_bytes()
    assert encode_csm(decode_bcf(binary.read_bytes())).split() == text.read_bytes().split()


@pytest.mark.parametrize("name", ["chr_army2", "obj_hydrant", "veh_truck1"])
def test_colours_get_the_same_bytes_as_in_another_converter(folder, tmp_path, name):
    box, _ = load_voxels(folder / "crossworld" / f"{name}.vox")
    save_voxels(tmp_path / "out.bcf", box.mirrored("z"))  # that converter makes a mirror image
    assert load_voxels(tmp_path / "out.bcf") == load_voxels(folder / "generated-bcf" / f"{name}.bcf")


@pytest.mark.parametrize("name", ["dot_vox/axes.vox", "bevy_vox_scene/test.vox", "ephtracy/chr_cat.vox"])
def test_a_vox_file_is_written_back_whole(folder, tmp_path, name):
    box, _ = load_voxels(folder / name)
    assert save_voxels(tmp_path / "out.vox", box) == ()
    assert load_voxels(tmp_path / "out.vox") == (box, ())


@pytest.mark.parametrize(
    ("name", "transparencies"), [("bevy_vox_scene/test.vox", (0.98,)), ("vengi/crabby.vox", ())]
)
def test_glass_materials_give_alpha(folder, name, transparencies):
    alphas = set(load_voxels(folder / name)[0].voxels()[1][:, 3].tolist())
    assert alphas == {255, *(round(255 * (1 - share)) for share in transparencies)}

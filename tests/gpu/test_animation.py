import pytest

from tests.animation import rigs, test_drawing
from tests.assets.test_gltf_tangents import assert_tangents_follow_the_skin


@pytest.mark.parametrize("case", test_drawing.CASES)
def test_colour_depth_ids_and_shadows_follow_the_pose(device, tmp_path, case):
    test_drawing.assert_looks_as_the_still_mesh(tmp_path, "gpu", *case)


def test_culling_follows_the_pose(device, tmp_path):
    test_drawing.assert_a_clip_brings_a_model_into_view(rigs.write(rigs.crane(), tmp_path), "gpu")


def test_a_view_can_hide_an_entity(rig):
    test_drawing.assert_a_view_can_hide_an_entity(rig)


def test_tangents_follow_the_skin(device, tmp_path):
    assert_tangents_follow_the_skin(tmp_path, "gpu")

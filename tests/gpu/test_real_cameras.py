"""The GPU renderer under calibrated cameras."""

from cubelet import Environment, Sky
from tests.systems import test_real_cameras as real


def test_opencv_reprojects_points_and_outlines(device):
    real.assert_opencv_reprojects("gpu")


def test_a_crop_is_part_of_the_whole(device):
    real.assert_a_crop_is_part_of_the_whole("gpu", "cottage")


def test_a_z_up_world_is_a_turned_y_up_one(device):
    real.assert_a_z_up_world_is_a_turned_y_up_one("gpu", look_at=(0, 0, 0), sky=Sky())
    real.assert_a_z_up_world_is_a_turned_y_up_one("gpu", mode="fit", environment=Environment(background=True))


def test_narrow_pixels_keep_a_normal_map_s_axes(device):
    real.assert_narrow_pixels_keep_a_normal_map_s_axes("gpu")

"""Shading normals, part ids and optical flow as a batch's files, against arithmetic."""

import numpy as np
import pytest

from cubelet import Shot, render_file
from tests.batch.material import cube, eye, pixels_of, scene

SIZE = (60, 40)
VELOCITY = np.array([1.5, 0.5, 0])


@pytest.fixture
def drifting(tmp_path):
    body = {"type": "dynamic", "linearDamping": 0, "gravityScale": 0, "velocity": VELOCITY.tolist()}
    return scene(tmp_path / "a.json", Eye=eye((0, 1, -4), lookAt=[0, 0, 0]), Box=cube(RigidBody=body))


def seen_at(points, pose, intrinsics):
    pixels = (points - pose[:3, 3]) @ pose[:3, :3] @ intrinsics.T
    return pixels[:, :2] / pixels[:, 2:]


@pytest.mark.parametrize(("views", "turntable"), [(1, False), (3, False), (2, True)])
def test_flow_leads_back_to_the_same_view_a_frame_earlier(drifting, tmp_path, views, turntable):
    shot = Shot(
        size=SIZE, time=0.2, duration=0.5, fps=20, views=views, turntable=turntable, arrays=("depth", "flow")
    )
    pictures = render_file(drifting, tmp_path / "a.png", shot).pictures
    for index, picture in enumerate(pictures):
        depth, flow = (np.load(tmp_path / picture.files[name]) for name in shot.arrays)
        rows, columns = np.nonzero(np.isfinite(depth))
        lens, pose = np.array(picture.intrinsics), np.array(picture.world_from_camera)
        rays = np.stack([columns, rows, np.ones_like(rows)], axis=1) @ np.linalg.inv(lens).T
        points = (rays * depth[rows, columns, None]) @ pose[:3, :3].T + pose[:3, 3]
        earlier = np.array(pictures[index - views].world_from_camera)  # a turntable's last frame, at first
        expected = np.stack([columns, rows], axis=1) - seen_at(points - VELOCITY / 20, earlier, lens)
        assert np.abs(expected).max() > 0.2
        np.testing.assert_allclose(flow[rows, columns], expected, atol=0.02)


@pytest.mark.parametrize("views", [1, 2])
def test_a_video_made_in_pieces_equals_the_whole(drifting, tmp_path, views):
    def made(folder, time, duration, arrays=("flow",)):
        shot = Shot(size=SIZE, time=time, duration=duration, fps=25, views=views, arrays=arrays)
        pictures = render_file(drifting, tmp_path / folder / "a.png", shot).pictures
        return [[(tmp_path / folder / name).read_bytes() for name in one.files.values()] for one in pictures]

    whole = made("whole", 0, 0.2)
    assert whole == made("start", 0, 0.08) + made("middle", 0.08, 0) + made("end", 0.12, 0.08)
    assert [files[:1] for files in whole] == made("plain", 0, 0.2, ())
    assert np.nanmax(np.abs(np.load(min(tmp_path.glob("whole/*.npy"))))) == 0


def test_the_command_writes_both_kinds_of_normals_and_part_ids(cubelet, tmp_path):
    ball = {"Transform": {}, "MeshRenderer": {"meshId": "sphere"}}
    file = scene(tmp_path / "a.json", Eye=eye((0, 0, -1.5), fov=50), Ball=ball)
    for name, arrays in (("a", "normals,shading_normals,part_ids"), ("b", "normals")):
        assert cubelet("render", file, "-o", tmp_path / f"{name}.png", "--arrays", arrays)[0] == 0
    faces, smooth, parts = (
        np.load(tmp_path / f"a.{name}.npy") for name in ("normals", "shading_normals", "part_ids")
    )
    np.testing.assert_array_equal(faces, np.load(tmp_path / "b.normals.npy"))
    np.testing.assert_array_equal(pixels_of(tmp_path / "a.png"), pixels_of(tmp_path / "b.png"))
    assert parts[120, 160] == 0
    np.testing.assert_array_equal(parts == -1, np.isnan(smooth[..., 0]))
    # Along the middle row, a smooth ball's normal turns at every pixel, and a face's does not.
    assert (np.diff(smooth[120, 110:210, 0]) < -0.003).all()
    assert (np.abs(np.diff(faces[120, 110:210, 0])) < 0.001).sum() > 50

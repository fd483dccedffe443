"""MP4 files, read back by OpenCV's own decoder."""

import sys
from pathlib import Path

import numpy as np
import pytest

from cubelet import AssetError, InvalidValueError, LimitError, Shot, render_file, save_film
from tests.batch.material import files_in, manifest, model, pixels_of

cv2 = pytest.importorskip("cv2")
imageio_ffmpeg = pytest.importorskip("imageio_ffmpeg")

COLORS = [(200, 30, 30), (30, 200, 30), (30, 30, 200), (0, 0, 0), (255, 255, 255)]
FLAT = np.broadcast_to(np.array(COLORS, np.uint8)[:, None, None], (5, 17, 31, 3))


def decoded(path):
    """RGB frames, and their rate."""
    video, frames = cv2.VideoCapture(str(Path(path).absolute())), []
    while (read := video.read())[0]:
        frames.append(read[1][..., ::-1])
    return np.array(frames, int), video.get(cv2.CAP_PROP_FPS)


def test_colours_order_and_rate_survive_and_odd_sides_grow(tmp_path):
    save_film(tmp_path / "new" / "-a:b%d.MP4", FLAT, fps=12.5)
    assert files_in(tmp_path) == ["new/-a:b%d.MP4"]
    frames, fps = decoded((tmp_path / "new" / "-a:b%d.MP4").rename(tmp_path / "a.mp4"))
    assert (frames.shape, fps) == ((5, 18, 32, 3), 12.5)
    assert np.abs(frames - FLAT[:, :1, :1]).max() <= 4


def test_a_batch_makes_a_video_for_each_view_that_shows_the_pictures(cubelet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = ("--turntable", "--fps", "1", "--views", "2", "--size", "96x64", "--antialias")
    assert cubelet("render", model("a.vox"), "-o", "out/", "--format", "mp4", *options)[0] == 0
    assert sorted(manifest()[0]["outputs"]) == ["a_view0.mp4", "a_view1.mp4"]
    render_file("a.vox", "a.png", Shot(turntable=True, fps=1, views=2, size=(96, 64), antialias=True))
    for view in range(2):
        frames, _ = decoded(f"out/a_view{view}.mp4")
        pictures = np.array([pixels_of(f"a_view{view}_000{number}.png")[..., :3] for number in range(4)])
        errors = np.abs(frames[:, None] - pictures).mean(axis=(2, 3, 4))
        assert (errors.argmin(axis=1).tolist(), errors.diagonal().max() < 4) == ([0, 1, 2, 3], True)


@pytest.mark.parametrize(
    ("frames", "fps", "said"),
    [
        ([], 30, "at least one frame"),
        ([FLAT[0], FLAT[0, 1:]], 30, "frame 1 differs"),
        (FLAT, 0, "plays from"),
    ],
)
def test_bad_frames_leave_the_old_file(tmp_path, frames, fps, said):
    (tmp_path / "a.mp4").write_bytes(b"old")
    with pytest.raises(InvalidValueError, match=said):
        save_film(tmp_path / "a.mp4", frames, fps)
    assert (files_in(tmp_path), (tmp_path / "a.mp4").read_bytes()) == (["a.mp4"], b"old")


@pytest.mark.parametrize("side", [2, 512], ids=["at the end", "while writing"])
def test_a_failing_encoder_is_reported(tmp_path, monkeypatch, side):
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", sys.executable)  # which does not know FFmpeg's options
    with pytest.raises(AssetError, match=r"a\.mp4: FFmpeg failed: ."):
        save_film(tmp_path / "a.mp4", np.zeros((2, side, side, 3), np.uint8))
    assert files_in(tmp_path) == []


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    with pytest.raises(AssetError, match=r"cubelet\[mp4\]"):
        save_film(tmp_path / "a.mp4", FLAT)


def test_a_shot_that_cannot_be_an_mp4_is_refused():
    with pytest.raises(InvalidValueError, match="give a duration"):
        Shot(format="mp4")
    with pytest.raises(InvalidValueError, match="MP4 cannot be transparent"):
        Shot(format="mp4", duration=1, background="transparent")
    with pytest.raises(LimitError, match="65 views"):
        Shot(format="mp4", duration=1, views=65)
    assert Shot(format="mp4", duration=1000, size=(1920, 1080)).frames == 30_000

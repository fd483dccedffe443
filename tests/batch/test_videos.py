import math

import numpy as np
import pytest

from cubelet import App, Camera, Frame, InvalidValueError, LimitError, Shot, render_file, save_film, turntable
from cubelet_core.assets.animated_images import save_animated_image
from tests.batch.material import cube, eye, files_in, frames_of, model, pixels_of, scene

SMALL = (48, 36)


def positions(record):
    return np.array([picture.world_from_camera for picture in record.pictures])[:, :3, 3]


@pytest.mark.parametrize("size", [(64, 32), (32, 64)])
@pytest.mark.parametrize("camera", [None, "perspective", "orthographic"])
def test_views_show_all_of_a_long_thing_from_one_distance(tmp_path, camera, size):
    cameras = {"Eye": eye((0, 0, 0), mode="fit", projectionType=camera)} if camera else {}
    file = scene(tmp_path / "beam.json", Beam=cube((5, 2, 1), (9, 1, 1)), **cameras)
    record = render_file(file, tmp_path / "beam.png", Shot(size=size, views=12, camera="fit"))
    x, y, z = (positions(record) - (5, 2, 1)).T
    assert np.hypot(x, z) == pytest.approx(math.hypot(x[0], z[0]))
    assert y == pytest.approx(y[0])
    assert np.diff(np.unwrap(np.arctan2(x, z))) == pytest.approx(math.radians(30))
    boxes = np.array([box for picture in record.pictures for box in picture.boxes.values()])
    assert len(boxes) == 12
    assert (boxes[:, :2] > 0).all()
    assert (boxes[:, 2:] < size).all()
    assert np.abs(boxes / (*size, *size) - 0.5).max() > 0.42  # and it comes near an edge


@pytest.mark.parametrize(("aim", "center"), [({"lookAt": [0, 0, 0]}, 0), ({}, -0.5)])
def test_views_of_a_scene_go_round_what_its_camera_faces(tmp_path, aim, center):
    file = scene(tmp_path / "a.json", Eye=eye((0, 0, -4), **aim), Box=cube())
    record = render_file(file, tmp_path / "a.png", Shot(size=SMALL, views=4))
    radius = 4 + center
    expected = [(0, 0, -4), (-radius, 0, center), (0, 0, center + radius), (radius, 0, center)]
    assert positions(record) == pytest.approx(np.array(expected), abs=1e-4)


def test_a_sequence_follows_the_simulation_and_a_turntable_does_not(tmp_path):
    falling = cube((0, 0, 0), RigidBody={"type": "dynamic", "linearDamping": 0})
    file = scene(tmp_path / "a.json", Eye=eye((0, 0, -6), lookAt=[0, 0, 0]), Box=falling)
    shot = Shot(size=(8, 400), time=0.1, duration=0.5, fps=10, arrays=("ids",), physics="rapier")
    record = render_file(file, tmp_path / "out" / "fall.png", shot)
    assert files_in(tmp_path / "out") == [
        f"fall_000{n}.{end}" for n in range(5) for end in ("ids.npy", "png")
    ]
    for picture, time in zip(record.pictures, (0.1, 0.2, 0.3, 0.4, 0.5), strict=True):
        bottom = np.nonzero(np.load(tmp_path / "out" / picture.files["ids"]) >= 0)[0].max() + 1
        metres = (bottom - 200) / 200 * math.tan(math.radians(30)) * 5.5 - 0.5
        assert (picture.time, metres) == pytest.approx((time, 9.81 / 2 * time**2), abs=0.05)
    turned = render_file(file, tmp_path / "turn.gif", Shot(size=SMALL, turntable=True, fps=2))
    assert [picture.time for picture in turned.pictures] == [0] * 8


@pytest.mark.parametrize("background", ["white", "transparent"])
@pytest.mark.parametrize("format", ["gif", "webp"])
def test_an_animation_has_the_frames_of_the_numbered_pictures(tmp_path, format, background):
    shot = Shot(size=(96, 72), turntable=True, duration=0.2, background=background)
    for name in ("a.png", f"a.{format}"):
        render_file(model(tmp_path / "boat.vox"), tmp_path / name, shot)
    frames, durations = frames_of(tmp_path / f"a.{format}")
    assert (len(frames), sum(durations)) == (6, 200)
    for number, pixels in enumerate(frames):
        exact = pixels_of(tmp_path / f"a_000{number}.png")
        assert (pixels[..., 3] == exact[..., 3]).all()
        assert np.abs(pixels.astype(int) - exact)[exact[..., 3] > 0].mean() < (2 if format == "gif" else 8)


def test_a_gif_keeps_what_differs_only_in_being_there(tmp_path):
    black, clear = np.full((4, 4, 4), (0, 0, 0, 255), np.uint8), np.zeros((4, 4, 4), np.uint8)
    half = np.concatenate([black[:2], clear[2:]])
    save_animated_image(tmp_path / "a.gif", [black, half, black], 10)
    assert [(pixels[..., 3] > 0).sum() for pixels in frames_of(tmp_path / "a.gif")[0]] == [16, 8, 16]


@pytest.mark.parametrize("alphas", [(255, 255), (255, 0), (0, 255), (0, 0)])
@pytest.mark.parametrize(("format", "count"), [("gif", 7), ("gif", 30), ("webp", 400)])
def test_a_still_may_outlast_the_longest_frame_of_its_format(tmp_path, format, count, alphas):
    still = np.full((4, 4, 4), (40, 90, 200, alphas[1]), np.uint8)
    still[0, :, 3] = alphas[0]
    white = np.full_like(still, 255)
    save_film(tmp_path / f"a.{format}", [white, *[still] * count, white], fps=0.01)
    frames, durations = frames_of(tmp_path / f"a.{format}")
    assert (durations[0], sum(durations[1:-1]), durations[-1]) == (100_000, count * 100_000, 100_000)
    for pixels in frames[1:-1]:
        assert (pixels[..., 3] == still[..., 3]).all()
        if format == "gif":
            assert (np.abs(pixels.astype(int) - still)[still[..., 3] > 0] <= 1).all()


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("form", ["stacked", "list", "reused"])
def test_a_film_takes_arrays(tmp_path, form, channels):
    colors = np.array([(255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255)], np.uint8)
    expected = np.broadcast_to(colors[:, None, None], (3, 2, 5, 4))
    stacked = expected[..., :channels]

    def reused():
        canvas = np.empty_like(stacked[0])
        for pixels in stacked:
            canvas[:] = pixels
            yield canvas

    save_film(tmp_path / "a.gif", {"stacked": stacked, "list": list(stacked), "reused": reused()}[form], 10)
    frames, durations = frames_of(tmp_path / "a.gif")
    assert (np.array(frames).tolist(), durations) == (expected.tolist(), [100] * 3)


@pytest.mark.parametrize(
    ("name", "frames", "cause"),
    [
        ("a.gif", np.zeros((4, 4, 3), np.uint8), r"frame 0 has the shape \(4, 3\)"),
        ("a.gif", np.zeros((1, 0, 4, 3), np.uint8), "has the shape"),
        ("a.gif", Frame(np.zeros((1, 1, 4), np.uint8), None, None), "a list of frames"),
        ("a.gif", np.zeros((2, 4, 4, 3)), "is float64"),
        ("a.gif", np.zeros((1, 1, 65_536, 3), np.uint8), "65,535 pixels a side"),
        ("a.webp", np.zeros((1, 16_384, 1, 3), np.uint8), "16,383 pixels a side"),
        ("a.webp", np.zeros((21_475, 1, 1, 3), np.uint8), "2,147,483 seconds at most"),
    ],
)
def test_arrays_that_make_no_film_are_refused(tmp_path, name, frames, cause):
    with pytest.raises(InvalidValueError, match=cause):
        save_film(tmp_path / name, frames, fps=0.01)
    assert files_in(tmp_path) == []


def test_a_turntable_of_an_app_leaves_it_as_it_was(tmp_path):
    with App.load(model(tmp_path / "boat.vox"), size=SMALL) as app:
        before = app.render()
        save_film(tmp_path / "a.gif", turntable(app, 5), fps=10)
        assert len(list(app.world.query(Camera))) == 1
        assert (app.render().color == before.color).all()
        with pytest.raises(InvalidValueError, match="frame 1 differs in size"):
            save_film(tmp_path / "b.gif", [before, app.render((8, 8))])
    assert frames_of(tmp_path / "a.gif")[1] == [100] * 5


@pytest.mark.parametrize(
    ("text", "color"),
    [("White", (255, 255, 255, 255)), ("336699", (51, 102, 153, 255)), ("#f008", (255, 0, 0, 136))],
)
@pytest.mark.parametrize("cameras", [{}, {"Eye": eye((0, 0, -4), sky={})}])
def test_a_background_replaces_whatever_was_there(tmp_path, cameras, text, color):
    file = scene(tmp_path / "a.json", Box=cube(), **cameras)
    render_file(file, tmp_path / "a.png", Shot(size=SMALL, background=text))
    assert tuple(pixels_of(tmp_path / "a.png")[0, 0]) == color


@pytest.mark.parametrize(("smoothing", "levels"), [([], 2), (["--antialias"], 5)])
def test_antialiasing_gives_edges_quarters_of_cover(cubelet, smoothing, levels):
    assert cubelet("render", model("a.vox"), "-o", "a.png", "--background", "transparent", *smoothing)[0] == 0
    assert np.unique(pixels_of("a.png")[..., 3]).tolist() == np.linspace(0, 255, levels).round().tolist()
    assert files_in(".") == ["a.png", "a.vox"]


@pytest.mark.parametrize(
    "fields",
    [
        {"duration": 100, "fps": 1e308},
        {"views": 10**400},
        {"size": (8192, 8192), "turntable": True, "format": "gif"},
    ],
)
def test_too_long_a_film_is_refused_before_it_starts(fields):
    with pytest.raises(LimitError):
        Shot(**fields)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-o a.gif --turntable --fps 60", "to 50 frames a second"),
        ("-o a.png --duration 1 --fps 0", "fps must be"),
        ("-o a.png --time 1e308", "time must be"),
        ("-o a.png --views 0", "views must be"),
        ("-o a.jpg --background transparent", "JPEG cannot be transparent"),
        ("-o a.png --background sky", "expected a colour"),
        ("-o a.png --arrays depths", "arrays can be"),
        ("-o a.png --format gif", "contradicts"),
        ("-o a.png --views 2 --ids i.npy", "use --arrays"),
        ("-o - --turntable", "one picture"),
        ("origins -o a.png", "names a folder"),
        ("-o out/ --jobs 0", "1 or more"),
        ("-o out/ --timeout 0", "more than 0"),
        ("-o a.png --timeout 5", "goes with a batch"),
    ],
)
def test_options_that_cannot_be_met_are_bad_usage(cubelet, words, cause):
    status, out, err = cubelet("render", "cottage", *words.split())
    assert (status, out, files_in(".")) == (2, "", [])
    assert cause in err

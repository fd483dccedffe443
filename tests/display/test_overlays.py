import time

import numpy as np
import pytest
from PIL import Image

from cubelet import (
    App,
    Camera,
    Collider,
    ColliderSize,
    Frame,
    InvalidValueError,
    MeshRenderer,
    Transform,
)
from cubelet.cli import main
from cubelet_core.physics.shapes import Box, Capsule, Cylinder, Sphere
from cubelet_core.raster.view import View
from systems.render.overlays import strokes
from systems.render.overlays.lines import draw_lines
from systems.render.overlays.outlines import outline

YELLOW, BLUE, MAGENTA = (255, 220, 0), (0, 200, 255), (255, 60, 255)


@pytest.fixture
def app():
    """A unit cube at (1, 0, 0), seen along -Z at ten pixels a metre. The world's origin is at pixel 30.5."""
    with App(size=(61, 61), physics="rapier", threads=1) as app:
        camera = Camera(projection_type="orthographic", orthographic_size=3.05, look_at=(0, 0, 0))
        app.world.spawn(camera, Transform((0, 0, 10)))
        app.world.spawn(Transform((1, 0, 0)), MeshRenderer(mesh_id="cube"), name="Cube")
        yield app


def extent(frame, color):
    rows, columns = (frame.color[..., :3] == color).all(axis=2).nonzero()
    return columns.min(), columns.max(), rows.min(), rows.max()


def test_bounds_change_colours_alone_and_go_away_again(app):
    plain = app.render()
    app.overlays = ["bounds"]
    frame = app.render()
    assert extent(frame, YELLOW) == (35, 45, 25, 35)
    assert np.array_equal(frame.depth, plain.depth)
    assert np.array_equal(frame.ids, plain.ids)
    app.overlays = ()
    assert np.array_equal(app.render().color, plain.color)


def test_a_pivots_axes_start_at_the_origin(app):
    app.overlays = "pivots"
    frame = app.render()
    assert (extent(frame, (255, 40, 40)), extent(frame, (40, 255, 40))) == (
        (41, 43, 30, 30),
        (40, 40, 27, 29),
    )


def test_a_collider_is_drawn_where_the_engine_has_it(app):
    size = ColliderSize(width=4, height=1, depth=1)
    app.world.spawn(Transform((-1, 0, 0), (0, 0, 90)), Collider(size=size, center=(0, 1, 0)))
    app.overlays = ["colliders"]
    assert extent(app.render(), BLUE) == (5, 15, 10, 50)


def test_live_regions_are_drawn(app, monkeypatch):
    corners = ((np.arange(8)[:, None] >> np.arange(3)) & 1) * -2.0
    monkeypatch.setattr(strokes, "live_regions", lambda world: corners[None])
    app.overlays = ["regions"]
    assert extent(app.render(), MAGENTA) == (10, 30, 30, 50)


def test_times_name_the_systems_and_count_their_steps(app):
    def dawdle(world, dt):
        time.sleep(0.01)

    app.add_system(dawdle)
    app.overlays = ["times"]
    app.step(2)
    app.render()
    times = dict(line.split("\t") for line in app.hud.texts()["top_right"].split("\n")[1:])
    assert 20 <= float(times["dawdle"]) <= float(times["All"])
    app.overlays = []
    assert app.hud.texts() == {}


def test_an_unknown_overlay_is_refused(app):
    with pytest.raises(InvalidValueError, match="not 'bones'"):
        app.overlays = ["bones"]


@pytest.mark.parametrize("shape", [Box((1, 2, 3)), Sphere(2), Capsule(1, 2), Cylinder(1, 2)])
def test_an_outline_lies_on_its_shape(shape):
    points = outline(shape).reshape(-1, 3)
    assert [shape.distance(point) for point in points] == pytest.approx([0] * len(points), abs=1e-9)
    assert np.linalg.norm(points, axis=1).max() == pytest.approx(shape.bounding_radius)


def test_lines_are_clipped_and_faint_behind_things():
    frame = Frame(np.zeros((20, 20, 4), np.uint8), np.full((20, 20), 2, np.float32), np.zeros((20, 20)))
    through_the_eye_plane = [(0, -1.05, -5), (0, -1.05, 4)]
    lost = [[(0, 0, -1), (1, 1, -2)], [(np.nan, 0, 1), (0, 0, 1)], [(1e308, 0, 1), (np.inf, 0, 1)]]
    with np.errstate(all="ignore"):
        draw_lines(
            frame, View(np.zeros(3), np.eye(3), 1), np.array([through_the_eye_plane, *lost]), (200, 0, 0)
        )
    # At a depth z it is on row 10 + 10.5 / z.
    assert frame.color[:, 10, 0].tolist() == [0] * 12 + [50] * 3 + [200] * 5
    assert frame.color[..., 0].sum() == frame.color[:, 10, 0].sum()


def test_render_takes_overlays_and_prints_text(tmp_path, capfd, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("LINES", "50")
    assert main(["render", "origins", "-o", "-", "--overlay", "times"]) == 0
    lines = capfd.readouterr().out.splitlines()
    assert ({len(line) for line in lines}, len(lines), "ms a frame" in lines[0]) == ({40}, 15, True)
    assert set(lines[-1]) <= set(" .:-=+*#%@")
    assert main(["render", "origins", "-o", str(tmp_path / "a.png"), "--overlay", "Bounds,times"]) == 0
    color = np.array(Image.open(tmp_path / "a.png"))[..., :3]
    assert ((color == YELLOW).all(axis=2).any(), (color[:30, 200:] > 230).all(axis=2).any()) == (True, True)
    assert main(["render", "origins", "-o", "-", "--overlay", "bones"]) == 2

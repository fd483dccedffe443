import numpy as np
import pymupdf_fonts
import pytest

from cubelet import (
    App,
    Camera,
    Rect,
    Transform,
    UiBar,
    UiButton,
    UiColumn,
    UiImage,
    UiMenu,
    UiNode,
    UiPanel,
    UiText,
)
from cubelet_core.assets.fonts import Font, typeface
from cubelet_core.assets.images import save_image
from cubelet_core.display.terminal.cells import blank_cells
from cubelet_core.display.terminal.elements import CellCanvas, draw_elements
from cubelet_core.display.terminal.modes import choose_mode
from cubelet_core.display.window import Window, pygame
from tests.interface.making import Rig


@pytest.fixture
def app(tmp_path):
    with App(size=(320, 180), assets=tmp_path, threads=1) as app:
        app.world.spawn(Transform(), Camera(fov=90, clear_flags="solidColor", background_color=(0, 0, 1, 1)))
        yield app


def test_a_picture_has_the_interface_only_on_request_and_blends_it(app):
    app.world.spawn(UiNode("top_left", margin=0, width=400, height=200), UiPanel("#ff000080", 80, 8, "#0f0"))
    app.world.spawn(
        UiNode("bottom_right", (200, 0), 400, 40, margin=0, opacity=0.2), UiBar(0.25, 1, "#fff", "#000", 0)
    )
    plain, frame = app.render(), app.render(ui=True)
    assert (plain.color == (0, 0, 255, 255)).all()
    places = {(25, 50): (128, 0, 127), (0, 50): (0, 255, 0), (2, 2): (0, 0, 255), (25, 100): (0, 0, 255)}
    places |= {(175, 294): (51, 51, 255), (175, 295): (0, 0, 204), (175, 269): (0, 0, 255)}
    assert {place: tuple(frame.color[place][:3]) for place in places} == places
    assert np.array_equal(frame.depth, plain.depth)


def test_a_line_thinner_than_a_pixel_still_shows(app):
    app.world.spawn(UiNode("top", width="100%", height=0.1, margin=0), UiPanel("#f00"))
    assert app.render(ui=True).color[:2, 99, 0].tolist() == [255, 0]


def test_pixel_art_is_tinted_and_keeps_its_edges(app, tmp_path):
    save_image(tmp_path / "a.png", np.array([[(255, 255, 0, 255), (9, 9, 9, 0)]], np.uint8))
    app.world.spawn(UiNode("top_left", margin=0, width=32), UiImage("a.png", "#80ff00", smooth=False))
    assert app.render(ui=True).color[3, :8, :3].tolist() == [[128, 255, 0]] * 4 + [[0, 0, 255]] * 4


def test_blocks_and_signs_have_glyphs_of_their_own():
    face = typeface(None, 24, False)
    masks = {char: face.mask(char)[2] for char in "█░♥♡★✓▶Ж\U0010fffd"}
    assert len({mask.tobytes() for mask in masks.values()}) == len(masks)
    assert (face.mask("███")[2][2:-2, 1:-1] > 200).all()  # they join


def test_a_font_of_ones_own_is_used_and_what_it_lacks_is_filled_in():
    own = typeface(Font(pymupdf_fonts.myfont("spacemo")), 24, False)
    assert own.width("iii") == own.width("WWW")
    assert np.array_equal(own.mask("★")[2], typeface(None, 24, False).mask("★")[2])


def test_the_huds_blocks_are_solid(app):
    app.hud.write("bar", "████")
    assert (app.render(ui=True).color[13:19, 12:30, :3] > 200).all()


def test_faulty_files_warn_and_the_rest_is_drawn(app, tmp_path):
    (tmp_path / "bad.ttf").write_bytes(b"no font")
    app.world.spawn(UiText("█", 200, font="bad.ttf"), UiImage("gone.png"), name="Title")
    assert app.render(ui=True).color[90, 160].tolist() == [255] * 4
    assert ["not a TrueType" in app.warnings[0], "'gone.png' is not found" in app.warnings[1]] == [True, True]


def test_a_node_follows_its_parent_through_the_camera(app):
    enemy = app.world.spawn(place := Transform((-2, 0, 10)))
    tag = app.world.spawn(
        UiNode("bottom", world_offset=(0, 1, 0), width=80, height=40), UiBar(), parent=enemy
    )
    # The focal length is 90 pixels, and -X is on the right.
    for depth, (x, y) in ((10, (178, 81)), (5, (196, 72))):
        place.position[2] = depth
        app.render(ui=True)
        assert np.multiply(app.ui.box(tag), app.size * 2) == pytest.approx((x - 10, y - 10, x + 10, y))
    place.position[2] = -5
    assert (app.render(ui=True).color[..., 0].max(), app.ui.box(tag)) == (0, None)


def test_where_cameras_share_the_frame_a_node_follows_through_the_main_one(app):
    ((_, camera),) = app.world.query(Camera)
    camera.viewport_rect, camera.is_main = Rect(0.5, 0, 0.5, 1), True
    app.world.spawn(Transform(), Camera(is_main=False, viewport_rect=Rect(0, 0, 0.5, 1)))
    inside, outside = (app.world.spawn(UiNode(world_offset=(x, 0, 10), width=0, height=0)) for x in (-2, 10))
    app.render(ui=True)
    assert (app.ui.box(inside)[:2], app.ui.box(outside)) == ((258 / 320, 0.5), None)


def test_a_window_draws_at_its_own_resolution_what_a_picture_has(app, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    app.ui.menu("Title", {"Play ♥": print, "Load": None})
    shown = []

    class Watched(Window):
        def close(self):
            shown.append(pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1))
            super().close()

    app.run(Watched(app.size, "test"), frames=2, fps=0, viewer_keys=False)
    assert np.abs(shown[0].astype(int) - app.render((960, 540), ui=True).color[..., :3]).max() <= 6


def rows_of(rig, size, colors="none"):
    mode = choose_mode("blocks", colors)._replace(unicode=True)
    cells = blank_cells(*size, mode)
    draw_elements(cells, np.zeros((9, 16, 4), np.uint8), rig.show(CellCanvas(size, mode)), mode)
    return ["".join(map(chr, filter(None, row))) for row in cells[..., 0].tolist()], cells


def test_a_terminal_shows_text_focus_and_bars_without_colours():
    rig = Rig()
    menu = rig.spawn(UiNode("top_left", margin=0), UiMenu(), UiColumn())
    rig.spawn(UiText("Title", size=90), parent=menu)
    rig.spawn(UiBar(0.5), parent=menu)
    for label in ("Play", "Quit"):
        rig.spawn(UiButton(), UiText(label), parent=menu)
    assert [row.rstrip() for row in rows_of(rig, (40, 12))[0][:5]] == [
        "Title",
        "████░░░░",
        "> Play <",
        "[ Quit ]",
        "",
    ]


def test_a_terminal_keeps_colours_and_never_shows_half_a_wide_character():
    rig = Rig()
    rig.spawn(
        UiNode("top_left", (-32, 0), margin=0, padding=0), UiPanel("#123456"), UiText("漢字漢", color="#f80")
    )
    rig.spawn(UiNode("top_left", (128, 0), margin=0), UiText("x"))
    rows, cells = rows_of(rig, (40, 12), "true")
    assert (rows[0], cells[0, 1, 1:].tolist()) == (" 字 x".ljust(39), [0xFF8800, 0x123456])

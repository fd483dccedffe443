import numpy as np
import pyte
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet import InvalidValueError
from cubelet_core.display.layout import lay_out
from cubelet_core.display.terminal import _kernels, modes
from cubelet_core.display.terminal.cells import RAMP, blank_cells, fit, paint
from cubelet_core.display.terminal.modes import Mode, choose_mode
from cubelet_core.display.terminal.text import write_texts
from tests.posix import posix_only

TRUE, PLAIN = Mode("blocks", "true"), Mode("ascii", "none")
sides = st.integers(1, 9)


def pixels(rgb):
    rgb = np.array(rgb, np.uint8)
    return np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)])


def greys(levels):
    return pixels(np.array(levels)[..., None].repeat(3, axis=2))


def painted(color, columns, rows, mode):
    paint(cells := blank_cells(columns, rows, mode), color, mode)
    return cells


def shown(*grids):
    """The emulated screen after each grid in turn has been sent as a change from the one before."""
    screen = pyte.Screen(grids[0].shape[1], grids[0].shape[0])
    for before, cells in zip([np.zeros_like(grids[0]), *grids], grids, strict=False):
        pyte.ByteStream(screen).feed(_kernels.encode(cells, before))
    return screen


@given(sides, sides, st.integers(1, 4), st.integers(1, 4))
def test_shrinking_takes_the_mean_of_each_block(width, height, across, down):
    color = np.random.default_rng(0).integers(0, 256, (height * down, width * across, 4), np.uint8)
    means = color[..., :3].reshape(height, down, width, across, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(_kernels.shrink(color, width, height), means, atol=1e-4)


def test_a_small_picture_is_magnified():
    assert _kernels.shrink(greys([[10, 200]]), 4, 2)[..., 0].tolist() == [[10, 10, 200, 200]] * 2


@given(sides, sides, st.sampled_from([2, 10]), st.integers(0, 99))
def test_diffusion_matches_a_plain_loop(width, height, levels, seed):
    values = np.random.default_rng(seed).random((height, width), np.float32)
    wanted, expected = np.pad(values.astype(float) * (levels - 1), 1), np.zeros((height, width))
    for y, x in np.ndindex(height, width):
        expected[y, x] = np.clip(np.floor(wanted[y + 1, x + 1] + 0.5), 0, levels - 1)
        error = wanted[y + 1, x + 1] - expected[y, x]
        wanted[y + 1 : y + 3, x : x + 3] += error * np.array([[0, 0, 7], [3, 5, 1]]) / 16
    assert _kernels.diffuse(values, levels).tolist() == expected.tolist()


def test_ascii_runs_along_the_ramp_and_dithers_between_its_steps():
    steps = greys([np.linspace(0, 255, 10).round()])
    assert _kernels.encode(painted(steps, 10, 1, PLAIN)) == b" .:-=+*#%@\n"
    levels = [RAMP.index(chr(code)) for code in painted(greys([[121]]), 40, 40, PLAIN)[..., 0].flat]
    assert (set(levels), np.mean(levels)) == ({4, 5}, pytest.approx(121 / 255 * 9, abs=0.02))


def test_braille_and_plain_blocks_put_each_dot_in_its_place():
    dots = greys([[255, 0], [0, 255], [0, 0], [255, 255]])
    assert shown(painted(dots, 1, 1, Mode("braille", "none"))).display == ["\N{BRAILLE PATTERN DOTS-1578}"]
    halves = greys([[255, 0, 255, 0], [0, 255, 255, 0]])
    assert shown(painted(halves, 4, 1, Mode("blocks", "none"))).display == ["▀▄█ "]


@pytest.mark.parametrize(
    ("colors", "upper", "lower"),
    [("true", "ff0000", "0000ff"), ("256", "ff0000", "0000ff"), ("16", "red", "blue")],
)
def test_a_half_block_has_the_upper_pixel_in_front(colors, upper, lower):
    cell = shown(painted(pixels([[(255, 0, 0)], [(0, 0, 255)]]), 1, 1, Mode("blocks", colors))).buffer[0][0]
    assert (cell.data, cell.fg, cell.bg) == ("▀", upper, lower)


def test_muted_colours_keep_their_hue_among_16():
    screen = shown(painted(pixels([[(100, 170, 80), (180, 80, 70)]]), 8, 1, Mode("ascii", "16")))
    assert [screen.buffer[0][x].fg.removeprefix("bright") for x in (0, 7)] == ["green", "red"]


@given(sides, sides, st.integers(0, 99))
def test_changes_alone_bring_the_screen_to_the_last_picture(columns, rows, seed):
    random = np.random.default_rng(seed)
    pictures = random.integers(0, 256, (2, 3))[random.integers(0, 2, (3, 2 * rows, columns))]
    screen = shown(*(painted(pixels(rgb), columns, rows, TRUE) for rgb in pictures))
    for y, x in np.ndindex(rows, columns):
        cell = screen.buffer[y][x]
        halves = [cell.fg if cell.data == "▀" else cell.bg, cell.bg]
        assert halves == [bytes(rgb.tolist()).hex() for rgb in pictures[-1, 2 * y : 2 * y + 2, x]]


def test_unchanged_cells_are_not_sent():
    before = blank_cells(1200, 5, PLAIN)
    after = before.copy()
    after[3, 1004:1006, 0] = ord("#")
    assert (_kernels.encode(before, before), _kernels.encode(after, before)) == (b"", b"\x1b[4;1005H##")


def test_a_picture_keeps_its_shape():
    assert [fit((320, 240), room) for room in ((80, 30), (200, 30), (40, 30))] == [
        (80, 30),
        (80, 30),
        (40, 15),
    ]
    assert (fit((100, 100), (80, 30), 0.4), fit((8000, 1), (80, 30))) == ((75, 30), (80, 1))


def lettered(texts, mode=PLAIN, size=(12, 3)):
    write_texts(cells := blank_cells(*size, mode), texts, mode)
    return cells


def test_text_stands_at_its_anchor_in_columns_and_wraps():
    texts = {"top_left": "a\tb", "center": "mid", "bottom_right": "end"}
    assert shown(lettered(texts)).display == ["a  b        ", "    mid     ", "         end"]
    assert shown(lettered({"top_left": "one two three-and-more-still-longer"})).display == [
        "one two     ",
        "three-and-mo",
        "re-still-lon",
    ]


def test_wide_and_combining_characters_take_their_room():
    screen = shown(lettered({"top_right": "箱e\u0301😀!"}))
    assert [screen.buffer[0][x].data for x in (6, 8, 9, 11)] == ["箱", "é", "😀", "!"]
    assert shown(lettered({"top_left": "箱é"}, Mode("ascii", "none", unicode=False))).display[0][:3] == "?? "


@given(st.text(st.one_of(st.characters(), st.sampled_from("\x1b\x07\x9b\x00\t\n\r\ud800箱"))), sides, sides)
def test_control_characters_are_never_sent_raw(text, columns, rows):
    sent = _kernels.encode(lettered({"center": text}, size=(columns, rows))).decode()
    assert (sent.count("\n"), sent.replace("\n", "").isprintable()) == (rows, True)


def test_layout_measures_in_the_displays_units():
    box, pieces = lay_out("ab\tc\nd\tefg", "bottom", (100, 50), lambda piece: 5 * len(piece), 10)
    assert (box, pieces) == (
        (32, 30, 35, 20),
        [(32, 30, "ab"), (52, 30, "c"), (32, 40, "d"), (52, 40, "efg")],
    )


@posix_only("every Windows console has true colour, whatever the variables say")
@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"TERM": "xterm-256color", "COLORTERM": "truecolor"}, ("blocks", "true")),
        ({"TERM": "xterm-kitty"}, ("blocks", "true")),
        ({"TERM": "tmux-256color", "NO_COLOR": ""}, ("blocks", "256")),
        ({"TERM": "linux"}, ("blocks", "16")),
        ({"TERM": "vt100"}, ("ascii", "none")),
        ({"TERM": "xterm-kitty", "NO_COLOR": "1"}, ("ascii", "none")),
    ],
)
def test_the_best_mode_is_chosen_unless_one_is_given(monkeypatch, variables, expected):
    monkeypatch.setattr(modes.os, "environ", variables)
    monkeypatch.setattr(modes, "is_terminal", lambda: True)
    assert (choose_mode()[:2], choose_mode("braille", "256")[:2]) == (expected, ("braille", "256"))
    with pytest.raises(InvalidValueError, match="style can be"):
        choose_mode("sixel")

import pytest

from cubelet import (
    Axis,
    Button,
    EntityError,
    Hud,
    InvalidValueError,
    PointerMoved,
    UiButton,
    UiColumn,
    UiMenu,
    UiNode,
    UiPanel,
    UiPressed,
    UiRow,
    UiText,
)
from tests.interface.making import Rig, click, over, send, tap


@pytest.fixture
def rig():
    rig = Rig()
    rig.pressed = []
    rig.world.events.subscribe(UiPressed, lambda event: rig.pressed.append(event.action))
    return rig


def menu_of(rig, rows, **settings):
    """A column of rows, with a button for each letter. A capital is disabled."""
    menu = rig.spawn(UiMenu(**settings), UiColumn())
    for letters in rows:
        row = rig.spawn(UiRow(), parent=menu)
        for letter in letters:
            rig.spawn(UiButton(letter, enabled=letter.islower()), UiText(letter), name=letter, parent=row)
    rig.show()
    return menu


@pytest.mark.parametrize(
    ("rows", "keys", "action"),
    [
        ("a B c", "", "a"),
        ("a B c", "down", "c"),
        ("a b c", "up", "c"),
        ("a b c", "s tab pad_down", "a"),
        ("a b c", "right", "a"),
        ("abc def", "right down", "e"),
        ("abc def", "left pad_up", "f"),
        ("abc d", "right right down", "d"),
        ("abc def", "down right right right", "d"),
    ],
)
def test_the_focus_follows_rows_and_columns(rig, rows, keys, action):
    menu_of(rig, rows.split())
    tap(rig, *keys.split(), "enter")
    assert rig.pressed == [action]


def test_a_stick_moves_the_focus_once_for_each_push(rig):
    menu_of(rig, "abcd")
    send(rig, *(Axis("pad_left_y", value) for value in (-0.3, -0.8, -1, -0.2, -0.9, 0)))
    tap(rig, "pad_a")
    assert rig.pressed == ["c"]


def test_a_click_must_begin_and_end_on_one_button(rig):
    menu_of(rig, "abC")
    a, b, c = (over(rig, rig.world.find(name)) for name in "abC")
    down, up = Button("mouse_left", True), Button("mouse_left", False)
    send(rig, a, down, b, up, c, down, up, PointerMoved(0, 0, 0, 0), down, a, up)
    assert rig.pressed == []
    send(rig, b, down, a, b, up)
    assert rig.pressed == ["b"]


def test_a_moving_pointer_takes_the_focus_and_a_resting_one_does_not(rig):
    menu_of(rig, "abc")
    send(rig, over(rig, rig.world.find("b")))
    tap(rig, "enter", "down", "enter")
    assert (rig.pressed, rig.ui.hovered) == (["b", "c"], rig.world.find("b"))


def test_a_button_shows_whether_it_is_hovered_or_held(rig):
    button = rig.spawn(UiNode("top"), UiButton(color="#100", hover_color="#200", pressed_color="#300"))
    reds = [rig.show()[0][2].color[0]]
    for event in (over(rig, button), Button("mouse_left", True), Button("mouse_left", False)):
        send(rig, event)
        reds.append(rig.show()[0][2].color[0])
    assert reds == [0x11, 0x22, 0x33, 0x22]


def test_only_the_topmost_menu_works(rig):
    loose = rig.spawn(UiNode("top_left"), UiButton("loose"))
    lower, upper = menu_of(rig, "a"), menu_of(rig, "b", on_press="hide")
    click(rig, loose)
    assert rig.ui.open_menu == upper
    tap(rig, "enter", "enter")
    rig.world.despawn(lower)
    click(rig, loose)
    tap(rig, "enter")
    assert rig.pressed == ["b", "a", "loose"]


def test_the_key_that_opens_a_menu_does_not_work_it_nor_the_one_that_closes_it_the_game(rig):
    send(rig, Button("space", True))
    menu_of(rig, "a", on_press="despawn")
    send(rig, PointerMoved(0, 0, 0.1, 0))
    assert (rig.pressed, rig.input.held("jump")) == ([], True)
    send(rig, Button("space", False), Button("space", True), PointerMoved(0, 0, 0.1, 0))
    assert (rig.pressed, rig.input.held("jump")) == (["a"], False)
    send(rig, Button("space", False), Button("space", True))
    assert rig.input.held("jump")


def test_a_click_on_a_panel_reaches_neither_the_game_nor_the_viewer(rig):
    panel = rig.spawn(UiNode(width=100, height=100), UiPanel())
    seen = []
    for place, captured in (
        (over(rig, panel), False),
        (PointerMoved(0, 0, 0, 0), False),
        (over(rig, panel), True),
    ):
        rig.world.resource(Hud).capture_pointer = captured
        send(rig, place, Button("mouse_left", True))
        seen.append((rig.input.held("drag"), rig.input.is_viewers("mouse_left")))
        send(rig, Button("mouse_left", False))
    assert seen == [(False, False), (True, True), (True, True)]


def test_escape_is_a_menus_only_if_it_has_a_way_back(rig):
    menu = menu_of(rig, "a")
    assert rig.input.is_viewers("escape")
    rig.world.get(menu, UiMenu).back = "close"
    assert not rig.input.is_viewers("escape")
    tap(rig, "escape", "pad_b")
    assert rig.pressed == ["close", "close"]


def test_a_menus_controls_can_be_bound_and_set(rig):
    menu_of(rig, "ab")
    rig.input.bind("ui_accept", "e")
    tap(rig, "enter", "e")
    rig.input.set("ui_down")
    tap(rig, "e")
    assert rig.pressed == ["a", "b"]


def test_a_quick_menu_is_gone_before_its_function_runs(rig):
    seen = []
    choices = {
        "Go": lambda: seen.append(rig.world.entities()),
        "Load": None,
        "Back": lambda: seen.append("back"),
    }
    rig.ui.menu("Title", choices, text="Words", back="Back")
    with pytest.raises(EntityError, match="no button 'Load'"):
        rig.ui.press("Load")
    rig.ui.press("Go")
    rig.ui.menu("Title", choices, back="Back")
    tap(rig, "escape")
    assert seen == [[], "back"]


@pytest.mark.parametrize(
    "arguments", [{"choices": ["Go"]}, {"choices": {"Go": 3}}, {"back": "Stop"}, {"title": 7}, {"text": None}]
)
def test_a_faulty_menu_spawns_nothing(rig, arguments):
    with pytest.raises(InvalidValueError):
        rig.ui.menu(**{"title": "Title", "choices": {"Go": print}} | arguments)
    assert rig.world.entities() == []

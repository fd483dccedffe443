import json

import numpy as np
import pytest

from cubelet import (
    App,
    AssetError,
    Axis,
    Button,
    CharacterController,
    InputMapping,
    InvalidValueError,
    PointerMoved,
    Recording,
    Scrolled,
    Transform,
)
from ecs.schedule import Schedule
from ecs.warnings import Warnings
from ecs.world import World
from systems import input as inputs
from systems.hud import Hud


class Desk:
    def __init__(self):
        self.world = World()
        self.schedule = Schedule(self.world)
        inputs.install(self.world, self.schedule)
        self.input = self.world.resource(inputs.Input)

    def step(self, *events):
        for event in events:
            self.world.events.emit(event)
        self.schedule.step()
        return self.input

    def phases(self, action, *events):
        """The letters p, h and r, for pressed, held and released."""
        now = self.step(*events)
        return "p" * now.pressed(action) + "h" * now.held(action) + "r" * now.released(action)


@pytest.fixture
def desk():
    return Desk()


def test_a_key_is_pressed_once_held_and_released_once(desk):
    down, up = [Button("w", True)], [Button("w", False)]
    assert [desk.phases("forward", *events) for events in (down, [], down, up, [], up)] == [
        "ph",
        "h",
        "h",
        "r",
        "",
        "",
    ]


@pytest.mark.parametrize(
    ("control", "ending"),
    [
        *(("spcae", "'space'?"), (" ", "'space'?"), ("Return", "'enter'?"), ("left shift", "'shift'?")),
        *(("ArrowUp", "'up'?"), ("esc", "'escape'?"), ("-pad_lfet_y", "'pad_left_y'?")),
        *(("mouseleft", "'mouse_left'?"), ("theremin", "'pad_a'")),
    ],
)
def test_an_unknown_control_gets_a_warning_and_is_still_bound(desk, control, ending):
    desk.input.bind("fire", "k", control)
    [warning] = desk.world.resource(Warnings).messages
    assert ("'fire'" in warning, repr(control) in warning, warning.endswith(ending)) == (True, True, True)
    assert desk.input.bindings["fire"] == ("k", control.lower())


def test_known_controls_get_no_warning(desk):
    defaults = [control for controls in desk.input.bindings.values() for control in controls]
    desk.input.bind("all", *defaults, "F11", "-", "+", "?", "ц", "-scroll", "pad_left_stick", "page_up")
    assert desk.world.resource(Warnings).messages == []


def test_a_characters_misspelt_key_gets_a_warning():
    with App() as app:
        mapping = InputMapping(forward="ArrowUp", jump="entr")
        app.world.spawn(Transform(), CharacterController(input_mapping=mapping))
        app.step()
        [warning] = app.warnings
    assert warning.endswith("'entr'; did you mean 'enter'?")


def test_taps_between_two_steps_are_not_lost_and_do_not_pile_up(desk):
    tap = [Button("space", True), Button("space", False)]
    assert [desk.phases("jump", *events) for events in (tap * 50, [], [], [], [], [])] == [
        "ph",
        "r",
        "ph",
        "r",
        "",
        "",
    ]


def test_an_action_is_held_while_any_of_its_keys_is(desk):
    assert desk.step(Button("q", True), Button("left", True)).value("turn_left") == 1
    assert desk.phases("turn_left", Button("q", False)) == "h"


@pytest.mark.parametrize(("stick", "value"), [(0.1, 0), (0.56, 0.5), (-1, -1), (7, 1), (float("nan"), 0)])
def test_a_stick_is_analogue_beyond_its_dead_zone(desk, stick, value):
    now = desk.step(Axis("pad_left_x", stick))
    assert (now.axis("left", "right"), now.value("right")) == pytest.approx((value, max(value, 0)))


def test_the_pointer_keeps_its_place_and_sums_its_movement_for_one_step(desk):
    now = desk.step(PointerMoved(0, 0, 0.25, 0), PointerMoved(0.5, 0.75, 0.25, 1), Scrolled(2))
    assert (now.pointer, now.value("aim_right")) == ((0.5, 0.75, 0.5, 1, 2), 0)
    assert desk.step().pointer == (0.5, 0.75, 0, 0, 0)
    desk.world.resource(Hud).capture_pointer = True
    now = desk.step(PointerMoved(0, 0, 1.5, 0.25))
    assert (now.value("aim_right"), now.value("aim_up"), desk.step().value("aim_up")) == (1.5, -0.25, 0)


def test_bindings_can_be_changed_even_while_a_key_is_down(desk):
    desk.step(Button("w", True), Button("-", True))
    desk.input.bind("forward", "I")
    desk.input.bind("zoom_out", "-")
    assert (desk.phases("forward"), desk.input.held("zoom_out")) == ("r", True)
    assert desk.phases("forward", Button("i", True)) == "ph"


def test_python_holds_an_action_until_it_lets_go(desk):
    desk.input.set("forward", np.float32(-0.25))
    assert desk.input.value("forward") == 0
    assert desk.step(Button("w", True)).axis("backward", "forward") == -0.25
    desk.input.set("forward", None)
    assert desk.phases("forward") == "ph"


def test_a_diverted_key_works_nothing_else(desk):
    desk.input.divert({"up": "rise"})
    assert desk.step(Button("space", True), Button("w", True)).now.actions == {"rise": 1, "forward": 1}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda actions: actions.held("foward"), "did you mean 'forward'"),
        (lambda actions: actions.set("xyzzy"), "no action 'xyzzy'"),
        (lambda actions: actions.set("up", float("nan")), "from -1 to 1"),
        (lambda actions: actions.set("up", "1"), "from -1 to 1"),
        (lambda actions: actions.bind("up", ["a", "b"]), "as names"),
    ],
)
def test_mistakes_are_named(desk, call, message):
    with pytest.raises(InvalidValueError, match=f"(?i){message}"):
        call(desk.input)


def test_a_replay_gives_each_step_its_input_and_then_hands_back(desk, tmp_path):
    desk.step(Button("w", True))
    recording = desk.input.record()
    script = [[], [Axis("pad_lt", 0.3)], [], [Button("w", False), PointerMoved(0.1, 0.2, 0.3, 0.4)], [], []]
    lived = [(desk.phases("forward", *events), desk.input.now) for events in script]
    recording.save(file := tmp_path / "input.json")
    assert list(json.loads(file.read_text())["changes"]) == ["1", "3", "4"]
    file.write_text(file.read_text(), "utf-8-sig")

    other = Desk()
    other.input.replay(Recording.load(file))
    assert [(other.phases("forward", Button("s", True)), other.input.now) for _ in script] == lived
    assert (other.input.replaying, other.step().now.actions) == (False, {"backward": 1})


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff",
        b'{"entities": []}',
        b'{"steps": 1, "before": [{"up": 1e300}, [0, 0, 0, 0, 0]], "changes": {}}',
    ],
)
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(AssetError, match=r"a\.json: not a recording"):
        Recording.load(tmp_path / "a.json")

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet import Button
from cubelet_core.display.terminal.flow_control import FlowControl
from cubelet_core.display.terminal.held_keys import HeldKeys
from cubelet_core.display.terminal.keys import Key, KeyReader, Mouse, Typed

SEQUENCES = {
    "w": Typed("w"),
    "W": Typed("w", shift=True),
    "é": Typed("é"),
    " ": Typed("space"),
    "\r": Typed("enter"),
    "\x7f": Typed("backspace"),
    "\x0c": Typed("l", ctrl=True),
    "\x1bx": Typed("x"),
    "\x1b[A": Typed("up"),
    "\x1bOD": Typed("left"),
    "\x1b[1;6C": Typed("right", shift=True, ctrl=True),
    "\x1b[1~": Typed("home"),
    "\x1bOR": Typed("f3"),
    "\x1b[[E": Typed("f5"),
    "\x1b[21~": Typed("f10"),
    "\x1b[<2;10;4m": Mouse(2, 9, 3, down=False),
    "\x1b[0n": "answer",
    "\x1b[?0u": "kitty",
    "\x1b[?62;4c": "identity",
    "\x1b[O": "unfocused",
}


@given(st.lists(st.sampled_from([*SEQUENCES, "\x1b[I", "\x1b[99~"])), st.integers(1, 9))
def test_sequences_are_read_however_they_are_cut_and_unknown_ones_skipped(sequences, cut):
    data, reader = "".join(sequences).encode(), KeyReader()
    tokens = [token for at in range(0, len(data), cut) for token in reader.feed(data[at : at + cut], 0)]
    assert tokens == [SEQUENCES[sequence] for sequence in sequences if sequence in SEQUENCES]


@given(
    st.lists(st.sampled_from([b"\x1b", b"\x1b[", b"<", b";", b":", b"u", b"M", b"99999999", b"\xff", b"?"]))
)
def test_noise_does_not_stop_later_keys(pieces):
    assert KeyReader().feed(b"".join(pieces) + b"\x1b[Aw", 0)[-2:] == [Typed("up"), Typed("w")]


def test_escape_is_a_key_only_when_nothing_follows():
    reader = KeyReader()
    assert [reader.feed(b"\x1b", 0), reader.feed(b"", 0.01), reader.feed(b"", 1)] == [
        [],
        [],
        [Typed("escape")],
    ]


def test_kitty_reports_releases_and_its_repeats_are_left_out():
    reader = KeyReader()
    reader.kitty = True
    data = b"\x1b[119u\x1b[119;1:2u\x1b[119;1:3u\x1b[57441;2u\x1b[47:63;2u\x1b[1;1:3A\x1b[99;5u"
    assert reader.feed(data, 0) == [
        *(Key("w", True), Key("w", False), Key("shift", True), Key("/", True, shifted="?")),
        *(Key("up", False), Key("c", True, ctrl=True)),
    ]


def test_kitty_keys_are_named_in_the_base_layout():
    reader = KeyReader()
    reader.kitty = True
    russian_w, french_w, french_question = b"\x1b[1094::119u", b"\x1b[122::119;1:3u", b"\x1b[44:63:109;2u"
    caps_lock_as_escape = b"\x1b[27::57358u"
    assert reader.feed(russian_w + french_w + french_question + caps_lock_as_escape, 0) == [
        *(Key("w", True, label="ц"), Key("w", False, label="z")),
        *(Key("m", True, shifted="?", label=","), Key("escape", True)),
    ]


def repeats(name, start, end, delay=0.5):
    return [(start, name), *((moment, name) for moment in np.arange(start + delay, end, 0.033))]


def spans(arrivals):
    """Each key's first press and last release, and how long it was up between, in a loop at 100 Hz."""
    holding, held, times = HeldKeys(), set(), {}
    for now in np.arange(0, 6, 0.01):
        names = [name for moment, name in arrivals if now - 0.01 < moment + 0.001 <= now]
        for name, down in [e for key in names for e in holding.typed(key, [], now)] + holding.expired(now):
            assert down == (name not in held)
            held ^= {name}
        for name in held:
            times.setdefault(name, []).append(now)
    return {
        name: pytest.approx((at[0], at[-1], at[-1] - at[0] - len(at) / 100), abs=0.06)
        for name, at in times.items()
    }


def test_a_held_key_stays_down_through_the_first_delay_and_is_released_soon():
    assert spans(repeats("w", 0, 2)) == {"w": (0, 2.13, 0)}


def test_a_second_key_keeps_the_first_one_down():
    assert spans(repeats("w", 0, 1) + repeats("d", 1, 3)) == {"w": (0, 3.13, 0), "d": (1, 3.13, 0)}


def test_an_earlier_tap_or_an_opposite_key_is_not_kept_down():
    assert spans([(0, "w"), *repeats("d", 0.3, 3)])["w"] == (0, 0.55, 0)
    assert spans(repeats("w", 0, 1) + repeats("s", 1, 3))["w"] == (0, 1, 0)


@pytest.mark.parametrize("delay", [0.25, 0.66])
def test_the_keyboards_delay_is_learnt(delay):
    found = spans([*repeats("w", 0, 1.5, delay), (2, "e"), *repeats("d", 3.5, 5, delay)])
    assert (found["e"], found["d"]) == ((2, 2.06 + delay, 0), (3.5, 5.13, 0))


@pytest.mark.parametrize("gap", [0.0, 0.12, 0.3])
def test_two_taps_are_two_presses(gap):
    holding = HeldKeys()
    events = holding.typed("p", [], 1) + holding.typed("p", [], 1 + gap) + holding.expired(9)
    assert events == [Button("p", True), Button("p", False)] * 2


def test_a_capital_holds_shift():
    holding = HeldKeys()
    assert holding.typed("w", ["shift"], 0) == [Button("shift", True), Button("w", True)]
    assert holding.expired(9) == [Button("w", False), Button("shift", False)]


def link(round_trip, seconds_a_frame):
    """Frames offered at 60 a second for ten seconds: how many were sent, and the worst later lag."""
    pacing, answers, free_at, lags = FlowControl(), [], 0, []
    pacing.ask(-round_trip)
    pacing.answered(0)
    for now in np.arange(0, 10, 1 / 60):
        while answers and answers[0] <= now:
            answers.pop(0)
            pacing.answered(now)
        if pacing.has_room(now):
            pacing.ask(now)
            free_at = max(free_at, now) + seconds_a_frame
            answers.append(free_at + round_trip)
            lags.append(free_at - now)
    return len(lags), max(lags[3:])


def test_a_narrow_link_gets_fewer_frames_and_no_queue():
    assert link(0.02, 0.5) == (pytest.approx(20, abs=2), pytest.approx(0.5))


def test_a_far_but_wide_link_gets_every_frame():
    assert link(0.15, 0.002)[0] > 570

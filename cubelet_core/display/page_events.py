"""Input as browser/page/input.js writes it: a JSON list of lists, each with its kind first."""

from typing import Annotated

import msgspec

from cubelet_core.display.interface import Axis, Button, InputEvent, PointerMoved, Scrolled

_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=32)]
_Amount = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]


class _Event(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    pass


class _Button(_Event, tag="button"):
    name: _Name
    down: bool


class _PointerMoved(_Event, tag="pointer"):
    x: _Amount
    y: _Amount
    dx: _Amount
    dy: _Amount


class _Scrolled(_Event, tag="scroll"):
    notches: _Amount


class _Axis(_Event, tag="axis"):
    name: _Name
    value: Annotated[float, msgspec.Meta(ge=-1, le=1)]


_EVENTS = {_Button: Button, _PointerMoved: PointerMoved, _Scrolled: Scrolled, _Axis: Axis}
_DECODER = msgspec.json.Decoder(list[_Button | _PointerMoved | _Scrolled | _Axis])


def decode_events(text: str | bytes) -> list[InputEvent]:
    """Raises `msgspec.DecodeError` for anything else."""
    return [_EVENTS[type(event)](*msgspec.structs.astuple(event)) for event in _DECODER.decode(text)]

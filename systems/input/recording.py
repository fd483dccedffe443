"""Input, kept step by step."""

import os
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

import msgspec

from cubelet_core.errors import AssetError
from cubelet_core.files import read_file, write_file
from ecs.clock import MAX_TIME_SCALE

Amount = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
Count = Annotated[int, msgspec.Meta(ge=0)]
Pace = tuple[bool, Annotated[float, msgspec.Meta(ge=0, le=MAX_TIME_SCALE)]]  # paused, and the time scale


class Pointer(NamedTuple):
    """Its place, and its movement in this step, as fractions of the frame from the top left corner."""

    x: Amount = 0.5
    y: Amount = 0.5
    dx: Amount = 0.0
    dy: Amount = 0.0
    scroll: Amount = 0.0  # notches away from the user


class InputState(msgspec.Struct, array_like=True, omit_defaults=True):
    """The actions that are not at zero, and the pointer."""

    actions: dict[str, Amount]
    pointer: Pointer
    # The interface's node under the pointer, and whether a click began on it. They are kept because its
    # layout differs from display to display.
    target: Count | None = None
    is_click: bool = False


class Recording(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """`changes` has the input of each step, counted from 0, that differs from the step before."""

    version: Literal[1] = 1
    steps: Count
    before: InputState  # the step before the first, which decides what counts as pressed in that one
    changes: dict[Count, InputState]
    outcome: str = ""  # anything by which a replay can tell that it ended the same
    # Where it was changed between steps, as by the viewer's keys. A game's systems do the same in a replay.
    paces: dict[Count, Pace] | msgspec.UnsetType = msgspec.UNSET

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as JSON, which keeps every bit of its numbers."""
        write_file(Path(path), msgspec.json.encode(self) + b"\n")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that `save` wrote."""
        try:
            return msgspec.json.decode(read_file(Path(path)).decode("utf-8-sig"), type=cls)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise AssetError(f"{path}: not a recording of input: {error}") from None

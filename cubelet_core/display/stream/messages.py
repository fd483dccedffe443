"""What a stream and its page say to each other."""

from typing import Annotated

import msgspec

VERSION = 1  # page/stream.js has it too

_Side = Annotated[int, msgspec.Meta(ge=1, le=1 << 15)]


class Update(msgspec.Struct, omit_defaults=True):
    """To the page, as MessagePack. It holds only what changed, and the page acknowledges each."""

    title: str | None = None
    captures_pointer: bool | None = None
    image: bytes | None = None
    """The frame, as JPEG or PNG."""
    canvas: tuple[int, int] | None = None
    """The size in pixels of the interface, which is stretched over the frame."""
    sprites: list[tuple[int, bytes]] = []
    """The number and PNG of each that the page does not have."""
    placed: list[tuple[int, int, int]] | None = None
    """The number, left and top of each sprite on show, from the bottom up. The page forgets all others."""


class _FromPage(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    """These are JSON, in which the page's input is already written."""


class Ack(_FromPage, tag="ack"):
    """The oldest update that was on its way is now on the screen."""


class Room(_FromPage, tag="room"):
    """The page's size in the screen's own pixels, and how many of those make a CSS pixel."""

    width: _Side
    height: _Side
    pixel_ratio: Annotated[float, msgspec.Meta(ge=0.1, le=16)]


class Input(_FromPage, tag="input"):
    events: str
    """For `decode_events`."""


encode_update = msgspec.msgpack.Encoder().encode
decode_from_page = msgspec.json.Decoder(Ack | Room | Input).decode

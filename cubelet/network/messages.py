"""The protocol: MessagePack, one message in each WebSocket message.

A client says `Hello`, and gets a `Welcome` and then `Snapshot`s, the first of which holds the whole world.
The link loses and reorders nothing, so each later one holds only what changed since the one before.
"""

from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from components.physics import PhysicsSettings
from components.values import Finite
from cubelet_core import limits
from cubelet_core.display.interface import Anchor
from cubelet_core.errors import InvalidValueError, NetworkError
from ecs.clock import MAX_TIME_SCALE
from systems.input import Pointer

T = TypeVar("T")

VERSION = "Cubelet 0.2.0, protocol 1"
SNAPSHOTS_PER_SECOND = 20
FIRST_LOCAL_ENTITY = 1 << 30
"""A client's own entities have the ids from here on."""
MAX_NAME = 32  # characters
MAX_TEXT = 1 << 14  # characters; a server cuts off what is longer
MAX_COMMANDS = 64  # in one message
MAX_BUNDLES = 1024  # in one message
MAX_AMOUNT = 100.0  # of an action that the mouse works, which is a distance
# A client that is dropped for one of these joins again.
TOO_SLOW, SILENT = "it was too slow", "it went silent"

Entity = Annotated[int, Meta(ge=1, lt=FIRST_LOCAL_ENTITY)]
Step = Annotated[int, Meta(ge=0, le=2**53)]
Span = Annotated[int, Meta(ge=1, le=1 << 20)]
Digest = Annotated[bytes, Meta(min_length=32, max_length=32)]  # SHA-256
Bundle = Annotated[str, Meta(pattern="^[0-9a-f]{16}(?!\\n)$")]  # a file with its side files
Word = Annotated[str, Meta(max_length=256)]
Text = Annotated[str, Meta(max_length=MAX_TEXT)]
Amount = Annotated[float, Meta(ge=-MAX_AMOUNT, le=MAX_AMOUNT)]
Fields = dict[str, Any]
"""Of a component, a material or an event, by their keys in a scene."""
Vec = tuple[Finite, Finite, Finite]


class Greeting(Struct, array_like=True):
    """How the first message of each side begins, in every version."""

    tag: int
    version: Word


class Hello(Struct, array_like=True, tag=0):
    version: Word
    name: Word
    session: Annotated[bytes, Meta(min_length=16, max_length=16)]  # random; the same when it joins again
    is_page: bool


class Command(Struct, array_like=True):
    """A client's input from one of its own steps on. Only changes are sent."""

    step: Step
    actions: Annotated[dict[Word, Amount], Meta(max_length=256)]
    pointer: Pointer
    heading: Annotated[float, Meta(ge=-4, le=4)] | None  # its camera's yaw, where its character goes by that


class Commands(Struct, array_like=True, tag=1):
    step: Step  # that which the client has reached
    commands: Annotated[list[Command], Meta(max_length=MAX_COMMANDS)]


class Fetch(Struct, array_like=True, tag=2):
    bundles: Annotated[list[Bundle], Meta(max_length=MAX_BUNDLES)]


class Welcome(Struct, array_like=True, tag=0):
    version: Word
    player: Step


class Listing(Struct, array_like=True, tag=3):
    """The files of a bundle that was fetched, with their sizes. Those that were not sent yet follow."""

    bundle: Bundle
    files: dict[str, tuple[Digest, Annotated[int, Meta(ge=0, le=limits.FILE_BYTES.most)]]]


class Piece(Struct, array_like=True, tag=2):
    """The next bytes of a file that was listed."""

    digest: Digest
    data: bytes


class Settings(Struct, array_like=True):
    physics: PhysicsSettings
    paused: bool
    time_scale: Annotated[float, Meta(ge=0, le=MAX_TIME_SCALE)]


class Controls(Struct, array_like=True):
    title: Text
    bindings: Annotated[dict[Word, Annotated[tuple[Word, ...], Meta(max_length=128)]], Meta(max_length=256)]
    help: Annotated[dict[Text, Text], Meta(max_length=1 << 10)]
    capture_pointer: bool


class PlayerEntry(Struct, array_like=True):
    id: Step
    name: Annotated[str, Meta(max_length=MAX_NAME)]
    entity: Entity | None


class EntityChange(Struct, array_like=True, omit_defaults=True):
    entity: Entity
    changed: dict[str, Fields] = {}
    added: dict[str, Fields] = {}
    name: str | None = None  # only a new entity has one
    parent: Annotated[int, Meta(ge=0, lt=FIRST_LOCAL_ENTITY)] | None = None  # 0 makes it a root
    removed: tuple[str, ...] = ()


Offset = Annotated[tuple[Finite, ...], Meta(min_length=12, max_length=12)]


class Changes(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """All but poses. What is None or empty has not changed."""

    is_whole: bool = False  # it replaces all that the client has
    scene: Text | None = None  # the file name of a new one
    settings: Settings | None = None
    controls: Controls | None = None
    texts: dict[Anchor, Text] | None = None
    players: Annotated[list[PlayerEntry], Meta(max_length=1 << 12)] | None = None
    bundles: list[Bundle] = []
    materials: dict[str, Fields | None] = {}
    entities: list[EntityChange] = []
    despawned: list[Entity] = []
    boxes: list[tuple[bytes, list[Entity]]] = []
    edits: dict[Entity, bytes] = {}
    offsets: dict[Entity, Offset] = {}
    events: list[tuple[str, Fields]] = []


class PackedPoses(Struct, array_like=True):
    """See poses.py."""

    gaps: list[Entity]  # from each moving entity's id to the next
    origin: Vec
    quantized: bytes
    exact: bytes


class OwnState(Struct, array_like=True):
    """The state of a client's own entity, from which it predicts."""

    entity: Entity
    applied: Step  # the step of the last command that the server has used
    step: Step  # the client's step that the server has just simulated
    is_resting: bool
    pose: tuple[Finite, Finite, Finite, Finite, Finite, Finite, Finite]
    velocities: tuple[Vec, Vec]
    running: tuple[bool | Finite | None, ...]  # its controller's `RUNNING` fields


class Snapshot(Struct, array_like=True, tag=1):
    """The last two fields are encoded once for all clients, and put in as `msgspec.Raw`."""

    tick: Step  # the steps that the server has run, paused ones included
    span: Span  # the steps from one snapshot to the next. One with nothing new is left out
    time: Annotated[float, Meta(ge=0, le=1e30)]
    own: OwnState | None
    poses: PackedPoses | None
    changes: Changes | None


encode = msgspec.msgpack.Encoder().encode
GREETING = msgspec.msgpack.Decoder(Greeting)
FROM_CLIENT: msgspec.msgpack.Decoder[Hello | Commands | Fetch] = msgspec.msgpack.Decoder(
    Hello | Commands | Fetch
)
FROM_SERVER: msgspec.msgpack.Decoder[Welcome | Snapshot | Listing | Piece] = msgspec.msgpack.Decoder(
    Welcome | Snapshot | Listing | Piece
)


def decode(decoder: msgspec.msgpack.Decoder[T], data: bytes | str) -> T:
    if isinstance(data, str):
        raise NetworkError("a message was text")
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise NetworkError(f"a message was malformed: {str(error)[:200]}") from None


def steps_per_snapshot(real_timestep: float) -> int:
    return min(max(round(1 / (SNAPSHOTS_PER_SECOND * real_timestep)), 1), 1 << 20)


def is_name(name: object) -> bool:
    """Nothing that a terminal obeys, or that turns the text around it, is printable."""
    return isinstance(name, str) and len(name) <= MAX_NAME and name.isprintable()


def check_name(name: object) -> None:
    if not is_name(name):
        raise InvalidValueError(f"a name is up to {MAX_NAME} printable characters, not {name!r:.80}")

"""What a server keeps for one connection."""

import math
from collections import deque
from collections.abc import Mapping

from cubelet.network import messages
from cubelet.network.messages import OwnState, Piece
from cubelet.network.players import RUNNING, Controller, Player
from cubelet.network.server.commands import CommandBuffer
from cubelet.network.server.motion import STILL
from cubelet_core.errors import NetworkError
from cubelet_core.network.listener import Listener
from systems.physics.bodies import AT_REST, Bodies

_BACKLOG = 1 << 21  # bytes that may wait to go out, beside its largest message
_PIECE = 1 << 17  # bytes of a file in a message
_PIECES_AT_ONCE = 32  # in one step, if they are small


class Peer:
    def __init__(self, listener: Listener, client: int, commands: CommandBuffer, now: float) -> None:
        self.client, self.commands = client, commands
        self.player: Player | None = None
        """None until it has said hello."""
        self.session, self.is_page = b"", False
        self.has_world = False
        self.heard_at = now  # seconds
        self.sent_at = 0  # the tick of its last snapshot
        self.downloads: deque[tuple[bytes, memoryview]] = deque()  # digests, and what is left of their files
        self._listener = listener
        self._fetched: set[bytes] = set()
        self._largest = 0
        self._own: OwnState | None = None

    def send(self, message: bytes) -> None:
        self._largest = max(self._largest, len(message))
        if self._listener.unsent(self.client) > _BACKLOG + self._largest:
            raise NetworkError(messages.TOO_SLOW)
        self._listener.send(self.client, message)

    def fetch(self, digests: list[bytes], contents: Mapping[bytes, bytes]) -> None:
        for digest in digests:
            if digest in self._fetched or digest not in contents:
                raise NetworkError("it asked for a file twice, or for one that was not offered")
            self._fetched.add(digest)
            self.downloads.append((digest, memoryview(contents[digest])))

    def send_pieces(self) -> None:
        """Files go only as fast as the link takes them, so that snapshots do not wait behind them."""
        for _ in range(_PIECES_AT_ONCE):
            if not self.downloads or self._listener.unsent(self.client) > 2 * _PIECE:
                return
            digest, rest = self.downloads.popleft()
            if len(rest) > _PIECE:
                self.downloads.appendleft((digest, rest[_PIECE:]))
            self._listener.send(self.client, messages.encode(Piece(digest, bytes(rest[:_PIECE]))))

    def own_state(
        self, entity: int, controller: Controller, pose: list[float], bodies: Bodies
    ) -> OwnState | None:
        """None if it rests as the client was last told."""
        commands, last = self.commands, self._own if self.has_world else None
        running = tuple([getattr(controller, name) for name in RUNNING[type(controller)]])
        is_resting = (
            last is not None
            and last.entity == entity
            and not commands.input.now.actions
            and math.dist(pose, last.pose) <= STILL
        )
        if is_resting and last and last.is_resting and last.applied == commands.applied:
            if all(
                a == b or (a and b and abs(a - b) <= STILL)
                for a, b in zip(running, last.running, strict=False)
            ):
                return None
        record = bodies.by_entity.get(entity)
        velocities = bodies.velocities(record) if record else AT_REST
        if not math.hypot(*pose, *velocities[0], *velocities[1]) <= 1e30:
            return None
        self._own = OwnState(entity, commands.applied, commands.step, is_resting, pose, velocities, running)  # type: ignore[arg-type]
        return self._own

"""What a server keeps for one connection."""

import math

from cubelet.network import messages
from cubelet.network.messages import OwnState
from cubelet.network.players import RUNNING, Controller, Player
from cubelet.network.poses import FARTHEST
from cubelet.network.server.commands import CommandBuffer
from cubelet.network.server.downloads import Downloads
from cubelet.network.server.motion import STILL
from cubelet_core.errors import NetworkError
from cubelet_core.network.listener import Listener
from systems.physics.bodies import AT_REST, Bodies

_BACKLOG = 1 << 21  # bytes that may wait to go out, beside its largest message


class Peer:
    def __init__(self, listener: Listener, client: int, commands: CommandBuffer, now: float) -> None:
        self.client, self.commands = client, commands
        self.player: Player | None = None
        """None until it has said hello."""
        self.session, self.is_page = b"", False
        self.has_world = False
        self.heard_at = now  # seconds
        self.sent_at = 0  # the tick of its last snapshot
        self.downloads: Downloads | None = None  # from its first request on
        self._listener = listener
        self._largest = 0
        self._own: OwnState | None = None

    def send(self, message: bytes) -> None:
        self._largest = max(self._largest, len(message))
        if self._listener.unsent(self.client) > _BACKLOG + self._largest:
            raise NetworkError(messages.TOO_SLOW)
        self._listener.send(self.client, message)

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
        was_resting = last is not None and last.is_resting and last.applied == commands.applied
        if is_resting and was_resting and last and all(map(_is_same, running, last.running)):
            return None
        record = bodies.by_entity.get(entity)
        velocities = bodies.velocities(record) if record else AT_REST
        if not math.hypot(*pose, *velocities[0], *velocities[1]) <= FARTHEST:
            return None
        self._own = OwnState(entity, commands.applied, commands.step, is_resting, pose, velocities, running)  # type: ignore[arg-type]
        return self._own


def _is_same(one: float | None, other: float | None) -> bool:
    return one == other or (one is not None and other is not None and abs(one - other) <= STILL)

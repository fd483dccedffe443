"""The server itself: a system that takes messages before each step, and sends snapshots after some."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Self

from msgspec import Raw

from components.transform import Transform
from cubelet.app import App
from cubelet.network import kinds, messages, poses
from cubelet.network.messages import Commands, Fetch, Hello, OwnState, Snapshot, Welcome
from cubelet.network.players import Player, PlayerJoined, predictable_controller
from cubelet.network.server.capture import Capture, encoded
from cubelet.network.server.commands import CommandBuffer
from cubelet.network.server.downloads import Downloads
from cubelet.network.server.page import JoiningPage
from cubelet.network.server.peer import Peer
from cubelet.network.server.roster import Roster
from cubelet.network.server.spawning import Source
from cubelet.play.playable import Quit
from cubelet_core import limits
from cubelet_core.errors import InvalidValueError, LimitError, NetworkError
from cubelet_core.network.events import Event, Joined, Left, Limits
from cubelet_core.network.listener import LOOPBACK, Listener
from ecs.clock import Clock
from ecs.schedule import Schedule
from ecs.snapshot import Restored
from ecs.world import World
from systems.physics.simulation import Simulation

_MAX_PLAYERS = 1024
_HELLO_SECONDS, _SILENCE_SECONDS = 10.0, 30.0
_HEARTBEAT_SECONDS = 1.0  # after which a snapshot is sent though nothing is new
_REPLACED = "it has joined again"


def serve(
    app: App,
    player: Source = None,
    *,
    play_as: str | None = None,
    components: Iterable[type] = (),
    events: Iterable[type] = (),
    host: str = LOOPBACK,
    port: int = 0,
    origins: Iterable[str] = (),
    token: str | None = None,
    max_players: int = 32,
) -> "Server":
    """Let others join an App's world, for as long as it steps in real time: in `Server.run` or `App.run`.

    Each gets an entity from `player`: a prefab's id, a file, or a function from a `Player` to an entity. By
    default that is the prefab "player", or else a copy of the scene's own character, drone or vehicle; with
    neither, they are spectators. `play_as` is the name of one more player, who has the App's own input.

    `components` and `events` are classes of yours that clients get too. It listens on loopback unless `host`
    says otherwise, and on any free port for a `port` of 0. `origins` are other sites whose pages may join,
    and `token` replaces the random one in the address.
    """
    if not (type(max_players) is int and 1 <= max_players <= _MAX_PLAYERS):
        raise InvalidValueError(f"max_players is from 1 to {_MAX_PLAYERS:,}, not {max_players!r:.80}")
    most = Limits(clients=max_players, unsent_bytes=2 * limits.SERVER_MESSAGE_BYTES.most)
    listener = Listener(host, port, files=JoiningPage(app.title), origins=origins, limits=most, token=token)
    try:
        return Server(app, listener, player, play_as, components, events)
    except BaseException:
        listener.close()
        raise


class Server:
    """What `serve` returns. It is a context manager."""

    def __init__(
        self,
        app: App,
        listener: Listener,
        player: Source = None,
        play_as: str | None = None,
        components: Iterable[type] = (),
        events: Iterable[type] = (),
        now: Callable[[], float] = time.perf_counter,
    ) -> None:
        if play_as is not None:
            messages.check_name(play_as)
        if app.world.ensure_resource(_Serving).server:
            raise InvalidValueError("this App is served already")
        self._app, self._listener, self._now = app, listener, now
        self._schedule, self._clock = app.world.resource(Schedule), app.world.resource(Clock)
        replicated = kinds.component_kinds(components), kinds.named(events, "events")
        self._roster = roster = Roster(app, player)
        self._capture = Capture(app, *replicated, roster.players)
        self._peers: dict[int, Peer] = {}
        self._inbox: deque[Event] = deque()  # so that a handler which raises loses nothing
        self._tick, self._snapshot_tick, self._span, self._rate = 0, 0, 1, 1.0
        self._is_stale = self._is_closed = False
        app.world.resource(_Serving).server = self
        app.world.events.subscribe(Restored, self._resend)
        self._schedule.add(self._begin_step, "input")
        try:
            roster.open()
            if play_as is not None:
                roster.host = roster.add(play_as, app.input)
                roster.respawn(roster.host)
                app.world.events.defer([PlayerJoined(roster.host)])
        except BaseException:  # the caller gets no server to close
            self.close()
            raise

    @property
    def address(self) -> str:
        """What to give `join` or a browser. It holds the token, so anyone who has it can join."""
        return self._listener.address

    @property
    def players(self) -> list[Player]:
        """Those who are there, oldest first."""
        return list(self._roster.players)

    @property
    def player(self) -> Player | None:
        """The one who plays at the server, if `play_as` was given."""
        return self._roster.host

    def run(self, seconds: float | None = None) -> None:
        """Step in real time and draw nothing, until `App.quit`, or until `seconds` have passed."""
        if not (seconds is None or (isinstance(seconds, Real) and float(seconds) >= 0)):
            raise InvalidValueError(f"a server cannot run for {seconds!r:.80} seconds")
        app, clock, quits = self._app, self._clock, list[Quit]()
        last = time.perf_counter()
        end = math.inf if seconds is None else last + seconds
        app.world.events.subscribe(Quit, quits.append)
        try:
            while not (quits or self._is_closed) and (now := time.perf_counter()) < end:
                app.step(0)  # which takes up a changed timestep
                app.step(clock.steps_due(now - last))
                last = now
                time.sleep(max(now + (1 - clock.blend) * clock.real_timestep - time.perf_counter(), 0))
        finally:
            app.world.events.unsubscribe(Quit, quits.append)

    def respawn(self, player: Player) -> None:
        """Despawn a player's entity, if they have one, and give them a new one as when they joined."""
        if player in self._roster.players:
            self._roster.respawn(player)

    def kick(self, player: Player, reason: str = "it was kicked") -> None:
        """Drop a player, who is told the reason. With the address, they can join again."""
        for peer in [peer for peer in self._peers.values() if peer.player is player]:
            self._drop(peer, str(reason))

    def close(self) -> None:
        """Tell the clients, despawn their entities and free the port. The App goes on alone."""
        if not self._is_closed:
            self._is_closed = True
            self._listener.close()
            self._peers.clear()
            self._inbox.clear()
            self._schedule.remove(self._begin_step)
            self._app.world.events.unsubscribe(Restored, self._resend)
            self._app.world.remove_resource(_Serving)
            self._capture.close()
            self._roster.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    # Before a step

    def _begin_step(self, world: World, dt: float) -> None:
        self._tick += 1
        self._rate = 1 / self._clock.real_timestep
        self._span = messages.steps_per_snapshot(self._clock.real_timestep)
        self._inbox += self._listener.poll()
        now = self._now()
        while self._inbox:
            self._handle(self._inbox.popleft(), now)
        self._roster.link()
        for peer in self._peers.values():
            peer.commands.begin_step(self._tick)
            if peer.downloads:
                peer.downloads.send_some()
        if self._tick - self._snapshot_tick >= self._span:
            self._snapshot_tick = self._tick
            self._schedule.put_off(self._end_step)

    def _handle(self, event: Event, now: float) -> None:
        if isinstance(event, Joined):
            commands = CommandBuffer(self._app.input.bindings)
            self._peers[event.client] = Peer(self._listener, event.client, commands, now)
        elif (peer := self._peers.get(event.client)) is None:
            return
        elif isinstance(event, Left):
            self._part(peer)
        else:
            peer.heard_at = now
            try:
                hello = self._receive(peer, event.data)
            except NetworkError as error:
                self._drop(peer, str(error))
            else:
                if hello:
                    self._admit(peer, hello)

    def _receive(self, peer: Peer, data: bytes | str) -> Hello | None:
        if peer.player is None:
            version = messages.decode(messages.GREETING, data).version
            if version != messages.VERSION:
                raise NetworkError(f"the server is {messages.VERSION}, and the client is {version!a:.60}")
        message = messages.decode(messages.FROM_CLIENT, data)
        if isinstance(message, Hello) != (peer.player is None):
            raise NetworkError("it must say hello first, and once")
        if isinstance(message, Commands):
            peer.commands.receive(message, self._tick, self._span, self._rate)
        elif isinstance(message, Fetch):
            if peer.downloads is None:
                peer.downloads = Downloads(
                    self._listener, peer.client, self._capture.assets, for_page=peer.is_page
                )
            peer.downloads.fetch(message.bundles)
        elif not messages.is_name(message.name):
            raise NetworkError(f"a name is up to {messages.MAX_NAME} printable characters")
        return message if isinstance(message, Hello) else None

    def _admit(self, peer: Peer, hello: Hello) -> None:
        """One whose link broke before the server noticed goes on as the same player."""
        old = next((each for each in self._peers.values() if each.session == hello.session), None)
        peer.session, peer.is_page = hello.session, hello.is_page
        if old and old.player:
            peer.player, peer.commands, old.player = old.player, old.commands, None
            peer.commands.restart()
            self._drop(old, _REPLACED)
            peer.send(messages.encode(Welcome(messages.VERSION, peer.player.id)))
            return
        peer.player = player = self._roster.add(hello.name, peer.commands.input)
        peer.send(messages.encode(Welcome(messages.VERSION, player.id)))
        self._roster.respawn(player)
        self._app.world.events.emit(PlayerJoined(player))

    def _drop(self, peer: Peer, reason: str) -> None:
        self._listener.drop(peer.client, reason)
        self._part(peer)

    def _part(self, peer: Peer) -> None:
        if self._peers.pop(peer.client, None) and peer.player:
            self._roster.remove(peer.player)

    # After a step

    def _resend(self, event: Restored) -> None:
        self._is_stale = True

    def _end_step(self) -> None:
        now = self._now()
        for peer in list(self._peers.values()):
            if now - peer.heard_at > (_SILENCE_SECONDS if peer.player else _HELLO_SECONDS):
                self._drop(peer, messages.SILENT)
        self._capture.is_heard = False
        if peers := [peer for peer in self._peers.values() if peer.player]:
            self._schedule.settle()
            self._roster.link()
            for peer, reason in self._send_snapshots(peers):
                self._drop(peer, reason)

    def _send_snapshots(self, peers: list[Peer]) -> list[tuple[Peer, str]]:
        """Returns those who are to be dropped."""
        capture, failed = self._capture, []
        for peer in peers if self._is_stale else ():
            peer.has_world = False
        self._is_stale = True  # if this is interrupted, changes are lost
        parts: dict[bool, tuple[Raw | None, Raw | None]] = {}  # by whether a client has the world
        if any(peer.has_world for peer in peers):
            shared = capture.changes()
            parts[True] = shared.poses, encoded(shared.changes)
        else:
            capture.restart()
        if not all(peer.has_world for peer in peers):
            shared = capture.whole()
            parts[False] = shared.poses, encoded(shared.changes)
        for peer, own in zip(peers, self._own_states(peers), strict=True):
            moved, changed = parts[peer.has_world]
            if own or moved or changed or self._tick - peer.sent_at >= _HEARTBEAT_SECONDS * self._rate:
                snapshot = Snapshot(self._tick, self._span, self._clock.time, own, moved, changed)  # type: ignore[arg-type]
                peer.has_world, peer.sent_at = True, self._tick
                try:
                    limits.SERVER_MESSAGE_BYTES.check(len(message := messages.encode(snapshot)), "the world")
                    peer.send(message)
                except (NetworkError, LimitError) as error:
                    failed.append((peer, str(error)))
        self._is_stale, capture.is_heard = False, True
        return failed

    def _own_states(self, peers: list[Peer]) -> list[OwnState | None]:
        world = self._app.world
        entities = [(peer.player and peer.player.entity) or 0 for peer in peers]
        if not any(controllers := [predictable_controller(world, entity) for entity in entities]):
            return [None] * len(peers)
        placed = poses.read_rows(world.columns(Transform), poses.rows_of(world, entities))[:, :7].tolist()
        bodies = world.resource(Simulation).bodies
        return [
            peer.own_state(entity, controller, pose, bodies) if controller else None
            for peer, entity, controller, pose in zip(peers, entities, controllers, placed, strict=True)
        ]


class _Serving:
    """A resource."""

    server: Server | None = None

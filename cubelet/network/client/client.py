"""An App whose world is a server's."""

import math
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from components.camera import CameraMode
from components.character import CharacterController
from cubelet.app import App
from cubelet.network import kinds, messages
from cubelet.network.client.address import Address
from cubelet.network.client.cache import AssetCache
from cubelet.network.client.commands import CommandSender
from cubelet.network.client.connection import Connection
from cubelet.network.client.playback import Playback
from cubelet.network.client.prediction import Prediction
from cubelet.network.client.replica import Replica
from cubelet.network.client.sockets import Socket
from cubelet.network.client.surroundings import Surroundings
from cubelet.network.messages import Fetch, Listing, Piece, Welcome
from cubelet.network.players import Player
from cubelet_core.browser import IN_BROWSER
from cubelet_core.errors import CubeletError, NetworkError
from cubelet_core.physics.backends import EngineName, installed_engines
from cubelet_core.raster.renderer import RendererName
from cubelet_core.text import printable
from ecs.clock import Clock
from ecs.warnings import Warnings
from ecs.world import World
from systems.camera import Cameras
from systems.character import WalkCharacters
from systems.drone import Drones
from systems.hud import Hud
from systems.physics import Physics
from systems.physics.simulation import Simulation
from systems.regions import Regions
from systems.vehicle import DriveVehicles

_MESSAGES_AT_ONCE = 4096  # in a step, so that a flood cannot keep the window from closing
_NOTICE = "connection"  # its key in the Hud


def join(
    address: str = "",
    name: str = "",
    *,
    components: Iterable[type] = (),
    events: Iterable[type] = (),
    size: tuple[int, int] = (320, 240),
    physics: EngineName | None = None,
    camera: CameraMode | None = None,
    renderer: RendererName = "cpu",
    threads: int | None = None,
) -> "Client":
    """Join a server, and return once its world and its assets are here.

    In a page, the default `address` is what follows "#join=" in the page's own, or else the page's own.
    `name` is up to 32 printable characters. `components` and `events` are those of the classes that the
    server replicates which this client is to get. The rest are as in `App`.
    """
    messages.check_name(name)
    open_socket: Callable[[Address, bytes], Socket]
    if IN_BROWSER:
        from cubelet.network.client.page_socket import PageSocket, given_to_page

        address, name, open_socket = *given_to_page(address, name), PageSocket
    else:
        try:
            from cubelet.network.client.desktop_socket import DesktopSocket
        except ImportError:
            raise NetworkError("joining needs websockets; run: pip install 'cubelet[network]'") from None
        open_socket = DesktopSocket
    parsed = Address.parse(address)
    options: dict[str, Any] = {"size": size, "physics": physics, "camera": camera}
    options |= {"renderer": renderer, "threads": threads}
    client = Client(partial(open_socket, parsed), str(parsed), name, components, events, **options)
    try:
        client.wait_for_world()
    except BaseException:
        client.close()
        raise
    return client


class Client(App):
    """What `join` returns: an App that shows a server's world. Each step sends its input, and takes news.

    It simulates nothing but its own player. If the link breaks it joins again, and if the server stops it
    quits. A step raises `NetworkError` if it is dropped, or if the server sends nonsense.
    """

    def __init__(
        self,
        open_socket: Callable[[bytes], Socket],
        server: str,
        name: str = "",
        components: Iterable[type] = (),
        events: Iterable[type] = (),
        now: Callable[[], float] = time.perf_counter,
        **options: Any,
    ) -> None:
        replicated = kinds.component_kinds(components), kinds.named(events, "events")
        self._cache = cache = AssetCache()
        try:
            # As the asset root, the cache bounds the side files that a server's models can name.
            own = [kind for key, kind in replicated[0].items() if kinds.is_games(key)]
            super().__init__(assets=cache.folder, components=own, **options)
        except BaseException:
            cache.close()
            raise
        world = self.world
        world.rewind({}, messages.FIRST_LOCAL_ENTITY)
        self._server, self._engine = server, options.get("physics")
        self._replica = Replica(world, *replicated, cache.path)
        self._surroundings, self._playback = Surroundings(self), Playback(world)
        self._connection = Connection(open_socket, name, now)
        self._commands = CommandSender(self._connection.send, now)
        self._prediction = Prediction(world, self._playback, self._commands, now)
        self._has_world = self._has_ended = False
        self._stop_simulating()
        self._schedule.add(self._begin_step, "input")

    @property
    def player(self) -> Player | None:
        """This client's own. It is None only until the world has come."""
        return self._surroundings.own

    @property
    def players(self) -> list[Player]:
        """All who are in the world, oldest first."""
        return list(self._surroundings.players.values())

    @property
    def connected(self) -> bool:
        """Whether the world is the server's present one. It stands still while the link is broken."""
        return self._has_world and self._connection.is_open

    def wait_for_world(self) -> None:
        """A page without JSPI cannot wait. There the world comes during `run`."""
        while not (self.connected or self._has_ended) and self._connection.wait(0.02):
            self._exchange(0.0)
        self.update()

    def close(self) -> None:
        """Leave the server, and delete its assets."""
        super().close()
        if self._closed:
            self._connection.close()
            self._own_physics.close()
            self._cache.close()

    def _stop_simulating(self) -> None:
        """Queries, such as the camera's for walls, go to the world that the player is predicted in."""
        world, predicted = self.world, self._prediction.copy.world
        for kind in (Simulation, Regions, WalkCharacters, DriveVehicles):
            self._schedule.remove(world.resource(kind))  # type: ignore[arg-type]
        self._schedule.remove(world.resource(Drones).fly)
        self._own_physics = world.resource(Physics)
        world.set_resource(predicted.resource(Physics))
        self.hud.default_status = predicted.resource(Hud).default_status

    def _begin_step(self, world: World, dt: float) -> None:
        if not self._has_ended:
            self._exchange(dt)

    def _exchange(self, dt: float) -> None:
        world, connection = self.world, self._connection
        clock = world.resource(Clock)
        try:
            self._receive(1 / clock.real_timestep)
            events = self._play(1 / clock.real_timestep)
        except CubeletError as error:
            self._has_ended = True
            connection.close()
            raise NetworkError(printable(f"{self._server}: {error}")) from None
        world.events.defer(events)
        world.run_hooks()
        self._surroundings.keep()
        entity = self.player.entity if self.player else None
        if connection.is_open:
            bindings, span = self._surroundings.bindings, self._playback.span
            self._commands.add(self.input.now, bindings, self._heading(entity), span)
        self._prediction.step(entity, dt if clock.rate and self.connected else 0.0)
        self._prediction.copy.world.resource(Clock).time = clock.time
        self._tell()
        world.events.flush()

    def _heading(self, entity: int | None) -> float | None:
        """The camera's yaw, if the player's character goes by it."""
        character = self.world.try_get(entity, CharacterController) if entity else None
        yaw = self.world.resource(Cameras).heading() if character and character.camera_relative else None
        return yaw if yaw is not None and math.isfinite(yaw) else None

    def _receive(self, rate: float) -> None:
        connection = self._connection
        connection.poll()
        for _ in range(_MESSAGES_AT_ONCE):
            if (received := connection.receive()) is None:
                return
            message, size = received
            if isinstance(message, Welcome):
                self._surroundings.own_id, self._has_world = message.player, False
                self._cache.abandon()
                self._playback.restart()
                self._commands.restart()
            elif isinstance(message, Piece):
                self._cache.receive_piece(message)
            elif isinstance(message, Listing):
                self._cache.receive_listing(message)
            else:
                self._playback.receive(message, size, rate)
                if message.changes:
                    if message.changes.is_whole:
                        self._prediction.restart()
                    wanted = self._cache.expect(message.changes.bundles)
                    for start in range(0, len(wanted), messages.MAX_BUNDLES):
                        connection.send(Fetch(wanted[start : start + messages.MAX_BUNDLES]))
                if message.own:
                    self._prediction.receive(message.own)

    def _play(self, rate: float) -> list[object]:
        """A snapshot waits for the files that it names. Returns the events."""
        playback, events = self._playback, []
        playback.advance(rate)
        while received := playback.take_due(lambda changes: self._cache.has(changes.bundles)):
            if changes := received.changes:
                if changes.is_whole:
                    self._replica.clear()
                    self._has_world = True
                events += self._replica.apply(changes) + self._surroundings.apply(changes)
                if changes.settings:
                    engine = self._engine or changes.settings.physics.engine
                    self._prediction.copy.choose_engine(engine if engine in installed_engines() else None)
            playback.settle(received)
            self.world.resource(Clock).time = received.time
        playback.interpolate()
        return events

    def _tell(self) -> None:
        connection, hud = self._connection, self.hud
        if connection.farewell is not None:
            self._has_ended = True
            self.world.ensure_resource(Warnings).add(printable(f"{self._server}: {connection.farewell}"))
            self.quit()
        elif not connection.is_open:
            hud.write(_NOTICE, "Connecting…", "top")
        elif awaited := self._cache.awaited_bytes:
            hud.write(_NOTICE, f"Downloading: {awaited / 1e6:.1f} MB to go", "top")
        else:
            hud.clear(_NOTICE)

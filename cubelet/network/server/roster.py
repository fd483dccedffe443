"""The players on a server, and the entities that obey them."""

import itertools
from collections import deque
from collections.abc import Callable

from cubelet.app import App
from cubelet.network.following import follow
from cubelet.network.players import Player, PlayerLeft
from cubelet.network.server.spawning import Source, Spawner
from cubelet_core.errors import CubeletError
from ecs.schedule import Schedule
from ecs.snapshot import Restored
from ecs.warnings import Warnings
from systems.input import PlayerInput
from systems.scene_changed import SceneChanged

_REMEMBERED = 1024  # entities that were players'


class Roster:
    def __init__(self, app: App, source: Source) -> None:
        self.players: list[Player] = []
        self.host: Player | None = None
        self._app, self._spawner, self._ids = app, Spawner(app, source), itertools.count(1)
        self._linked: list[int | None] | None = None  # the entities, as of the last `link`
        self._despawned: deque[int] = deque(maxlen=_REMEMBERED)
        self._handlers: dict[type, Callable[[object], None]] = {
            SceneChanged: self._enter_scene,
            Restored: self._mend_restored,
        }

    def open(self) -> None:
        self._spawner.take_scene()
        for kind, handler in self._handlers.items():
            self._app.world.events.subscribe(kind, handler)

    def add(self, name: str, given: PlayerInput) -> Player:
        number = next(self._ids)
        player = Player(number, name.strip() or f"Player {number}", given)
        self.players.append(player)
        self._linked = None
        return player

    def remove(self, player: Player) -> None:
        self.players.remove(player)
        self._linked = None
        try:
            self._app.world.events.emit(PlayerLeft(player))
        finally:
            self._app.world.resource(Schedule).put_off(lambda: self._despawn(player))

    def respawn(self, player: Player) -> None:
        """A faulty prefab makes a spectator, since the game has no call around which to catch the error."""
        self._despawn(player)
        try:
            player.entity = self._spawner.spawn(player, self._entities())
        except CubeletError as error:
            self._app.world.ensure_resource(Warnings).add(f"a player gets no entity: {error}", fault=True)
        self.link()

    def link(self) -> None:
        """Take up what the game has assigned or despawned."""
        world = self._app.world
        for player in self.players:
            if player.entity is not None:
                player.entity = int(player.entity) if world.alive(player.entity) else None
        if (entities := [player.entity for player in self.players]) == self._linked:
            return
        self._linked = entities
        self._app.input.remote = {
            member: player.input
            for player in self.players
            if player.entity is not None and player is not self.host
            for member in (player.entity, *world.descendants(player.entity))
        }
        if self.host:
            world.resource(Schedule).settle()
            follow(world, self.host.entity, [each for each in self._entities() if each != self.host.entity])

    def close(self) -> None:
        for kind, handler in self._handlers.items():
            self._app.world.events.unsubscribe(kind, handler)
        for player in self.players:
            if player is not self.host:
                self._despawn(player)
        self.players[:] = [self.host] if self.host else []
        self._app.input.remote = {}

    def _entities(self) -> list[int]:
        alive = self._app.world.alive
        return [each.entity for each in self.players if each.entity is not None and alive(each.entity)]

    def _despawn(self, player: Player) -> None:
        entity, player.entity = player.entity, None
        if entity is not None:
            self._despawned.append(entity)
            self._app.world.despawn(entity)

    def _enter_scene(self, event: object) -> None:
        self._spawner.take_scene(self._entities())
        self._respawn_lost(event)

    def _mend_restored(self, event: object) -> None:
        """A snapshot may hold entities whose players have left, or have others by now."""
        world = self._app.world
        world.despawn_batch({*self._despawned}.difference(self._entities()))
        # The ids from here on are given out again.
        self._despawned = deque((each for each in self._despawned if each < world.next_id()), _REMEMBERED)
        self._respawn_lost(event)

    def _respawn_lost(self, event: object) -> None:
        self._linked = None
        lost = [
            each for each in self.players if each.entity is None or not self._app.world.alive(each.entity)
        ]
        for player in lost:
            player.entity = None  # after a restore, its id may be given out again
        for player in lost:
            self.respawn(player)

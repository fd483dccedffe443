"""What a client takes over from its server beside entities: the pace, the controls, text and the players."""

from pathlib import Path, PurePosixPath

from components.camera import Camera
from components.physics import PhysicsSettings
from cubelet.app import App
from cubelet.network.following import follow
from cubelet.network.messages import Changes, Controls, PlayerEntry, Settings
from cubelet.network.players import Player, PlayerJoined, PlayerLeft
from cubelet_core.text import printable
from ecs.clock import Clock
from ecs.component import check
from ecs.schedule import Schedule
from systems.input import PlayerInput
from systems.input.bindings import DEFAULT_BINDINGS, is_known, unsigned
from systems.scene_changed import SceneChanged


class Surroundings:
    def __init__(self, app: App) -> None:
        self.settings = Settings(PhysicsSettings(), False, 1.0)
        self.bindings: dict[str, tuple[str, ...]] = dict(DEFAULT_BINDINGS)
        """The server's."""
        self.own_id: int | None = None
        self.players: dict[int, Player] = {}
        self._app, self._cameras = app, app.world.watch(Camera)
        self._help: dict[str, str] = {}
        self._texts: list[str] = []  # their keys in the Hud
        self._has_players = self._is_followed = False

    @property
    def own(self) -> Player | None:
        return self.players.get(self.own_id or -1)

    def apply(self, changes: Changes) -> list[object]:
        """Returns the events."""
        app, events = self._app, list[object]()
        if changes.settings:
            check(changes.settings.physics)
            self.settings, physics = changes.settings, app.world.resource(PhysicsSettings)
            physics.gravity, physics.timestep = self.settings.physics.gravity, self.settings.physics.timestep
        if changes.controls:
            self._apply_controls(changes.controls)
        if changes.texts is not None:
            for key in self._texts:
                app.hud.clear(key)
            self._texts = [f"server's {anchor}" for anchor in changes.texts]
            for key, (anchor, text) in zip(self._texts, changes.texts.items(), strict=True):
                app.hud.write(key, text, anchor)
        if changes.scene is not None:
            events.append(SceneChanged(Path(PurePosixPath(printable(changes.scene).replace("\\", "/")).name)))
        if changes.scene is not None or changes.is_whole:
            app.cut_camera()
        if changes.players is not None:
            events += self._apply_players(changes.players)
        return events

    def keep(self) -> None:
        """In each step. Only the server can pause, and its cameras know nothing of this player."""
        world, clock = self._app.world, self._app.world.resource(Clock)
        clock.paused, clock.time_scale = self.settings.paused, self.settings.time_scale
        clock.timestep = self.settings.physics.timestep
        if self._cameras or not self._is_followed:
            world.resource(Schedule).settle()
            own = self.own
            others = [each.entity for each in self.players.values() if each is not own and each.entity]
            follow(world, own.entity if own else None, others)
            self._cameras.take()
            self._is_followed = True

    def _apply_controls(self, controls: Controls) -> None:
        """Only what has changed is bound, so the client's own bindings stay. Escape stays its way out."""
        app = self._app
        app.title, app.hud.capture_pointer = printable(controls.title), controls.capture_pointer
        for action, bound in controls.bindings.items():
            if bound != self.bindings.get(action):
                known = filter(is_known, bound)  # a hint for each of the others would take long to find
                app.input.bind(action, *(each for each in known if unsigned(each) != "escape"))
        for keys in self._help.keys() - controls.help.keys():
            app.hud.help.pop(keys, None)
        app.hud.help.update(controls.help)
        self.bindings, self._help = controls.bindings, controls.help

    def _apply_players(self, entries: list[PlayerEntry]) -> list[object]:
        old, self.players, given = self.players, {}, self._app.input
        for entry in entries:
            player, name, is_own = old.get(entry.id), printable(entry.name), entry.id == self.own_id
            # A server that was started again gives out the same ids to other people.
            if player is None or player.name != name or (player.input is given) != is_own:
                player = Player(entry.id, name, given if is_own else PlayerInput(given.bindings))
            player.entity, self.players[entry.id] = entry.entity, player
        is_first, self._has_players, self._is_followed = not self._has_players, True, False
        left = [PlayerLeft(each) for each in old.values() if self.players.get(each.id) is not each]
        joined = [PlayerJoined(each) for each in self.players.values() if old.get(each.id) is not each]
        return [] if is_first else [*left, *joined]

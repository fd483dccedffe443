"""Turns a world into the parts of a snapshot that all clients share."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple

from msgspec import Raw
from msgspec.structs import replace

from components.material import Material
from components.physics import PhysicsSettings
from cubelet.app import App
from cubelet.network.fields import FieldWriter
from cubelet.network.messages import MAX_TEXT, Changes, Controls, PlayerEntry, Settings, encode
from cubelet.network.players import Player
from cubelet.network.server.assets import SharedAssets
from cubelet.network.server.entities import EntityCapture
from cubelet_core.errors import InvalidValueError
from systems.physics.backend import BackendChoice
from systems.scene_changed import SceneChanged

_NOTHING = Changes()


class Shared(NamedTuple):
    """Each is None where there is nothing new."""

    poses: Raw | None
    changes: Changes | None


class Capture:
    """Call `restart` while no client has the world, and else `changes`. Either may be followed by `whole`."""

    def __init__(
        self, app: App, components: Mapping[str, type], events: Mapping[str, type], players: Sequence[Player]
    ) -> None:
        self._app, self._players = app, players
        self.assets = SharedAssets(app.world)
        self._entities = EntityCapture(app.world, components, self.assets)
        self._writer = FieldWriter(self.assets.public_name)
        self.is_heard = False
        """Whether any client has the world. Events are kept only then."""
        self._events: list[tuple[str, object]] = []
        self._scene: str | None = None
        self._state: dict[str, Any] = {}
        self._materials: dict[str, Material] = {}  # copies, as they were sent
        self._handlers = {kind: partial(self._keep_event, name) for name, kind in events.items()}
        for kind, handler in self._handlers.items():
            app.world.events.subscribe(kind, handler)
        app.world.events.subscribe(SceneChanged, self._note_scene)

    def restart(self) -> None:
        self._entities.restart()
        self._state, self._events, self._scene = self._present_state(), [], None
        self._materials = {name: copy(material) for name, material in self._app.materials.items()}

    def changes(self) -> Shared:
        state, changes = self._present_state(), Changes(scene=self._scene)
        for name, value in state.items():
            if value != self._state[name]:
                setattr(changes, name, value)
        events, self._events, self._state, self._scene = self._events, [], state, None
        self._entities.changes(changes)
        self._find_materials(changes)
        changes.events = [(name, self._writer.whole(event)) for name, event in events]
        changes.bundles = self.assets.take_named()
        poses = self._entities.motion.changes()
        return Shared(Raw(encode(poses)) if poses else None, None if changes == _NOTHING else changes)

    def whole(self) -> Shared:
        changes = Changes(is_whole=True, **self._state)
        self._entities.whole(changes)
        changes.materials = {name: self._writer.whole(each) for name, each in self._materials.items()}
        changes.bundles = self.assets.take_named()
        return Shared(Raw(encode(self._entities.motion.whole())), changes)

    def close(self) -> None:
        self._entities.close()
        self.assets.close()
        for kind, handler in self._handlers.items():
            self._app.world.events.unsubscribe(kind, handler)
        self._app.world.events.unsubscribe(SceneChanged, self._note_scene)

    def _present_state(self) -> dict[str, Any]:
        """By the fields of `Changes`."""
        app, hud = self._app, self._app.hud
        physics = app.world.resource(PhysicsSettings)
        engine = app.world.resource(BackendChoice).settled or physics.engine
        help_lines = {str(keys)[:MAX_TEXT]: str(meaning)[:MAX_TEXT] for keys, meaning in hud.help.items()}
        bindings = dict(app.input.bindings.items())
        return {
            "settings": Settings(replace(physics, engine=engine), app.paused, app.time_scale),
            "controls": Controls(str(app.title)[:MAX_TEXT], bindings, help_lines, bool(hud.capture_pointer)),
            "texts": {anchor: text[:MAX_TEXT] for anchor, text in hud.texts().items()},
            "players": [PlayerEntry(each.id, each.name, each.entity) for each in self._players],
        }

    def _find_materials(self, changes: Changes) -> None:
        now, sent = dict(self._app.materials.items()), self._materials
        if now != sent:
            for name in sent.keys() - now.keys():
                changes.materials[name] = None
                del sent[name]
            for name, material in now.items():
                if material != sent.get(name):
                    changes.materials[name], sent[name] = self._writer.whole(material), copy(material)

    def _keep_event(self, name: str, event: object) -> None:
        if self.is_heard:
            self._events.append((name, event))

    def _note_scene(self, event: SceneChanged) -> None:
        self._scene = event.path.name


def encoded(changes: Changes | None) -> Raw | None:
    try:
        return Raw(encode(changes)) if changes else None
    except (TypeError, OverflowError, UnicodeError) as error:
        raise InvalidValueError(f"the world holds a value that cannot be sent: {error}") from None

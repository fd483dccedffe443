"""What the commands do with the clips, cameras and lights of a file's models."""

from collections.abc import Collection
from contextlib import suppress

from components.animation import Animator, ImportFromModel
from components.geometry import Geometry
from components.meshes import MeshRenderer
from cubelet.app import App
from cubelet_core.assets.rig import Rig
from cubelet_core.errors import CubeletError, InvalidValueError
from ecs.world import World
from systems.animation.clips import ClipSet
from systems.hud import Hud

_FADE = 0.2  # seconds


def play_clip(app: App, clip: str | int) -> None:
    """Play a clip on every model that has it. Text that names no clip may be an index."""
    hints, played = [], False
    for entity, rig in _rigs(app):
        clips = ClipSet(rig, [])
        is_index = isinstance(clip, str) and clip.isdecimal() and not clips.find(clip)
        if clips.find(wanted := int(clip) if is_index else clip):
            if not app.world.has(entity, Animator):
                app.world.add(entity, Animator())
            app.world.get(entity, Animator).play(wanted)
            played = True
        elif rig.clips:
            hints.append(clips.hint(wanted))
    if not played:
        raise InvalidValueError(f"{app.title}: there is no clip {clip!r}{hints[0] if hints else ''}")


def import_objects(app: App, kinds: Collection[str]) -> None:
    """Use the models' own "cameras" and "lights"."""
    for entity, rig in _rigs(app):
        if any(getattr(rig, kind) for kind in kinds):
            app.world.add(entity, ImportFromModel("cameras" in kinds, "lights" in kinds))
    if not any(app.world.query(ImportFromModel)):
        raise InvalidValueError(f"{app.title}: there are no {' or '.join(kinds)} in it to use")
    app.update()


class ClipBrowser:
    """A system that plays a lone model's clips, and steps through them by key."""

    def __init__(self, app: App, entity: int, rig: Rig) -> None:
        self._input, self._entity, self._clips = app.input, entity, rig.clips
        if not app.world.has(entity, Animator):
            app.world.add(entity, Animator(0))
        found = ClipSet(rig, []).find(app.world.get(entity, Animator).clip or 0)
        self._index = rig.clips.index(found[0]) if found else 0
        app.input.bind("next_clip", "n", "tab", "pad_rb")
        app.input.bind("previous_clip", "b", "pad_lb")
        app.hud.help["N or Tab, B"] = "next clip, previous clip"
        self._show(app.world)

    @classmethod
    def add_to(cls, app: App) -> None:
        with suppress(CubeletError):  # a model whose rig cannot be read is still worth showing
            for entity, rig in _rigs(app):
                if rig.clips:
                    app.add_system(cls(app, entity, rig))

    def __call__(self, world: World, dt: float) -> None:
        if step := self._input.pressed("next_clip") - self._input.pressed("previous_clip"):
            self._index = (self._index + step) % len(self._clips)
            world.get(self._entity, Animator).play(self._index, _FADE)
            self._show(world)

    def _show(self, world: World) -> None:
        name = self._clips[self._index].name or "Clip"
        world.resource(Hud).status = f"{name} ({self._index + 1} of {len(self._clips)}; N, B)"


def _rigs(app: App) -> list[tuple[int, Rig]]:
    app.update()
    found = ((entity, geometry.model.rig) for entity, geometry, _ in app.world.query(Geometry, MeshRenderer))
    return [(entity, rig) for entity, rig in found if rig]

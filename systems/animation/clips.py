"""From an `Animator`'s fields to its rows in the tables. What it names in vain is reported once."""

from functools import partial
from pathlib import PureWindowsPath

import numpy as np
from msgspec.structs import force_setattr

from components.animation import AnimationAction, Animator, Playback
from cubelet_core.animation.instances import BoundClip
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.rig import Clip, Rig
from cubelet_core.errors import CubeletError
from cubelet_core.text import did_you_mean
from ecs.world import World
from systems.animation.group import Group
from systems.diagnostics import Notices

Found = tuple[Clip, Rig]  # with the rig of the file that it is in


class ClipSet:
    """A rig's own clips, and then those of other files. A file's stem also names its first clip."""

    def __init__(self, rig: Rig, others: list[tuple[str, Rig]]) -> None:
        self.clips = [
            (clip, source) for source in (rig, *(other for _, other in others)) for clip in source.clips
        ]
        stems = [
            (PureWindowsPath(path).stem, (other.clips[0], other)) for path, other in others if other.clips
        ]
        self.by_name = dict(
            reversed([*((found[0].name, found) for found in self.clips if found[0].name), *stems])
        )

    def find(self, clip: str | int) -> Found | None:
        if isinstance(clip, str):
            return self.by_name.get(clip)
        return self.clips[clip] if 0 <= clip < len(self.clips) else None

    def hint(self, clip: str | int) -> str:
        if near := isinstance(clip, str) and did_you_mean(clip, self.by_name):
            return near
        names = [found.name or str(index) for index, (found, _) in enumerate(self.clips)]
        return (
            f"; its clips are {', '.join(names[:8])}{' ...' * (len(names) > 8)}" if names else "; it has none"
        )


class Playbacks:
    def __init__(self, world: World, group: Group) -> None:
        self._world, self._group, self._notices = world, group, world.ensure_resource(Notices)
        self._sets: dict[tuple[str, ...], ClipSet] = {}

    def read(self, entity: int, slot: int, animator: Animator | None) -> None:
        group, instances = self._group, self._group.instances
        playbacks: list[Playback] = [animator, *animator.actions] if animator else []
        found = [
            (each, row) for each in playbacks if animator and (row := self._action(entity, animator, each))
        ]
        instances.set_actions(slot, [row for _, row in found])
        group.make_room()
        group.playbacks[slot] = None
        for column, (playback, _) in enumerate(found):
            group.playbacks[slot, column] = playback
        instances.morphs[slot] = np.nan
        for name, weight in animator.morph_weights.items() if animator else ():
            if name not in group.rig.weight_names:
                hint = partial(did_you_mean, name, group.rig.weight_names)
                self._notices.warn(
                    self._world, entity, f"its model has no morph target {name!r}", fault=True, hint=hint
                )
            instances.morphs[slot, [known == name for known in group.rig.weight_names]] = weight

    def _action(self, entity: int, animator: Animator, playback: Playback) -> tuple[float, ...] | None:
        """A row of `ACTION`. It also brings the time within the clip."""
        if playback.clip is None or not (bound := self._bind(entity, animator, playback.clip)):
            return None
        time, duration, loop = playback.time, bound.clip.duration, playback.loop
        time = time % duration if loop and duration else min(max(time, 0.0), duration)
        if time != playback.time:
            force_setattr(playback, "time", time)
        force_setattr(playback, "finished", not loop and time == (duration if playback.speed >= 0 else 0))
        nodes = playback.nodes if isinstance(playback, AnimationAction) else ()
        mask = self._group.instances.mask(self._nodes(entity, nodes)) if nodes else -1
        return (
            time,
            playback.speed,
            duration,
            playback.weight,
            playback.fade,
            0,
            0,
            bound.number,
            mask,
            loop,
            0,
        )

    def _bind(self, entity: int, animator: Animator, clip: str | int) -> BoundClip | None:
        if (paths := animator.clip_paths) not in self._sets:
            others = [(path, rig) for path in paths if (rig := self._other_rig(entity, path))]
            self._sets[paths] = ClipSet(self._group.rig, others)
        if not (found := self._sets[paths].find(clip)):
            hint = partial(self._sets[paths].hint, clip)
            self._notices.warn(self._world, entity, f"its model has no clip {clip!r}", fault=True, hint=hint)
            return None
        bound = self._group.instances.bind(*found)
        if len(bound.clip.tracks) and not bound.track_count:
            cause = f"the clip {clip!r} moves no node of its model; nodes are matched by name"
            self._notices.warn(self._world, entity, cause)
        return bound

    def _other_rig(self, entity: int, path: str) -> Rig | None:
        library = self._world.resource(AssetLibrary)
        try:
            rig = library.model(path).rig
        except CubeletError as error:
            self._notices.warn(self._world, entity, f"clips {error}", fault=True)
            return None
        finally:
            library.release()
        for warning in rig.warnings if rig else ():
            self._notices.warn(self._world, entity, warning)
        return rig

    def _nodes(self, entity: int, names: tuple[str, ...]) -> list[int]:
        known = self._group.rig.by_name
        for name in names:
            if name not in known:
                hint = partial(did_you_mean, name, known)
                self._notices.warn(
                    self._world, entity, f"its model has no node {name!r}", fault=True, hint=hint
                )
        return [known[name] for name in names if name in known]

"""Playing a model's clips, and taking hold of its nodes."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from msgspec import Meta

from components.meshes import MeshRenderer
from components.transform import Transform
from components.values import FilePath, Finite, Fraction
from cubelet_core.errors import InvalidValueError
from ecs.component import Component

ClipName = str | int
"""A clip's name, or its index."""
_Runtime = Meta(extra={"runtime": True})


class Playback(Component):
    """One clip as it plays."""

    clip: str | int | None = None
    """A name or an index. None plays nothing, and an unknown one warns."""
    time: Finite = 0
    """Seconds into the clip. Each step moves it on."""
    speed: Finite = 1
    """1 is as authored, 0 holds the pose, and less than 0 plays backwards."""
    loop: bool = True
    """Otherwise it holds its last pose, and `AnimationEnded` is emitted."""
    weight: Fraction = 1
    """In the mix. Where the weights on a property add up to less than 1, the rest pose fills in; where to
    more, they are scaled down.
    """
    fade: Finite = 0
    """What `weight` gains in a second, until it is 0 or 1."""
    finished: Annotated[bool, _Runtime] = False
    """Whether it does not loop and has reached its end. It is only to be read."""


class AnimationAction(Playback):
    """A further clip of an `Animator`. It is removed once it has faded out."""

    nodes: tuple[str, ...] = ()
    """With any, it is a layer: it covers the other clips on these nodes and all below them."""


class Animator(Playback):
    """Plays clips on the glTF model of its entity: its own `clip`, mixed with the `actions` by weight.

    Time moves on at the start of each fixed step, and a display shows the pose between two steps. All of the
    state is in these fields, so saves, snapshots and replays keep it.
    """

    requires = (Transform,)

    actions: tuple[AnimationAction, ...] = ()
    clip_paths: tuple[FilePath, ...] = ()
    """Other files whose clips it can play. Their nodes are matched by name and nothing is retargeted, so the
    skeletons should have the same rest pose. A file's stem also names its first clip, since Mixamo calls
    every clip "mixamo.com". Indices count on from the model's own clips.
    """
    morph_weights: dict[str, Finite] = {}  # noqa: RUF012 - msgspec copies it
    """By the target's name, or its index as text. They replace the clips'."""

    def play(self, clip: ClipName, fade: float = 0, *, loop: bool = True, speed: float = 1) -> None:
        """Cross-fade to a clip in `fade` seconds. One that is playing already goes on; layers stay."""
        _check_fade(fade)
        mixed = self._mixed()
        going_on = next((each for each in mixed if each.clip == clip and not each.finished), None)
        if going_on is self and (self.fade > 0 or (self.weight == 1 and len(mixed) == 1)):
            if (self.loop, self.speed) != (loop, speed):
                self.loop, self.speed = loop, speed
            return
        leaving = [_faded_out(each, fade) for each in mixed if each is not going_on and fade and each.weight]
        weight = (going_on.weight if going_on else 0) if fade else 1
        self.clip, self.loop, self.speed = clip, loop, speed
        self.time = going_on.time if going_on else _start(speed, loop)
        self.weight, self.fade, self.finished = weight, (1 - weight) / fade if fade else 0, False
        self.actions = (*leaving, *self._layers())

    def blend(self, weights: Mapping[ClipName, float]) -> None:
        """Mix just these clips, looping, by weights from 0 to 1. Those that were playing keep their time."""
        known = {each.clip: each for each in self._mixed()}
        actions = [
            AnimationAction(clip, known[clip].time, known[clip].speed, weight=weight)
            if clip in known
            else AnimationAction(clip, weight=weight)
            for clip, weight in weights.items()
        ]
        self.actions = (*actions, *self._layers())  # which checks them
        first = actions[0] if actions else Playback()
        self.clip, self.time, self.speed, self.weight = first.clip, first.time, first.speed, first.weight
        self.loop, self.fade, self.actions = True, 0, self.actions[bool(actions) :]

    def play_layer(
        self,
        clip: ClipName,
        nodes: str | Sequence[str],
        fade: float = 0,
        *,
        loop: bool = True,
        speed: float = 1,
    ) -> None:
        """Play a clip on these nodes and all below them, over the other clips, in place of their layer."""
        _check_fade(fade)
        roots = (nodes,) if isinstance(nodes, str) else tuple(nodes)
        if not roots:
            raise InvalidValueError("a layer needs the name of at least one node")
        old = [each for each in self.actions if each.nodes == roots]
        if any(each.clip == clip and each.fade >= 0 and not each.finished for each in old):
            return
        weight, rate = (0, 1 / fade) if fade else (1, 0)
        layer = AnimationAction(clip, _start(speed, loop), speed, loop, weight, rate, nodes=roots)
        leaving = [_faded_out(each, fade) for each in old if fade and each.weight]
        self.actions = (*(each for each in self.actions if each.nodes != roots), *leaving, layer)

    def stop(self, clip: ClipName | None = None, fade: float = 0) -> None:
        """Fade a clip out in `fade` seconds, layer or not; by default all, back to the rest pose."""
        _check_fade(fade)
        playing: list[Playback] = [self, *self.actions]
        stopped = [each for each in playing if each.clip is not None and clip in (None, each.clip)]
        kept = [each for each in self.actions if not any(each is other for other in stopped)]
        self.actions = (*kept, *(_faded_out(each, fade) for each in stopped if fade and each.weight))
        if stopped and stopped[0] is self:
            self.clip, self.time, self.weight, self.fade = None, 0, 1, 0

    def _mixed(self) -> list[Playback]:
        playing: list[Playback] = [self, *(each for each in self.actions if not each.nodes)]
        return [each for each in playing if each.clip is not None]

    def _layers(self) -> list[AnimationAction]:
        return [each for each in self.actions if each.nodes]


class ModelNode(Component):
    """Makes its entity stand for a node of its parent's model, as `App.node` does.

    Its Transform follows the node, and writing to that moves the node. The Transform that it starts with
    moves the node too, in the node's own space. Its MeshRenderer hides the node or gives it a material.
    """

    requires = (MeshRenderer, Transform)

    node: str | int
    """A name as the file spells it, or an index."""
    offset: Annotated[tuple[float, ...] | None, _Runtime] = None
    """The 3x4 matrix by which the node has been moved. The engine keeps this and the next."""
    placed: Annotated[tuple[float, ...] | None, _Runtime] = None
    """The position, rotation and scale that the Transform was last seen with."""


class ImportFromModel(Component):
    """Spawns entities for the cameras and the lights in its entity's model, and is then removed."""

    cameras: bool = True
    """The first becomes the main camera."""
    lights: bool = True
    """`KHR_lights_punctual`'s intensities are taken as Three.js takes them. Shadows start switched off."""


def _check_fade(fade: float) -> None:
    if not (fade == 0 or 1e-9 < fade < 1e9):
        raise InvalidValueError(f"a fade takes 0 or more seconds, not {fade!r}")


def _start(speed: float, loop: bool) -> float:
    """Backwards, a clip starts at its end, to which any later time is brought."""
    return 1e30 if speed < 0 and not loop else 0


def _faded_out(playback: Playback, seconds: float) -> AnimationAction:
    rate = min(-playback.weight / seconds, playback.fade)
    nodes = playback.nodes if isinstance(playback, AnimationAction) else ()
    clip, time, speed, loop = playback.clip, playback.time, playback.speed, playback.loop
    return AnimationAction(clip, time, speed, loop, playback.weight, rate, playback.finished, nodes)

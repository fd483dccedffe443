"""Animating a component's field."""

from typing import Annotated, Literal, get_args

from msgspec import Meta

from components.values import Finite, HexCode, NonNegative
from cubelet_core.errors import InvalidValueError
from ecs.component import Component

# fmt: off
Easing = Literal[
    "linear",
    "sine_in", "sine_out", "sine_in_out",
    "quad_in", "quad_out", "quad_in_out",
    "cubic_in", "cubic_out", "cubic_in_out",
    "quart_in", "quart_out", "quart_in_out",
    "quint_in", "quint_out", "quint_in_out",
    "expo_in", "expo_out", "expo_in_out",
    "circ_in", "circ_out", "circ_in_out",
    "back_in", "back_out", "back_in_out",
    "elastic_in", "elastic_out", "elastic_in_out",
    "bounce_in", "bounce_out", "bounce_in_out",
]
# fmt: on
_EASINGS = get_args(Easing)
TweenValue = Finite | Annotated[tuple[Finite, ...], Meta(min_length=1, max_length=16)] | HexCode


class TweenTrack(Component):
    """Takes one field of one of the entity's components to a value."""

    field: str
    """Such as "Billboard.opacity", "Transform.position.y" or "MeshRenderer.material.color". A game's own
    components work too. One that is not there, or cannot take the value, warns, and other tracks still play.
    """
    to: TweenValue
    """A number, several, or a colour such as "#ff8800". One number stands for all of a vector's. Euler angles
    are passed through, so 360 is a whole turn; a quaternion is reached the shortest way. Colours mix as sRGB
    and keep their alpha, and an integer field is rounded down.
    """
    duration: NonNegative = 1
    """Seconds for one pass."""
    easing: Easing = "linear"
    """One that overshoots stays within the field's range."""
    delay: NonNegative = 0
    """Seconds before the first pass."""
    repeat: Annotated[int, Meta(ge=-1, le=2**53)] = 0
    """How many more passes follow the first; -1 for ever."""
    yoyo: bool = False
    """Every second pass runs backwards, so with a `repeat` of 1 it goes there and back."""
    start: TweenValue | None = None
    """By default, what the field holds when the delay is over."""

    def __post_init__(self) -> None:
        if not (isinstance(self.field, str) and "." in self.field):
            raise InvalidValueError(
                f'a tween\'s field names a component too, as in "Transform.scale"; not {self.field!r:.80}'
            )
        if self.easing not in _EASINGS:
            raise InvalidValueError(
                f"there is no easing {self.easing!r:.80}; they are named like quad_out and sine_in_out"
            )


class Tween(TweenTrack):
    """Plays its own track and the further `tracks`. Then it is removed, and `TweenEnded` is emitted.

    Adding another replaces it, and removing it stops it where it is. Tweens run at the start of the "control"
    phase, so a tweened kinematic body carries and pushes what it touches.
    """

    tracks: tuple[TweenTrack, ...] = ()
    """They play side by side, or in turn by their delays."""
    despawn: bool = False
    """Whether its entity is despawned at the end, after the event."""
    while_paused: bool = False
    """It goes by real time, as a menu does, whatever `App.paused` and `App.time_scale` are."""
    time: NonNegative = 0
    """Seconds since it began. Each step moves it on."""
    found: tuple[TweenValue | None, ...] = ()
    """For each track, what its field held when it began. The engine keeps this."""

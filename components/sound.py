"""Something that is heard."""

from typing import Annotated

from msgspec import Meta

from components.values import FilePath, Fraction, NonNegative, Positive
from ecs.component import Component

PlaybackRate = Annotated[float, Meta(ge=0.1, le=4)]
ConeAngle = Annotated[float, Meta(ge=0, le=360)]


class Sound(Component):
    """Plays a WAV, Ogg Vorbis, MP3 or FLAC file from its entity's place, as the main camera hears it.

    At a distance d its amplitude is volume · min_distance / (min_distance + rolloff_factor · (d -
    min_distance)). It is mixed down to mono and panned with equal power, and within `min_distance` it moves
    towards the middle.
    """

    audio_path: FilePath = ""
    autoplay: bool = False
    """It starts by itself, if it is at its beginning."""
    loop: bool = False
    volume: Fraction = 1
    pitch: PlaybackRate = 1
    """Each change of more than 1% resamples the file and restarts the voice from where it was, which can
    click.
    """
    playback_rate: PlaybackRate = 1
    """This and `pitch` are multiplied. Both change speed and pitch together, as with a tape."""
    muted: bool = False
    """It plays on unheard."""
    enabled: bool = True
    """False holds it where it is."""
    is_3d: Annotated[bool, Meta(extra={"key": "is3D"})] = True
    """Whether distance and direction count. Without it, or without a Transform, a stereo file is heard as it
    is.
    """
    min_distance: Positive = 1
    """Metres within which it has its full volume."""
    max_distance: Positive = 10_000
    """Metres beyond which it is silent. It fades out over the last tenth."""
    rolloff_factor: Fraction = 1
    """At 1 its amplitude halves with each doubling of the distance, and at 0 it stays."""
    cone_inner_angle: ConeAngle = 360
    """The full angle about the entity's +Z, in degrees, within which it has its full volume."""
    cone_outer_angle: ConeAngle = 360
    """The volume goes evenly from the inner cone to this one."""
    cone_outer_gain: Fraction = 0
    """The share of its volume outside the outer cone."""
    plays_when_paused: bool = False
    """It is still heard while `App.paused` is set."""
    is_playing: bool = False
    """Clear it to pause, and set it to go on. The engine clears it at the end, and emits `SoundEnded`."""
    current_time: NonNegative = 0
    """Seconds into the file. Assigning it seeks. Steps move it on whether or not anything is heard, so
    `SoundEnded` comes in the same step on every machine and in a replay.
    """
    duration: NonNegative = 0
    """The file's length in seconds, which the engine writes."""

    def play(self, start: float = 0) -> None:
        """Play from `start` seconds into the file, also if it is playing already."""
        self.current_time, self.is_playing = start, True

    def stop(self) -> None:
        """Stop and rewind. This clears `autoplay`, which would start it again."""
        self.autoplay, self.is_playing, self.current_time = False, False, 0

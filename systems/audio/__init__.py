"""Sounds, one-shots and music.

Steps move a `Sound`'s time on, with or without a device, so a game goes the same way unheard. While a
display plays, each frame then makes the mixer's voices agree with the world.
"""

from components.sound import Sound
from ecs.schedule import Schedule
from ecs.world import World
from systems.audio.files import find_sound_file
from systems.audio.resource import Audio
from systems.audio.sounds import PlaySounds, SoundEnded

__all__ = ["Audio", "SoundEnded", "install"]


def install(world: World, schedule: Schedule) -> None:
    """The system joins the schedule with the first `Sound`."""
    audio = world.ensure_resource(Audio, world)

    def start(*_: object) -> None:
        if audio.sounds is None:
            audio.sounds = PlaySounds(world)
            schedule.add(audio.sounds, "control", first=True)

    world.on_add(Sound, start)
    for entity, sound in world.query(Sound):
        start()
        find_sound_file(world, sound.audio_path, entity)  # so that loading tells of a missing one

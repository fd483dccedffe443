"""Finds sound files. One that is missing or faulty is a warning, and silence."""

from typing import TYPE_CHECKING

from cubelet_core import limits
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.errors import CubeletError
from ecs.warnings import Warnings
from ecs.world import World
from systems.diagnostics import Notices

if TYPE_CHECKING:
    from cubelet_core.audio.files import SoundFile


def find_sound_file(
    world: World, written: str, entity: int | None = None, *, streamed: bool = False
) -> "SoundFile | None":
    from cubelet_core.audio.files import read_sound_file

    if not written:
        return None
    try:
        file = world.ensure_resource(AssetLibrary).load(written, read_sound_file)
        if not streamed:
            limits.SOUND_SECONDS.check(file.duration, repr(written))
    except CubeletError as error:
        warn_of_silence(world, error, entity)
        return None
    return file


def warn_of_silence(world: World, error: CubeletError, entity: int | None = None) -> None:
    cause = f"sound {error}; it stays silent"
    if entity is None:
        world.ensure_resource(Warnings).add(cause)
    else:
        world.ensure_resource(Notices).warn(world, entity, cause)

"""Reads a sound file's length from its header, which takes no decoder and no device."""

from dataclasses import dataclass
from pathlib import Path

from tinytag import TinyTag, TinyTagException

from cubelet_core.errors import AssetError


@dataclass(frozen=True)
class SoundFile:
    path: Path
    duration: float  # seconds


def read_sound_file(path: Path) -> SoundFile:
    try:
        header = TinyTag.get(path, tags=False)
    except (TinyTagException, OSError) as error:
        raise AssetError(f"{path}: cannot be read as WAV, Ogg, MP3 or FLAC: {error}") from None
    if not (duration := header.duration) or duration < 0:
        raise AssetError(f"{path}: there is no sound in it")
    if path.suffix.lower() == ".wav" and header.bitrate:  # one that was written to a pipe claims 4 GiB
        duration = min(duration, header.filesize / (125 * header.bitrate))
    return SoundFile(path, duration)

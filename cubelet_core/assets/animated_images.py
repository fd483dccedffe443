"""Animated GIF and WebP files from RGBA pixels."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Bytes
from cubelet_core.errors import AssetError, InvalidValueError
from cubelet_core.files import write_file

if TYPE_CHECKING:
    from PIL.Image import Image

# Browsers slow a frame of under 20 ms in a GIF, and of under 11 ms in a WebP, down to 100 ms.
MAX_FPS = {"gif": 50, "webp": 90}
_MIN_FPS = 0.01
_GIF_FRAME_MILLISECONDS = 655_350  # A GIF stores a frame's duration as 16 bits of hundredths of a second.
_WEBP_MILLISECONDS = 2**31 - 1  # libwebp's timestamps are signed 32-bit integers.
_MAX_SIDE = {"gif": 65_535, "webp": 16_383}
_TICK_MILLISECONDS = {"gif": 10, "webp": 1}
_CLEAR = 255  # the palette's transparent entry
_PALETTE_SAMPLES = 100_000


def check_fps(format: str, fps: float) -> None:
    if not _MIN_FPS <= fps <= MAX_FPS[format]:
        raise InvalidValueError(
            f"a .{format} plays from {_MIN_FPS} to {MAX_FPS[format]} frames a second, not {fps:g}"
        )


def save_animated_image(path: Path, frames: Iterable[Bytes], fps: float) -> None:
    """Write (H, W, 4) RGBA `frames` atomically as a loop, in the format that the suffix of `path` names."""
    from PIL.Image import fromarray

    format = path.suffix[1:].lower()
    if format not in MAX_FPS:
        raise AssetError(f"{path}: an animation's name must end in .gif, .webp or .mp4")
    check_fps(format, fps)
    kept = _gathered(frames, path)
    if max(kept[0].shape[:2]) > _MAX_SIDE[format]:
        raise InvalidValueError(f"{path}: a .{format} has at most {_MAX_SIDE[format]:,} pixels a side")
    # Rounding the times, and not the durations, keeps the whole as long as it should be.
    tick = _TICK_MILLISECONDS[format]
    durations = [
        int(ticks) * tick for ticks in np.diff(np.round(np.arange(len(kept) + 1) * 1000 / fps / tick))
    ]
    options: dict[str, Any]
    if format == "webp":
        if sum(durations) > _WEBP_MILLISECONDS:
            raise InvalidValueError(f"{path}: a .webp lasts {_WEBP_MILLISECONDS // 1000:,} seconds at most")
        pictures, options = [fromarray(pixels) for pixels in kept], {"quality": 90, "method": 2}
    else:
        clear = any(pixels[..., 3].min() < 128 for pixels in kept)
        # Where frames have holes, each must be wiped before the next.
        options = {"transparency": _CLEAR, "disposal": 2, "optimize": False} if clear else {}
        pictures = _in_one_palette(kept)
        _split_long_stills(pictures, durations)
    stream = io.BytesIO()
    duration = durations if len(kept) > 1 else durations[0]
    pictures[0].save(
        stream, format, save_all=True, append_images=pictures[1:], duration=duration, loop=0, **options
    )
    write_file(path, stream.getvalue())


def _gathered(frames: Iterable[Bytes], path: Path) -> list[Bytes]:
    kept: list[Bytes] = []
    for pixels in frames:
        kept.append(pixels)
        if pixels.shape != kept[0].shape:
            raise InvalidValueError(f"{path}: frame {len(kept) - 1} differs in size from the first")
        limits.ANIMATION_PIXELS.check(len(kept) * pixels.size // 4, str(path))
    if not kept:
        raise InvalidValueError(f"{path}: an animation needs at least one frame")
    return kept


def _in_one_palette(frames: list[Bytes]) -> list["Image"]:
    """With a palette for each frame, what stands still would flicker."""
    from PIL.Image import Dither, Quantize, fromarray

    random = np.random.default_rng(0)
    count = -(-_PALETTE_SAMPLES // len(frames))
    samples = np.concatenate([random.choice(pixels.reshape(-1, 4), count) for pixels in frames])
    seen = samples[samples[:, 3] >= min(128, samples[:, 3].max())]
    palette = fromarray(seen[None, :, :3]).quantize(_CLEAR, Quantize.MEDIANCUT, kmeans=2)
    colors = np.resize(np.array(palette.getpalette(), np.uint8), (256, 3))
    colors[_CLEAR] = _unused(colors)
    pictures = []
    for pixels in frames:
        indices = np.asarray(fromarray(pixels[..., :3]).quantize(palette=palette, dither=Dither.NONE))
        picture = fromarray(np.where(pixels[..., 3] < 128, np.uint8(_CLEAR), indices))
        picture.putpalette(colors.tobytes())
        pictures.append(picture)
    return pictures


def _split_long_stills(pictures: list["Image"], durations: list[int]) -> None:
    """Pillow merges equal frames into one, whose duration can overflow.

    It has no option against that. So where a still would last too long, one of its colours changes by a
    single level of green, which starts a new frame.
    """
    if sum(durations) <= _GIF_FRAME_MILLISECONDS:
        return
    previous, elapsed, is_shifted = b"", 0, False
    for picture, duration in zip(pictures, durations, strict=True):
        indices = picture.tobytes()
        if indices != previous:
            previous, elapsed, is_shifted = indices, 0, False
        elif elapsed + duration > _GIF_FRAME_MILLISECONDS:
            elapsed, is_shifted = 0, not is_shifted
        elapsed += duration
        if is_shifted:
            palette = bytearray(picture.getpalette() or ())
            palette[3 * indices[0] + 1] ^= 1
            picture.putpalette(bytes(palette))


def _unused(colors: Bytes) -> tuple[int, int, int]:
    """Pillow finds what changed between frames by colour, so the transparent entry needs one of its own."""
    taken = set(map(tuple, colors[:_CLEAR].tolist()))
    return next(color for level in range(256) if (color := (level, 0, 255)) not in taken)

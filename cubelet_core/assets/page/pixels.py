"""Resizing and compositing in NumPy, with Pillow's filters and its rounding."""

from collections.abc import Callable

import numpy as np

from cubelet_core.arrays import Array, Bytes, Floats

_FRACTION_BITS = 22  # of the weights for bytes, whose sums then fit in 32 bits


def resized(pixels: Bytes, size: tuple[int, int]) -> Bytes:
    if pixels.shape[1::-1] == size:
        return pixels.copy()
    is_translucent = pixels.ndim == 3 and pixels[..., 3].min() < 255
    if is_translucent:  # so that the colours of unseen pixels do not bleed
        alpha = pixels[..., 3:].astype(np.uint16)
        pixels = np.dstack([(pixels[..., :3] * alpha + 127) // 255, alpha]).astype(np.uint8)
    pixels = _resampled(pixels, size, _triangle)
    if is_translucent:
        left = pixels[..., 3:]
        straight = pixels[..., :3] * np.uint16(255) // np.where(left == 0, np.uint8(255), left)
        pixels[..., :3] = np.minimum(straight, 255)
    return pixels


def resized_light(light: Array, size: tuple[int, int]) -> Array:
    return _resampled(light.astype(np.float32), size, _hamming)


def composited(over: Bytes, under: Bytes) -> Bytes:
    top = over[..., 3:] / np.float32(255)
    alpha = top + under[..., 3:] / np.float32(255) * (1 - top)
    share = top / np.maximum(alpha, np.float32(1e-6))
    pixels: Bytes = (over * share + under * (1 - share) + 0.5).astype(np.uint8)
    pixels[..., 3:] = alpha * 255 + 0.5
    return pixels


def _triangle(distances: Floats) -> Floats:
    return 1 - distances


def _hamming(distances: Floats) -> Floats:
    return np.asarray(np.sinc(distances) * (0.54 + 0.46 * np.cos(np.pi * distances)))


def _resampled(values: Array, size: tuple[int, int], weight: Callable[[Floats], Floats]) -> Array:
    """Across, and then down. `weight` is a filter that reaches one pixel to each side."""
    for axis, count in zip((1, 0), size, strict=True):
        if (given := values.shape[axis]) == count:
            continue
        reach = max(given / count, 1)
        centres = (np.arange(count) + 0.5) * (given / count)
        taps = np.floor(centres - reach + 0.5).astype(np.intp) + np.arange(int(2 * reach) + 1)[:, None]
        distances = np.abs(taps + 0.5 - centres) / reach
        weights = np.where((distances < 1) & (taps >= 0) & (taps < given), weight(distances), 0)
        weights = (weights / weights.sum(axis=0)).reshape(len(taps), count, *[1] * (values.ndim - 1 - axis))
        is_bytes = values.dtype == np.uint8
        factors = (weights * (1 << _FRACTION_BITS) + 0.5).astype(np.int32) if is_bytes else weights
        terms = zip(taps, factors if is_bytes else factors.astype(np.float32), strict=True)
        total = np.asarray(sum(values.take(tap, axis, mode="clip") * factor for tap, factor in terms))
        values = (total + (1 << _FRACTION_BITS - 1) >> _FRACTION_BITS).astype(np.uint8) if is_bytes else total
    return values

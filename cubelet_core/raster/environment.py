"""Prefilters a panorama, a sky or the built-in studio into an `EnvironmentMap`, for either renderer.

Its `texels` begin with the start and the side of each level. A level is a square octahedral map with +Y
at its centre, x across and z down, blurred for one roughness. Its outer texels lie on the seams, so a
bilinear lookup needs no wrapping. A texel is RGB9E5: three mantissas of nine bits, and an exponent of five.
"""

import math
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from cubelet_core.arrays import Array, Floats, Ints32
from cubelet_core.assets import radiance
from cubelet_core.assets.images import decode_image, resized_light
from cubelet_core.files import read_file
from cubelet_core.geometry.color import linear_from_srgb
from cubelet_core.geometry.rotations import normalized
from cubelet_core.raster.background import sky_colors
from cubelet_core.raster.layouts import ENVIRONMENT_LEVELS
from cubelet_core.raster.settings import EnvironmentMap, Gradient

# For each level: the standard deviation of its Gaussian lobe in radians, which is Three.js's for that
# roughness, and the most rows of a panorama that so wide a lobe needs.
_LEVELS = (
    *((0, 768), (0.0135, 192), (0.054, 96), (0.12, 64), (0.215, 48), (0.316, 32)),
    *((0.398, 32), (0.466, 24), (0.526, 24), (0.554, 24), (0.582, 24)),
)
_FEWEST_ROWS = 64
_BRIGHTEST = 511 * 2.0**7  # of RGB9E5
# Softboxes, as a direction, an angular radius and a radiance. The key is over the fitted camera's shoulder.
_SOFTBOXES = (
    ((0.25, 0.8, 0.55), 0.36, (3.9, 3.8, 3.6)),
    ((-0.7, 0.3, -0.5), 0.3, (1.7, 1.85, 2.2)),
    ((-0.6, 0.2, 0.8), 0.2, (2.0, 2.0, 2.0)),
    ((0.9, 0.1, -0.4), 0.16, (2.5, 2.5, 2.5)),
)


def load_environment(path: Path) -> EnvironmentMap:
    """From an equirectangular Radiance, PNG, JPEG or WebP file."""
    data = read_file(path)
    if data.startswith(radiance.MAGIC):
        return prefilter(radiance.decode_radiance(data, str(path)))
    linear = linear_from_srgb(np.arange(256) / 255).astype(np.float32)
    return prefilter(linear[decode_image(data, str(path)).pixels[..., :3]])


@lru_cache(maxsize=8)
def sky_environment(sky: Gradient) -> EnvironmentMap:
    heights = np.sin(_latitudes(_FEWEST_ROWS))
    return prefilter(linear_from_srgb(sky_colors(sky, heights)[:, None, :3]))


@cache
def studio_environment() -> EnvironmentMap:
    """A grey room with a darker floor. It is about as bright as the default lights."""
    latitude, longitude = _latitudes(_FEWEST_ROWS)[:, None], _longitudes(2 * _FEWEST_ROWS)
    level = np.cos(latitude)
    x, y, z = np.broadcast_arrays(level * np.cos(longitude), np.sin(latitude), level * np.sin(longitude))
    light = np.repeat((0.3 + 0.09 * np.tanh(8 * y) + 0.05 * y)[..., None], 3, axis=2)
    for direction, radius, color in _SOFTBOXES:
        angle = np.arccos(np.clip(np.dstack([x, y, z]) @ normalized(direction), -1, 1))
        light += np.clip((radius - angle) / 0.1 + 0.5, 0, 1)[..., None] * color
    return prefilter(light)


def prefilter(panorama: Array) -> EnvironmentMap:
    """From (H, W, 3) linear light. The top row is +Y, the middle column +X, and +Z is to its right."""
    rows = max(panorama.shape[0], panorama.shape[1] // 2, _FEWEST_ROWS)
    table, levels, start = [], [], 2 * ENVIRONMENT_LEVELS
    for deviation, most_rows in _LEVELS:
        rows = min(rows, most_rows)
        panorama = resized_light(panorama, (2 * rows, rows))
        # The sharp level is oversampled, or edges in a magnified background turn into zigzags.
        across = rows * 3 // 2 if deviation else min(3 * rows, most_rows * 3 // 2)
        side = across | 1  # odd, so that the poles and the folds fall on texels
        levels.append(_rgb9e5(_octahedral(_blurred(panorama, deviation), side)))
        table += [start, side]
        start += side * side
    return EnvironmentMap(np.concatenate([np.array(table, np.int32), *levels]))


def _latitudes(rows: int) -> Floats:
    return (0.5 - (np.arange(rows, dtype=np.float64) + 0.5) / rows) * math.pi


def _longitudes(columns: int) -> Floats:
    return ((np.arange(columns, dtype=np.float64) + 0.5) / columns - 0.5) * math.tau


def _blurred(panorama: Array, deviation: float) -> Array:
    """By a Gaussian of the angle. Between any two rows that is a circular convolution, so the FFT does it."""
    rows, columns = panorama.shape[:2]
    if deviation < 0.3 * math.pi / rows:  # the lobe lies within a texel
        return panorama
    sines, cosines = np.sin(_latitudes(rows))[:, None], np.cos(_latitudes(rows))[:, None]
    around = np.cos(np.arange(columns) * math.tau / columns)
    spectra = np.fft.rfft(panorama.astype(np.float64), axis=1)
    total, weight = np.zeros_like(spectra), np.zeros((rows, 1, 1))
    for offset in range(min(math.ceil(3 * deviation * rows / math.pi), rows - 1) + 1):
        upper, lower = slice(0, rows - offset), slice(offset, rows)
        cosine = sines[upper] * sines[lower] + cosines[upper] * cosines[lower] * around
        lobe = np.exp(-0.5 * np.minimum(np.arccos(cosine.clip(-1, 1)) / deviation, 30) ** 2)
        spectrum = np.fft.rfft(lobe).real
        for target, source in ((upper, lower), (lower, upper))[: 2 if offset else 1]:
            kernel = (spectrum * cosines[source])[..., None]  # texels shrink towards the poles
            total[target] += kernel * spectra[source]
            weight[target] += kernel[:, :1]
    return np.fft.irfft(total / weight, columns, axis=1)


def _octahedral(panorama: Array, side: int) -> Array:
    """(side * side, 3), sampled bilinearly."""
    rows, columns = panorama.shape[:2]
    x, z = (part.ravel() for part in np.meshgrid(*[np.linspace(-1, 1, side, dtype=np.float32)] * 2))
    y = 1 - np.abs(x) - np.abs(z)
    x, z = (part - np.copysign(np.minimum(y, 0), part) for part in (x, z))
    across = (np.arctan2(z, x) / math.tau + 0.5) * columns + 0.5  # less half a texel, plus the border
    down = np.arctan2(np.hypot(x, z), y) / math.pi * rows + 0.5
    padded = np.pad(np.pad(panorama, ((0, 0), (1, 1), (0, 0)), "wrap"), ((1, 1), (0, 0), (0, 0)), "edge")
    texels = padded.astype(np.float32, copy=False).reshape(-1, 3)
    first = down.astype(np.intp) * (columns + 2) + across.astype(np.intp)
    across, down = ((part - np.floor(part))[:, None] for part in (across, down))
    upper, lower = (
        texels.take(start, axis=0) * (1 - across) + texels.take(start + 1, axis=0) * across
        for start in (first, first + columns + 2)
    )
    return np.asarray(upper + (lower - upper) * down)


def _rgb9e5(light: Array) -> Ints32:
    red, green, blue = light.clip(0, _BRIGHTEST).T
    _, exponent = np.frexp(np.maximum(np.maximum(red, green), np.maximum(blue, 2.0**-16)))
    packed = (exponent + 15).astype(np.uint32) << 27
    for shift, channel in ((0, red), (9, green), (18, blue)):
        packed |= np.minimum(np.ldexp(channel, 9 - exponent) + 0.5, 511).astype(np.uint32) << shift
    return np.asarray(packed.view(np.int32))

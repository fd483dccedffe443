"""Pictures from seeded noise, as (H, W, 4) sRGB bytes. All but the crate tile without a seam."""

import numpy as np
from numpy.typing import ArrayLike

from cubelet_core.arrays import Bytes, Floats


def plaster() -> Bytes:
    shade = 1 + 0.014 * _noise(1, 64, 64, 4, 4) + 0.008 * _noise(2, 64, 64, 0.7, 0.7)
    return _pixels(shade[..., None] * (243, 230, 203), step=2)


def wood() -> Bytes:
    """Pale grain from top to bottom, to be tinted."""
    shade = 0.88 + 0.05 * _noise(3, 64, 64, 0.7, 9) + 0.025 * _noise(4, 64, 64, 4, 12)
    return _pixels(shade[..., None] * (255, 255, 255))


def stone() -> Bytes:
    """Four courses of rounded stones in mortar."""
    chance, (y, x) = np.random.default_rng(5), np.indices((128, 128)) + 0.5
    x, y = x + 0.9 * _noise(6, 128, 128, 5, 5), y + 0.9 * _noise(7, 128, 128, 5, 5)
    grit = 1 + 0.03 * _noise(8, 128, 128, 1.6, 1.6)
    picture = np.full((128, 128, 3), (104.0, 98, 91))
    for course in range(4):
        widths = chance.uniform(0.7, 1.3, 3)
        widths *= 128 / widths.sum()
        for width, end in zip(widths, widths.cumsum() + course * 53, strict=True):
            across, down = (x - end + width / 2 + 64) % 128 - 64, (y - 32 * course + 48) % 128 - 64
            depth = _inside(across, down, width / 2 - 1.2, 14.8, 7)
            bevel = 1 - (1 - _ramp(depth / 5)) * (0.07 + 0.16 * down / 15)
            color = np.add((163, 159, 152), chance.uniform(-1, 1) * np.array((8, 1, -8)))
            shade = bevel * grit * chance.uniform(0.84, 1.13)
            picture = _over(picture, shade[..., None] * color, _ramp(depth + 0.5))
    return _pixels(picture)


def tiles() -> Bytes:
    """One row of eight clay tiles, shaded at the top by the row above."""
    y, x = np.indices((32, 256)) + 0.5
    chance, across = np.random.default_rng(9), x % 32 - 16
    colors = chance.uniform(0.88, 1.08, (8, 1)) * (192, 98, 70) + chance.uniform(-5, 9, (8, 1)) * (0, 1, 0.5)
    shade = (0.68 + 0.36 * _ramp(y / 18)) * (1 - 0.1 * (across / 16) ** 2)
    shade *= 1 + 0.015 * _noise(10, 32, 256, 2, 3)
    clay = shade[..., None] * colors[x.astype(int) // 32]
    return _pixels(_over((104, 46, 36), clay, _ramp(_inside(across, y, 15.3, 32, 9) + 0.5)))


def crate() -> Bytes:
    """Planks behind a diagonal brace, in a nailed frame."""
    y, x = np.indices((256, 256)) - 127.5
    grain = 1 + 0.035 * _noise(11, 256, 256, 0.9, 22) + 0.025 * _noise(12, 256, 256, 5, 40)
    chance = np.random.default_rng(13)
    picture = np.full((256, 256, 3), (70.0, 45, 26))

    def board(across: Floats, along: Floats, half_width: float, color: ArrayLike, shadow: float) -> Floats:
        depth = half_width - np.abs(across)
        fibres = grain[along.astype(int) % 256, np.rint(across + chance.integers(256)).astype(int) % 256]
        shade = fibres * chance.uniform(0.94, 1.06) * (0.74 + 0.26 * _ramp(depth / 3))
        beneath = picture * (1 - shadow * _ramp(1 + depth / 8))[..., None]
        return _over(beneath, shade[..., None] * color, _ramp(depth + 0.5))

    plank, frame = (186, 136, 80), (214, 168, 106)
    for center in np.linspace(-78, 78, 5):
        picture = board(x - center, y + chance.integers(256), 18.5, plank, 0)
    picture = board((x + y) / 2**0.5, (x - y) / 2**0.5, 17, frame, 0.45)
    for across, along in ((x, y), (y, x)):
        for center in (-112, 112):
            picture = board(across - center, along, 16, frame, 0.4)
    for nail_x, nail_y in ((112, 112), (40, 112), (112, 40)):
        distance = np.hypot(np.abs(x) - nail_x, np.abs(y) - nail_y)
        picture = _over(picture, (74, 66, 62), _ramp(4 - distance))
        picture = _over(picture, (150, 146, 140), _ramp((2.4 - distance) / 2))
    return _pixels(picture, step=4)


def grass() -> Bytes:
    """A lawn with faint patches and a scatter of blades, even enough that its repeats do not stand out."""
    patches = _ramp(0.5 + 0.13 * _noise(14, 256, 256, 11, 11) + 0.1 * _noise(15, 256, 256, 3, 3))
    picture = _over((98, 148, 70), (124, 168, 80), patches)
    chance, (y, x) = np.random.default_rng(16), np.indices((13, 13)) - 6
    for _ in range(900):
        lean, (top, left) = chance.uniform(0, np.pi), chance.integers(256, size=2)
        along, across = x * np.cos(lean) + y * np.sin(lean), y * np.cos(lean) - x * np.sin(lean)
        spot = ((top + y) % 256, (left + x) % 256)
        color = (150, 188, 98) if chance.random() < 0.5 else (78, 128, 62)
        picture[spot] = _over(picture[spot], color, 0.5 * _ramp(1.2 - np.hypot(along / 5, across / 1.2)))
    return _pixels(picture)


def _noise(seed: int, height: int, width: int, blur_x: float, blur_y: float) -> Floats:
    """Tiling noise of deviation 1, blurred by so many pixels."""
    white = np.random.default_rng(seed).random((height, width)) - 0.5
    spread = (blur_x * np.fft.fftfreq(width)) ** 2 + (blur_y * np.fft.fftfreq(height)[:, None]) ** 2
    noise = np.fft.ifft2(np.fft.fft2(white) * np.exp(-2 * np.pi**2 * spread)).real
    return np.asarray((noise - noise.mean()) / noise.std())


def _inside(x: Floats, y: Floats, half_width: float, half_height: float, radius: float) -> Floats:
    """How far inside a rounded rectangle each point is, up to `radius`."""
    beyond = np.maximum([np.abs(x) - half_width + radius, np.abs(y) - half_height + radius], 0)
    return np.asarray(radius - np.hypot(*beyond))


def _ramp(values: Floats) -> Floats:
    return values.clip(0, 1)


def _over(below: ArrayLike, above: ArrayLike, cover: Floats) -> Floats:
    return np.asarray((1 - cover[..., None]) * np.asarray(below) + cover[..., None] * np.asarray(above))


def _pixels(picture: Floats, step: int = 3) -> Bytes:
    """Levels in steps of a few are too close to see, and halve the size of a PNG."""
    levels = (np.rint(picture / step) * step).clip(0, 255)
    return np.pad(levels, ((0, 0), (0, 0), (0, 1)), constant_values=255).astype(np.uint8)

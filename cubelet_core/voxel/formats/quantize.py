"""Chooses a small palette for many colours."""

import heapq

import numpy as np

from cubelet_core.arrays import Array, Bytes, Floats

_BATCH = 4096  # colours at a time, each compared with the whole palette
_REFINING_WORK = 400_000  # colours times rounds
_MAX_ROUNDS = 8


def quantize(colors: Bytes, counts: Array, most: int) -> tuple[Bytes, Array]:
    """A palette of at most `most` entries for the distinct (N, 4) `colors`, and the entry of each.

    `counts` tells how often each colour is used.
    """
    if len(colors) <= most:
        return colors, np.arange(len(colors))
    # The root keeps a large plain area from taking the entries that small details need.
    points, weights = colors.astype(np.float64), np.sqrt(counts)
    entries = _split(points, weights, most)
    for _ in range(min(_MAX_ROUNDS, _REFINING_WORK // len(points))):
        _, entries = np.unique(_nearest(points, _means(points, weights, entries)), return_inverse=True)
    return _means(points, weights, entries).round().astype(np.uint8), entries


def _split(points: Floats, weights: Floats, most: int) -> Array:
    """Groups the points by halving, again and again, the group with the largest squared error."""
    entries = np.zeros(len(points), np.intp)

    def ranked(entry: int, members: Array) -> tuple[float, int, Array, Array]:
        offsets = points[members] - np.average(points[members], axis=0, weights=weights[members])
        spread = (offsets.T * weights[members]) @ offsets
        main_axis = np.linalg.eigh(spread).eigenvectors[:, -1]
        return -np.trace(spread), entry, members, offsets @ main_axis > 0

    groups = [ranked(0, np.arange(len(points)))]
    for new_entry in range(1, most):
        _, entry, members, beyond_mean = heapq.heappop(groups)
        entries[members[beyond_mean]] = new_entry
        heapq.heappush(groups, ranked(entry, members[~beyond_mean]))
        heapq.heappush(groups, ranked(new_entry, members[beyond_mean]))
    return entries


def _means(points: Floats, weights: Floats, entries: Array) -> Floats:
    sums = np.stack([np.bincount(entries, channel * weights) for channel in points.T], axis=1)
    return sums / np.bincount(entries, weights)[:, None]


def _nearest(points: Floats, palette: Floats) -> Array:
    half_squares = (palette**2).sum(axis=1) / 2
    batches = (points[start : start + _BATCH] for start in range(0, len(points), _BATCH))
    return np.concatenate([(half_squares - batch @ palette.T).argmin(axis=1) for batch in batches])

"""The greatest distance between two of many points."""

import math

import numpy as np

from cubelet_core.arrays import Floats

_GROUP = 128  # points, of which all pairs are measured at once


def diameter(points: Floats) -> float:
    """Of one or more (N, 3) points. Groups are compared only if their boxes could beat the best so far."""
    groups = _groups(points - points.mean(axis=0))
    lows, highs = (np.array([end(group, axis=0) for group in groups]) for end in (np.min, np.max))
    best = 0.0  # squared, as are all the distances here
    for index in np.argsort(-np.square(lows + highs).sum(axis=1)).tolist():  # the outermost first
        group = groups[index]
        bounds = np.square(np.maximum(highs - lows[index], highs[index] - lows)).sum(axis=1)
        for other in np.argsort(-bounds):
            if bounds[other] <= best:
                break
            lengths = np.square(group).sum(axis=1)[:, None] + np.square(groups[other]).sum(axis=1)
            best = max(best, float((lengths - 2 * group @ groups[other].T).max()))
    return math.sqrt(best)


def _groups(points: Floats) -> list[Floats]:
    """The leaves of a k-d tree."""
    if len(points) <= _GROUP:
        return [points]
    half = len(points) // 2
    order = np.argpartition(points[:, np.ptp(points, axis=0).argmax()], half)
    return _groups(points[order[:half]]) + _groups(points[order[half:]])

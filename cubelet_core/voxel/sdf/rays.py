"""Where rays meet a field's surface."""

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.voxel.sdf.field import Field

_AHEAD = 8  # samples of each ray in one call of the field


def cast_rays(
    field: Field, origins: Floats, directions: Floats, reach: float, least_step: float, steepness: float = 1
) -> Floats:
    """For (N, 3) rays, the least t up to `reach` at which origin + t · direction enters the solid, or inf.

    A ray that starts inside hits only after it has come out. It strides as far as the field's value allows,
    given that this changes by at most `steepness` in a metre, and at least `least_step` metres.
    """
    speeds = np.linalg.norm(directions, axis=1)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        walls = np.stack([field.bounds.min - least_step - origins, field.bounds.max + least_step - origins])
        near, far = np.sort(walls / directions, axis=0)
    at, ends = np.maximum(near.max(axis=1), 0), np.minimum(far.min(axis=1), reach)
    outside, inside = np.full((2, len(origins)), np.inf)
    going = np.flatnonzero(at < ends)
    while len(going):
        shortest = least_step / speeds[going]
        times = np.minimum(at[going, None] + shortest[:, None] * np.arange(_AHEAD), ends[going, None])
        points = origins[going, None] + times[..., None] * directions[going, None]
        values = field.sdf(points.reshape(-1, 3)).reshape(-1, _AHEAD)
        entering = (values[:, :-1] >= 0) & (values[:, 1:] < 0)
        hit, step = entering.any(axis=1), entering.argmax(axis=1)
        outside[going[hit]], inside[going[hit]] = times[hit, step[hit]], times[hit, step[hit] + 1]
        # It stops a step short of what is free, so that the next samples start on this side of the surface.
        free = np.abs(values[:, -1]) / (steepness * speeds[going])
        at[going] = times[:, -1] + np.maximum(free - shortest, 0)
        going = going[~hit & (at[going] < ends[going]) & (times[:, -1] > times[:, 0])]
    hits = np.flatnonzero(np.isfinite(inside))
    starts, along = origins[hits], directions[hits]
    points = field.crossings(starts + inside[hits, None] * along, starts + outside[hits, None] * along)
    inside[hits] = np.linalg.norm(points - starts, axis=1) / speeds[hits]
    return np.asarray(inside)

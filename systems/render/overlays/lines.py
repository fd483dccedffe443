"""Draws line segments into a frame's colours."""

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.frame import Frame
from cubelet_core.raster.view import View

Color = tuple[int, int, int]

_HIDDEN, _SEEN = 1, 4  # opacity, in quarters
_DEPTH_SLACK = 0.02  # of its depth, by which a line may lie behind the surface that it outlines
_BATCH_PIXELS = 1 << 18


def draw_lines(
    frame: Frame, view: View, segments: Floats, color: Color, width: int = 1, *, in_front: bool = False
) -> None:
    """(N, 2, 3) segments in the world, `width` pixels wide. What is hidden is faint, unless `in_front`."""
    ends = _on_screen(segments, view, frame.size)
    lengths = np.abs(ends[:, 1, :2] - ends[:, 0, :2]).max(axis=1, initial=0).astype(np.int64) + 2
    opacity = np.zeros(frame.depth.shape, np.uint8)
    cuts = np.diff(lengths.cumsum() // _BATCH_PIXELS).nonzero()[0] + 1
    for batch, counts in zip(np.split(ends, cuts), np.split(lengths, cuts), strict=True):
        along = (np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts))[:, None]
        steps = (batch[:, 1] - batch[:, 0]) / (counts - 1)[:, None]
        x, y, z = (batch[:, 0].repeat(counts, axis=0) + steps.repeat(counts, axis=0) * along).T
        columns = np.clip(x.astype(np.int64), 0, frame.size[0] - 1)
        rows = np.clip(y.astype(np.int64), 0, frame.size[1] - 1)
        depth = 1 / z if view.perspective else z
        seen = in_front | (depth * (1 - _DEPTH_SLACK) <= frame.depth[rows, columns])
        np.maximum.at(opacity, (rows, columns), np.where(seen, _SEEN, _HIDDEN).astype(np.uint8))
    for step in range(1, width):  # grow to either side in turn
        into, source = (slice(1, None), slice(-1))[:: 1 if step % 2 else -1]
        opacity[into] = np.maximum(opacity[into], opacity[source])
        opacity[:, into] = np.maximum(opacity[:, into], opacity[:, source])
    drawn = np.divmod(np.flatnonzero(opacity > 0), frame.size[0])
    under = frame.color[drawn]
    frame.color[drawn] = under + (np.array((*color, 255)) - under) * opacity[drawn][:, None] / _SEEN + 0.5


def _on_screen(segments: Floats, view: View, size: tuple[int, int]) -> Floats:
    """The parts in view, as pixel x and y and a number that is linear across the screen: depth or 1/depth."""
    view_from_world = view.view_from_world
    x, y, z = np.moveaxis(segments @ view_from_world[:, :3].T + view_from_world[:, 3], -1, 0)
    w = z if view.perspective else np.ones_like(z)
    x = x / view.half_width(size[0] / size[1]) + view.shift[0] * w
    y = y / view.half_height + view.shift[1] * w
    start, end = np.stack([w - x, w + x, w - y, w + y, z - view.near, view.far - z]).transpose(2, 1, 0)
    crossing = np.divide(start, start - end, out=np.zeros_like(start), where=(start < 0) != (end < 0))
    first, last = np.where(start < 0, crossing, 0).max(axis=1), np.where(end < 0, crossing, 1).min(axis=1)
    kept = (first <= last) & (np.maximum(start, end) >= 0).all(axis=1) & np.isfinite(start - end).all(axis=1)
    points, shares = np.stack([x, y, z, w], axis=-1)[kept], np.stack([first, last], axis=1)[kept, :, None]
    x, y, z, w = np.moveaxis(points[:, :1] + (points[:, 1:] - points[:, :1]) * shares, -1, 0)
    x, y = (np.clip(np.nan_to_num(side / w), -1, 1) for side in (x, y))  # rounding, for ends very far off
    return np.stack([(1 + x) * size[0] / 2, (1 - y) * size[1] / 2, 1 / z if view.perspective else z], axis=-1)

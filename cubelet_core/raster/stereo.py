"""Joins the pictures of a left and a right eye."""

import numpy as np

from cubelet_core.frame import EMPTY_PIXEL, Frame, frame_of
from cubelet_core.frames import Frames

_LUMA = (77, 150, 29)  # BT.601's weights of red, green and blue, in 256ths


def side_by_side(eyes: Frames, width: int) -> Frame:
    """An odd `width` leaves an empty column between the two."""
    planes = {}
    for name in eyes.outputs:
        left, right = getattr(eyes, name)
        half = left.shape[1]
        planes[name] = plane = np.empty((len(left), width, *left.shape[2:]), left.dtype)
        plane[:, half : width - half] = EMPTY_PIXEL[name]
        plane[:, :half], plane[:, width - half :] = left, right
    return frame_of(planes)


def anaglyph(eyes: Frames) -> Frame:
    """The left eye's frame, whose colours are overwritten with a half-colour anaglyph for red-cyan glasses.

    Red is the left eye's brightness and not its red, or that eye would miss whatever is green or blue.
    """
    if "color" in eyes.outputs:
        left, right = eyes.color
        luma = sum(left[..., channel] * np.uint16(weight) for channel, weight in enumerate(_LUMA))
        left[..., 0] = (luma + 128) >> 8
        left[..., 1], left[..., 2] = right[..., 1], right[..., 2]
        np.maximum(left[..., 3], right[..., 3], out=left[..., 3])
    return eyes[0]

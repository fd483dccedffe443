"""What a picture shows of one object, and what it would show if nothing were in the way."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Box = tuple[int, int, int, int]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False, repr=False)
class ObjectMasks:
    """An object's visible and amodal masks. They are kept cropped, so that many objects take little memory.

    A box is (left, top, right, bottom), as in `Frame.boxes`.
    """

    amodal_box: Box
    """Around its whole silhouette, which is followed for one picture's width and height past each edge."""
    amodal_area: int
    """The pixels of that silhouette."""
    _shape: tuple[int, int]
    _crop: tuple[slice, slice]
    _amodal: Mask
    _visible: Mask

    @property
    def amodal(self) -> Mask:
        """(H, W) bool: the pixels that it would cover if it were alone."""
        return self._uncropped(self._amodal)

    @property
    def visible(self) -> Mask:
        """(H, W) bool: the pixels that show it."""
        return self._uncropped(self._visible)

    @property
    def visible_box(self) -> Box | None:
        """Around the pixels that show it, or None if it is wholly hidden."""
        return box_around(self._visible, self._crop[1].start, self._crop[0].start)

    @property
    def visible_area(self) -> int:
        """The number of pixels that show it."""
        return int(np.count_nonzero(self._visible))

    @property
    def visible_fraction(self) -> float:
        """`visible_area` over `amodal_area`. It is under 1 if the object is hidden or cut off in part."""
        return self.visible_area / self.amodal_area

    def __repr__(self) -> str:
        return f"<ObjectMasks {self.amodal_box}, {self.visible_fraction:.0%} visible>"

    def _uncropped(self, cropped: Mask) -> Mask:
        mask = np.zeros(self._shape, np.bool_)
        mask[self._crop] = cropped
        return mask


def box_around(mask: Mask, left: int = 0, top: int = 0) -> Box | None:
    """For a mask whose first pixel is at `left` and `top`. None if it is empty."""
    rows = np.flatnonzero(mask.any(axis=1)).tolist()
    if not rows:
        return None
    columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0)).tolist()
    return left + columns[0], top + rows[0], left + columns[-1] + 1, top + rows[-1] + 1

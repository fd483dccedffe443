"""A rendered picture."""

import os
from dataclasses import dataclass
from pathlib import Path

from cubelet_core.arrays import Bytes, Floats32, Ints32


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """Three arrays with row 0 on top. They stay as they are after later renders."""

    color: Bytes
    """(H, W, 4) uint8: sRGB and alpha."""
    depth: Floats32
    """(H, W) float32: metres along the view axis, and inf where nothing is."""
    ids: Ints32
    """(H, W) int32: the entity that each pixel shows, and -1 where nothing is."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, in pixels."""
        return self.ids.shape[1], self.ids.shape[0]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the colours as PNG, JPEG or WebP, according to the suffix."""
        from cubelet_core.assets.images import save_image

        save_image(Path(path), self.color)

    def __repr__(self) -> str:
        return "<Frame {}x{}>".format(*self.size)

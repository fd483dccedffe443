"""Gives the physics engine the patches of ground that bodies are near."""

import numpy as np

from cubelet_core.arrays import Floats
from ecs.world import World

__all__ = ["live_regions"]


def live_regions(world: World) -> Floats:
    """The (N, 8, 3) world corners of the regions that have a patch. Bits 0 to 2 choose the high x, y, z."""
    return np.empty((0, 8, 3))

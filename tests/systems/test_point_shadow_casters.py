"""What lies out of view, between a point light and what is seen, must still be posed and meshed."""

import numpy as np
import pytest

from cubelet_core.geometry.aabb import Aabb
from cubelet_core.raster.settings import Light, RenderSettings
from systems.animation.culling import Frustum
from systems.render.chunk_culling import ChunkFrustum
from tests.raster.rig import view_from


@pytest.mark.parametrize("size", [0, 512])
def test_a_caster_between_the_light_and_the_view_is_kept(size):
    view, lights = view_from((0, 0, 5)), (Light("point", (1, 1, 1), (20, 0, 0), shadow_size=size),)
    between_and_beyond = np.array([(10.0, 0, 0), (40, 0, 0)])
    posed = Frustum(view, 1, RenderSettings(lights)).may_show(between_and_beyond, np.ones(2))
    scene = Aabb(np.full(3, -50.0), np.full(3, 50.0))
    away, _ = ChunkFrustum(view, 1, lights, scene).sort(between_and_beyond, np.eye(3) / 2)
    assert posed.tolist() == (away <= 0).tolist() == [bool(size), False]

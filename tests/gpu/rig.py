"""The rasterizer's rig with the GPU renderer in it, and what it means for two frames to agree."""

import numpy as np

from cubelet_core.raster.gpu.renderer import GpuRenderer
from cubelet_core.raster.settings import RenderSettings
from tests.raster.rig import Rig


class GpuRig(Rig):
    """It keeps its renderer from one picture to the next."""

    def __init__(self, variant=None):
        super().__init__(variant)
        self.renderer = GpuRenderer()

    def render(self, view, size=(64, 48), threads=1, **settings):
        return self.renderer.render(
            self.draws, np.array(self.matrices), view, RenderSettings(**settings), size
        )

    def assert_as_on_the_cpu(self, *arguments, levels=0.5, **settings):
        frame = self.render(*arguments, **settings)
        assert_agree(Rig.render(self, *arguments, **settings), frame, levels)
        return frame


def differences(cpu, gpu):
    """The shares of pixels with the same id, and with that and a depth within 0.1%; the mean colour error."""
    same = cpu.ids == gpu.ids
    close = same & np.isclose(gpu.depth, cpu.depth, rtol=1e-3, atol=0)
    return same.mean(), close.mean(), np.abs(cpu.color.astype(int) - gpu.color).mean(axis=(0, 1)).max()


def assert_agree(cpu, gpu, levels):
    same, close, color = differences(cpu, gpu)
    assert same > 0.99
    assert same - close <= 0.001  # a centre on an edge can fall to another triangle of the same entity
    assert color <= levels

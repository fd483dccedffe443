"""Without wgpu or an adapter these tests skip, unless CUBELET_REQUIRE_GPU is set: then they fail."""

import os

import pytest

from cubelet_core.errors import RendererError
from cubelet_core.raster.gpu.device import shared_device
from tests.gpu.rig import GpuRig


@pytest.fixture(scope="session")
def device():
    try:
        return shared_device()
    except RendererError as error:
        if os.environ.get("CUBELET_REQUIRE_GPU"):
            raise
        pytest.skip(str(error))


@pytest.fixture
def rig(device):
    return GpuRig()

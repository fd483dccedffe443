import pytest

from cubelet_core.raster import compiled
from tests.raster.rig import Rig


@pytest.fixture(params=compiled.variants())
def rig(request):
    """Every test runs on each build of the kernels that this processor can run."""
    return Rig(request.param)

import pytest

from cubelet_core.physics.backends import installed_engines
from tests.physics.lab import Lab


@pytest.fixture(params=["bullet", "rapier"])
def engine(request):
    if request.param not in installed_engines():
        pytest.skip(f"{request.param} is not installed")
    return request.param


@pytest.fixture
def lab(engine, capfd):
    """An empty world with the Earth's gravity. Whatever happens in it must print nothing."""
    lab = Lab(engine)
    yield lab
    lab.physics.close()
    assert capfd.readouterr().out == ""

import pytest

from cubelet import App
from cubelet_core.physics.backends import installed_engines


@pytest.fixture(params=installed_engines())
def app(request):
    """An empty world on each engine."""
    with App(size=(32, 24), physics=request.param, threads=1) as app:
        yield app

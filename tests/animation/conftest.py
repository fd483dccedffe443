import pytest

from tests.animation import rigs


@pytest.fixture
def crane(tmp_path):
    return rigs.write(rigs.crane(), tmp_path)

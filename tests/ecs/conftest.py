import pytest

from ecs.world import World


@pytest.fixture
def world():
    return World()

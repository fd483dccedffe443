import pytest

from tests.network.lockstep import Net


@pytest.fixture
def net():
    """Links with no delay."""
    net = Net()
    yield net
    net.end()


@pytest.fixture
def far(net):
    """Links with 100 ms of delay each way, and up to 50 ms more."""
    net.delay, net.jitter = 6, 3
    return net

import pytest

from cubelet import PyBulletCamera


@pytest.fixture(scope="module")
def connection():
    """Connecting takes far longer than a reset."""
    pytest.importorskip("pybullet")
    from pybullet_utils.bullet_client import BulletClient

    client = BulletClient(pytest.importorskip("pybullet").DIRECT)
    yield client
    client.__del__()


@pytest.fixture
def bullet(connection):
    import pybullet_data

    connection.resetSimulation()
    connection.setAdditionalSearchPath(pybullet_data.getDataPath())
    return connection


@pytest.fixture
def fresh(connection):
    """A connection that has never had a texture or a light."""
    client = type(connection)(connection.DIRECT)
    yield client
    client.__del__()


@pytest.fixture
def camera(bullet):
    with PyBulletCamera(bullet, threads=1) as camera:
        yield camera

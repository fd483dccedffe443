import pytest

from cubelet import App, Camera, Transform


@pytest.fixture
def app():
    with App(size=(48, 48), threads=1) as app:
        app.world.spawn(Transform((0, 0, 5)), Camera(look_at=(0, 0, 0), background_color=(0, 0, 0)))
        yield app

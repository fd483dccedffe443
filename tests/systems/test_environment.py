import numpy as np
import pytest

from cubelet import App, Camera, Environment, Material, MeshRenderer, Sky
from cubelet_core.assets.images import save_image
from cubelet_core.raster import environment


def white_ball(app, **camera):
    app.world.spawn(MeshRenderer(mesh_id="sphere", material=Material(color="#ffffff", metalness=1)))
    return app.world.get(app.world.spawn(Camera(mode="fit", **camera)), Camera)


def middle(app):
    return app.render((9, 9)).color[4, 4, :3]


def test_the_sky_lights_a_world_in_place_of_the_default_lights():
    with App() as app:
        camera = white_ball(app, sky=Sky(*["#4080c0"] * 3), environment=Environment())
        np.testing.assert_allclose(middle(app), (0x40, 0x80, 0xC0), atol=1)
        camera.environment.intensity = 0
        assert not middle(app).any()


def test_an_image_is_prefiltered_once_for_all_worlds(tmp_path, monkeypatch):
    save_image(path := tmp_path / "room.png", np.full((2, 4, 4), (200, 100, 50, 255), np.uint8))
    calls, prefilter = [], environment.prefilter
    monkeypatch.setattr(environment, "prefilter", lambda light: calls.append(1) or prefilter(light))
    for _ in range(2):
        with App() as app:
            white_ball(app, environment=Environment(str(path)))
            np.testing.assert_allclose(middle(app), (200, 100, 50), atol=1)
    assert len(calls) == 1


@pytest.mark.parametrize("content", [None, b"#?RADIANCE\n"])
def test_an_unreadable_image_is_a_warning_and_leaves_the_default_lights(tmp_path, content):
    if content:
        (tmp_path / "room.hdr").write_bytes(content)
    with App() as app:
        camera = white_ball(app)
        plain = middle(app)
        camera.environment = Environment(str(tmp_path / "room.hdr"))
        np.testing.assert_array_equal(middle(app), plain)
        assert any("room.hdr" in warning for warning in app.warnings)


def test_a_model_opened_by_itself_stands_in_the_studio(corpus):
    with App.load(corpus / "gltf/trimesh/CesiumMilkTruck.glb") as app:
        assert app.world.get(app.find("Camera"), Camera).environment == Environment()

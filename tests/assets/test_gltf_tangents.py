import numpy as np
import pytest

from cubelet import Animator, App, Camera, Light, MeshRenderer, Transform
from tests.animation.rigs import AT_REST, add_clip, write
from tests.assets.gltf_builder import Gltf, picture

CORNERS = [[-1, -1, 0], [1, -1, 0], [0, 1, 0]]
QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]  # takes +X to +Y


def leaning(tangents=((1, 0, 0, 1),) * 3, **joint):
    """A skinned triangle whose normal map leans along its tangent, +X, while u runs along -X."""
    gltf = Gltf()
    attributes = {
        "NORMAL": gltf.accessor([[0, 0, 1]] * 3),
        "TANGENT": gltf.accessor(tangents),
        "TEXCOORD_0": gltf.accessor(-np.array(CORNERS)[:, :2]),
        "JOINTS_0": gltf.accessor([[0] * 4] * 3, "u2"),
        "WEIGHTS_0": gltf.accessor([[1, 0, 0, 0]] * 3),
    }
    bumps = {"index": gltf.texture(picture((218, 128, 218, 255)))}
    material = gltf.add("materials", normalTexture=bumps, pbrMetallicRoughness={"metallicFactor": 0})
    node = gltf.root(**joint)
    gltf.root(mesh=gltf.mesh(CORNERS, attributes, material=material), skin=gltf.add("skins", joints=[node]))
    add_clip(gltf, "Turn", (node, "rotation", [0, 1, 2], [AT_REST, QUARTER_TURN, QUARTER_TURN]))
    return gltf


def brightest_side(path, renderer, *components):
    with App(size=(9, 9), renderer=renderer) as app:
        app.world.spawn(MeshRenderer(model_path=str(path)), *components)
        app.world.spawn(Transform((0, 0, 3)), Camera(look_at=(0, 0, 0)))
        light = app.world.get(app.world.spawn(Light(direction_z=-1, cast_shadow=False)), Light)
        levels = {}
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            light.direction_x, light.direction_y = -x, -y
            levels[x, y] = app.render().color[4, 4, 0]
    return max(levels, key=levels.get)


def assert_tangents_follow_the_skin(folder, renderer):
    path = write(leaning(), folder)
    assert brightest_side(path, renderer) == (1, 0)
    assert brightest_side(path, renderer, Animator(clip="Turn", time=1, speed=0)) == (0, 1)


def test_tangents_follow_the_skin(tmp_path):
    assert_tangents_follow_the_skin(tmp_path, "cpu")


def test_tangents_follow_the_rest_pose(tmp_path):
    assert brightest_side(write(leaning(rotation=QUARTER_TURN), tmp_path), "cpu") == (0, 1)


@pytest.mark.parametrize("tangents", [[(1, 0, 0)] * 3, [(1, 0, 0, 1)] * 2])
def test_unreadable_tangents_are_a_warning(tmp_path, tangents):
    model = leaning(tangents).load(tmp_path)
    assert model.parts[0].mesh.tangents is None
    assert any("TANGENT" in warning for warning in model.warnings)

import json

import numpy as np
import pytest

from cubelet_core.assets.gltf import load_gltf
from tests.conftest import CORPUS

LISTING = CORPUS / "gltf" / "expected.json"
EXPECTED = json.loads(LISTING.read_text("utf-8")) if LISTING.exists() else {}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_real_model_measures_as_in_threejs(corpus, name):
    expected = EXPECTED[name]
    if "EXT_meshopt_compression" in expected["extensionsRequired"]:
        pytest.importorskip("meshoptimizer")
    if "KTX2" in name:
        pytest.importorskip("opengl_basisu")
    model = load_gltf(corpus / "gltf" / name)

    assert model.triangle_count == expected["triangles"]
    others = [part for part in model.parts if not part.mesh.triangle_count]
    assert sum(len(part.model_from_mesh) for part in others) == expected["lineOrPointPrimitives"]
    # quad_skin has more than four joints on a vertex.
    assert not model.warnings
    if expected["default"] is None:
        assert model.bounds is None
        return
    assert_box(model.bounds.min, model.bounds.max, expected["default"])
    # Three.js's precise box ignores instances' vertices, and counts vertices that no triangle uses.
    if not expected["instancing"] and "Node_NegativeScale" not in name:
        assert_box(model.tight_bounds.min, model.tight_bounds.max, expected["precise"])


def assert_box(low, high, expected):
    np.testing.assert_allclose([low, high], [expected["min"], expected["max"]], rtol=0, atol=1e-3)


def test_the_farmhouse_takes_its_colour_from_an_emissive_texture(corpus):
    (part,) = load_gltf(corpus / "gltf/vibe-coder-3d/farm_house_basic_shaded.low_fidelity.glb").parts
    assert part.surface.color[:3] == (0, 0, 0)
    assert part.surface.emissive == (1, 1, 1)
    assert part.surface.emissive_texture.image.pixels.shape == (2048, 2048, 4)
    assert part.surface.double_sided
    assert part.mesh.uvs is not None

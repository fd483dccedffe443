import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet_core.errors import InvalidValueError, LimitError
from cubelet_core.geometry.terrain import terrain_heights, terrain_mesh

DEFAULTS = {
    "segments": (129, 129),
    "height_scale": 2,
    "seed": 1337,
    "frequency": 4,
    "octaves": 4,
    "persistence": 0.5,
    "lacunarity": 2,
}


def height_at(u, v, scale, seed, frequency, octaves, persistence, lacunarity):
    """One height before the lowest is taken off, in plain floats."""

    def noise(x, z, s):
        total = 0
        for a in (math.floor(x), math.floor(x) + 1):
            for b in (math.floor(z), math.floor(z) + 1):
                value = math.sin((a + 374761393 * s) * 127.1 + (b + 668265263 * s) * 311.7) * 43758.5453123
                near = [t * t * (3 - 2 * t) for t in (1 - abs(x - a), 1 - abs(z - b))]
                total += (value - math.floor(value)) * math.prod(near)
        return total

    def fractal(f, n, p, step, s):
        layers = [p**k * noise(u * f * step**k, v * f * step**k, s) ** 1.2 for k in range(n)]
        return sum(layers) / sum(p**k for k in range(n))

    mixed = 0.7 * fractal(frequency, octaves, persistence, lacunarity, seed)
    mixed += 0.3 * fractal(max(1, frequency / 4), 2, 0.6, 2, seed + 17)
    rim = max(abs(2 * u - 1), abs(2 * v - 1)) ** 1.25
    return scale * (mixed * (1 - 0.3 * rim) + 0.45 * rim**2)


def test_the_default_terrain():
    heights = terrain_heights(**DEFAULTS)
    assert (heights.shape, heights.dtype, heights.min()) == ((129, 129), np.float32, 0)
    assert [heights[64, 64], heights.max()] == pytest.approx([0.287092, 1.359332], abs=1e-6)


def test_heights_are_the_editors(corpus):
    cases = json.loads((corpus / "scenes/terrain-heights.json").read_text())["cases"]
    assert len(cases) >= 6
    for case in cases:
        p = case["parameters"]
        noise = [p[f"noise{key}"] for key in ("Seed", "Frequency", "Octaves", "Persistence", "Lacunarity")]
        heights = terrain_heights(p["segments"], p["heightScale"] * p["noiseEnabled"], *noise)
        found = [
            heights.max(),
            heights.mean(dtype=float),
            *(heights[s["j"], s["i"]] for s in case["samples"]),
        ]
        expected = [case["max"], case["mean"], *(sample["height"] for sample in case["samples"])]
        np.testing.assert_allclose(found, expected, rtol=2e-7, atol=1e-6, err_msg=case["name"])


@given(
    st.tuples(st.integers(2, 6), st.integers(2, 6)),
    st.tuples(
        st.floats(-9, 9, width=32),
        st.integers(-(10**6), 10**6),
        st.floats(-20, 20, width=32),
        st.integers(1, 8),
        st.floats(0, 2, width=32),
        st.floats(0, 3, width=32),
    ),
)
def test_heights_match_a_plain_loop(segments, parameters):
    us, vs = (np.linspace(0, 1, count).tolist() for count in segments)
    expected = np.array([[height_at(u, v, *parameters) for u in us] for v in vs])
    np.testing.assert_allclose(terrain_heights(segments, *parameters), expected - expected.min(), atol=1e-5)


extreme = st.sampled_from([0, 1e-300, 1e-40, 1, 1e30, 3.4e38])
signed = st.builds(math.copysign, extreme, st.sampled_from([-1, 1]))


@given(signed, st.sampled_from([0, -(2**63), 10**38]), signed, extreme, signed)
def test_extreme_parameters_give_finite_ground(scale, seed, frequency, persistence, lacunarity):
    heights = terrain_heights((5, 4), scale, seed, frequency, 8, persistence, lacunarity)
    assert np.isfinite(heights).all()
    assert heights.min() == 0
    assert np.isfinite(terrain_mesh(heights, (1e30, 1e-30)).normals).all()


@pytest.mark.parametrize(
    "fault",
    [
        {"segments": (1, 5)},
        {"octaves": 0},
        {"octaves": 10**9},
        {"seed": 10**400},
        {"frequency": math.nan},
        {"lacunarity": math.inf},
        {"height_scale": 1e300},
        {"persistence": -1},
    ],
    ids=lambda fault: next(iter(fault)),
)
def test_impossible_parameters_are_named(fault):
    with pytest.raises(InvalidValueError, match=next(iter(fault)).replace("_", " ")):
        terrain_heights(**DEFAULTS | fault)


def test_too_many_segments_are_refused():
    with pytest.raises(LimitError, match="segments"):
        terrain_heights(**DEFAULTS | {"segments": (2, 10**9)})


def test_the_mesh_of_a_slope():
    mesh = terrain_mesh(np.array([[0, 3, 6], [0, 3, 6]], np.float32), (8, 2))
    assert mesh.positions.tolist() == [[x, y, z] for z in (-1, 1) for x, y in ((-4, 0), (0, 3), (4, 6))]
    assert mesh.indices.tolist() == [[0, 3, 1], [1, 3, 4], [1, 4, 2], [2, 4, 5]]
    assert mesh.uvs.tolist() == [[u, v] for v in (1, 0) for u in (0, 0.5, 1)]
    np.testing.assert_allclose(mesh.normals, [(-0.6, 0.8, 0)] * 6, atol=1e-7)
    large = terrain_mesh(np.tile(np.linspace(0, 6, 99, dtype=np.float32), (99, 1)), (8, 2))
    np.testing.assert_allclose(large.normals, [(-0.6, 0.8, 0)] * 99**2, atol=1e-5)
    with pytest.raises(InvalidValueError, match="2 x 2"):
        terrain_mesh(np.zeros((1, 5), np.float32), (1, 1))

from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet_core.errors import AssetError, LimitError
from cubelet_core.voxel.formats import load_vox_to_cubebox
from tests.voxel.vox_builder import REDS, group, layer, model, reds, scene, shape, transform, vox

DOTS = model((1, 1, 1), (0, 0, 0, 1)) + model((1, 1, 1), (0, 0, 0, 2))
ROTATIONS = {
    columns[0] | columns[1] << 2 | x << 4 | y << 5 | z << 6: np.diag([1 - 2 * x, 1 - 2 * y, 1 - 2 * z])
    @ np.eye(3)[list(columns)]
    for columns in permutations(range(3))
    for x, y, z in product((0, 1), repeat=3)
}
poses = st.tuples(st.sampled_from(sorted(ROTATIONS)), st.tuples(*[st.integers(-400, 400)] * 3))


def beside_a_dot(*nodes):
    """The cells of a scene with dot 1 at the origin, and nodes from 10 on."""
    return reds(vox(DOTS, transform(0, 1), group(1, 2, 10), transform(2, 3), shape(3, 0), *nodes, REDS))


@given(st.lists(poses, min_size=1, max_size=4), st.tuples(*[st.integers(2, 5)] * 3))
def test_nested_transforms_move_the_centre_of_each_voxel(chain, size):
    voxels = [(0, 0, 0, 1), (size[0] - 1, 0, 0, 2), (0, size[1] - 1, 0, 3), (1, 1, size[2] - 1, 4)]
    nodes = [transform(0, 1), group(1, 2, 10), transform(2, 3), shape(3, 0)]
    for level, (code, shift) in enumerate(chain):
        node = 10 + 2 * level
        nodes.append(transform(node, node + 1, {"r": code, "t": " ".join(map(str, shift))}))
        nodes.append(group(node + 1, node + 2) if level + 1 < len(chain) else shape(node + 1, 1))
    centres = np.array(voxels)[:, :3] + 0.5 - np.array(size) // 2
    for code, shift in reversed(chain):
        centres = centres @ ROTATIONS[code].T + shift
    centres = np.vstack([(0.5, 0.5, 0.5), centres])
    cells = np.floor(centres[:, [0, 2, 1]] * (1, 1, -1)).astype(int)
    expected = dict(zip(map(tuple, (cells - cells.min(axis=0)).tolist()), (9, 1, 2, 3, 4), strict=True))
    assert reds(vox(model((1, 1, 1), (0, 0, 0, 9)), model(size, *voxels), *nodes, REDS)) == expected


def test_a_lone_instance_keeps_its_declared_size_turned():
    quarter_turn = 1 | 0 << 2 | 1 << 4  # about z: (x, y) becomes (-y, x)
    data = vox(model((5, 3, 2), (0, 0, 0, 1)), scene((0, {"r": quarter_turn, "t": "70 -9 4"})), REDS)
    assert (load_vox_to_cubebox(data).size, reds(data)) == ((3, 2, 5), {(2, 0, 4): 1})


def test_several_instances_are_cropped_and_may_be_very_far_apart():
    data = vox(model((9, 9, 9), (4, 4, 4, 1)), scene((0, {"t": "-500000 0 0"}), (0, {"t": "500000 0 2"})))
    box = load_vox_to_cubebox(data)
    assert (box.size, box.depth, box.count) == ((1_000_001, 3, 1), 20, 2)


def test_translations_past_32_bits_are_exact():
    far = scene((0, {"t": "9000000000 0 0"}), (1, {"t": "9000000002 0 0"}))
    assert reds(vox(DOTS, far, REDS)) == {(0, 0, 0): 1, (2, 0, 0): 2}


@pytest.mark.parametrize(("version", "winner"), [(150, 2), (200, 1)])
def test_the_version_decides_an_overlap(version, winner):
    assert reds(vox(DOTS, scene((0, {}), (1, {})), REDS, version=version)) == {(0, 0, 0): winner}


def test_an_empty_model_keeps_its_number():
    assert reds(vox(model((3, 3, 3)), DOTS, scene((0, {}), (2, {})), REDS)) == {(0, 0, 0): 2}


def test_a_shared_node_is_shown_once_for_each_path():
    twice = [transform(10, 11), group(11, 12, 13), transform(12, 14, {"t": "1 0 0"})]
    cells = beside_a_dot(*twice, transform(13, 14, {"t": "2 0 0"}), shape(14, 1))
    assert cells == {(0, 0, 0): 1, (1, 0, 0): 2, (2, 0, 0): 2}


@pytest.mark.parametrize(
    ("above", "shown"), [({}, 2), ({"hidden": 0, "layer": 0}, 2), ({"hidden": 1}, 1), ({"layer": 1}, 1)]
)
def test_what_lies_below_a_hidden_node_or_layer_is_left_out(above, shown):
    nodes = transform(10, 11, **above), group(11, 12), transform(12, 13, {"t": "1 0 0"}), shape(13, 1)
    assert len(beside_a_dot(*nodes, layer(0, hidden=0), layer(1, hidden=1), layer(-1, hidden=1))) == shown


@pytest.mark.parametrize(
    ("keys", "loop", "x"),
    [
        ({9: 7, 4: 3}, 0, 3),
        ({-9: 7, -4: 3}, 0, 3),
        ({-1: 2, 3: 10}, 0, 4),
        ({2: 10, 6: 50}, 1, 40),  # in a loop of five frames, frame 0 is frame 5
    ],
)
def test_transforms_are_sampled_at_frame_0(keys, loop, x):
    frames = [{"f": frame, "t": f"{along} 0 0"} for frame, along in keys.items()]
    assert beside_a_dot(transform(10, 11, *frames, loop=loop), shape(11, 1)) == {(0, 0, 0): 1, (x, 0, 0): 2}


def test_a_shape_shows_its_earliest_model():
    assert reds(vox(DOTS, transform(0, 1), shape(1, 0, 1, frames=(8, 3)), REDS)) == {(0, 0, 0): 2}


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        (transform(0, 0), "cycle through node 0"),
        (transform(0, 1) + group(1, 2) + transform(2, 1), "cycle through node 1"),
        (transform(0, 5), "nTRN chunk at byte 108: its child, node 5, is not in the file"),
        (transform(1, 2) + shape(2, 0), "no node 0"),
        (transform(0, 1) + shape(1, 0) + shape(1, 1), "already a node 1"),
        (scene((2, {})), "model 2, but the file has 2"),
        (scene((-1, {})), "model -1"),
        (scene((0, {"r": 0})), "_r is 0"),
        (scene((0, {"r": 3})), "_r is 3"),
        (scene((0, {"r": 132})), "_r is 132"),
        (scene((0, {"t": "1 2"})), "_t must be three whole numbers, not '1 2'"),
        (scene((0, {"f": "9" * 5000})), "_f must be a whole number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_graph_is_refused_with_its_cause(nodes, cause):
    with pytest.raises(AssetError, match=cause):
        load_vox_to_cubebox(vox(DOTS, nodes))


def doubling(levels):
    return b"".join(group(node, node + 1, node + 1) for node in range(levels)) + shape(levels, 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (DOTS + doubling(200), "scene graph nodes"),
        (DOTS + b"".join(transform(node, node + 1) for node in range(2000)), "levels of hierarchy"),
        (model((100, 100, 1), *product(range(100), range(100), [0], [1])) + doubling(12), "per byte of file"),
        (
            model((100, 100, 1), *product(range(100), range(100), [0], [1])) + doubling(13),
            "81,920,000 voxels",
        ),
        (DOTS + scene((0, {}), (1, {"t": "0 2000000000 0"})), "2,000,000,001 cells across"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_scene_past_a_limit_is_refused(content, cause):
    with pytest.raises(LimitError, match=cause):
        load_vox_to_cubebox(vox(content))

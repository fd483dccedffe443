import random

import pytest

from cubelet_core.errors import CubeletError
from cubelet_core.voxel.formats import load_voxels
from tests.voxel.file_mutations import SAMPLES, mutated

ROUNDS = 500


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_damaged_file_gives_a_model_or_an_error_that_names_it(tmp_path, suffix):
    file, rng, messages = tmp_path / f"model{suffix}", random.Random(0), []
    file.write_bytes(SAMPLES[suffix])
    assert load_voxels(file)[0].count > 0
    for _ in range(ROUNDS):
        file.write_bytes(mutated(SAMPLES[suffix], rng))
        try:
            box, _ = load_voxels(file)
        except CubeletError as error:
            messages.append(str(error))
        else:
            _, reach = box.cube.occupied_box(box.depth) or (None, (0, 0, 0))
            assert all(end <= side <= 1 << box.depth for end, side in zip(reach, box.size, strict=True))
    assert 0.1 < len(messages) / ROUNDS < 0.95  # both outcomes are reached
    assert all(message.startswith(str(file)) and message.isprintable() for message in messages)

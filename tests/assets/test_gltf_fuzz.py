import random

import pytest

from cubelet_core.errors import CubeletError
from tests.assets.gltf_builder import load
from tests.assets.gltf_mutations import mutated, samples

ROUNDS = 300


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sample", samples())
def test_a_damaged_file_gives_a_model_or_an_error_that_names_it(tmp_path, sample):
    assert sample.load(tmp_path).triangle_count > 0
    rng, messages = random.Random(0), []
    for _ in range(ROUNDS):
        try:
            load(tmp_path, mutated(sample, rng))
        except CubeletError as error:
            messages.append(str(error))
    assert 0.1 < len(messages) / ROUNDS < 0.95  # both outcomes are reached
    assert all("model.glb" in message and message.isprintable() for message in messages)

"""The vector environment among the examples, beside the single one that it repeats."""

from contextlib import closing

import gymnasium
import numpy as np
import pytest

from examples.drone_env import DroneEnv
from examples.drone_vector_env import DroneVectorEnv, towards_green


def test_each_room_flies_as_the_single_environment_does():
    actions = np.random.default_rng(0).uniform(-1.5, 1.5, (5, 2, 4)).astype(np.float32)
    with closing(DroneVectorEnv(2)) as envs, DroneEnv() as single:
        first, _ = envs.reset(seed=3)
        steps = [envs.step(action) for action in actions]
        assert all(pixels in envs.observation_space for pixels in (first, steps[-1][0]))
        for room, seed in enumerate((3, None)):  # the rooms take their starts from one generator, in turn
            assert np.array_equal(single.reset(seed=seed)[0], first[room])
            for action, (pixels, rewards, *_) in zip(actions, steps, strict=True):
                expected, reward, *_ = single.step(action[room])
                assert np.array_equal(pixels[room], expected)
                assert rewards[room] == pytest.approx(reward)


def test_a_room_that_reaches_its_ball_starts_again_while_the_other_flies_on():
    with closing(gymnasium.make_vec("CubeletDrones-v0", num_envs=2)) as envs:
        pixels, _ = envs.reset(seed=0)
        reached = late = np.zeros(2, bool)
        while not (reached | late).any():
            pixels, _, reached, late, _ = envs.step(towards_green(pixels))
        assert (reached.sum(), late.sum()) == (1, 0)
        _, rewards, again, _, _ = envs.step(towards_green(pixels))
        assert np.array_equal(rewards == 0, reached)
        assert not again[reached]


def test_an_episode_is_cut_off_after_its_number_of_actions():
    with closing(gymnasium.make_vec("CubeletDrones-v0", num_envs=1, max_episode_steps=2)) as envs:
        envs.reset(seed=0)
        late = [envs.step(np.zeros((1, 4), np.float32))[3][0] for _ in range(6)]
    assert late == [False, True, False, False, True, False]  # the third action only resets

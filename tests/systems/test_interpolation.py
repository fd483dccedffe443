import numpy as np
import pytest

from components.transform import Transform
from ecs.clock import Clock
from ecs.world import World
from systems.interpolation import Interpolation
from systems.plugins import install_systems


@pytest.fixture
def stepped():
    """Two and a half steps into a motion of 1 m and 90° a step, at twice the size."""
    world = World()
    schedule = install_systems(world)
    mover = world.get(world.spawn(Transform(scale=(2, 2, 2))), Transform)

    def move(world, dt):
        mover.position[0] += 1
        mover.rotate((0, 1, 0), 90)
        world.spawn(Transform((0, 7, 0)))

    schedule.add(move)
    poses = Interpolation(world)
    poses.advance(schedule, 2.5 / 60)
    assert world.resource(Clock).steps == 2
    return schedule, poses, mover


def test_the_last_step_is_shown_part_of_the_way_at_its_full_size(stepped):
    _, poses, mover = stepped
    shown = poses.matrices()[mover.row]
    np.testing.assert_allclose(shown[:3, 3], (1.5, 0, 0))
    np.testing.assert_allclose(shown[:3, 2], (2**0.5, 0, -(2**0.5)), atol=1e-12)
    assert mover.world_position[0] == 2


def test_a_new_entity_appears_in_its_place(stepped):
    assert stepped[1].matrices()[1:, 1, 3].tolist() == [7, 7]


def test_a_move_after_the_step_shows_at_once(stepped):
    schedule, poses, mover = stepped
    mover.position = (9, 0, 0)
    schedule.settle()
    assert poses.matrices()[mover.row, 0, 3] == 9


def test_once_stopped_it_shows_the_present(stepped):
    _, poses, mover = stepped
    poses.stop()
    assert poses.matrices()[mover.row, 0, 3] == 2

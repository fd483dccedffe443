from components.transform import Transform
from ecs.world import World


def test_a_log_forgets_only_entities_that_its_reader_never_met():
    world = World()
    log, met = world.watch(Transform), world.spawn(Transform())
    log.take()
    for _ in range(100):
        world.despawn(world.spawn(Transform()))
    world.despawn(met)
    assert list(log.take()) == [met]

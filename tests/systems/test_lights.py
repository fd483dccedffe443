import pytest

from components.camera import Camera, Fog, Sky
from components.light import Light
from components.transform import Transform
from cubelet_core.raster.setting import Gradient, Haze, Setting
from ecs.schedule import FRAME, Schedule
from ecs.world import World
from systems import camera, lights, transform


@pytest.fixture
def world():
    world = World()
    world.set_resource(schedule := Schedule(world))
    for system in (transform, camera, lights):
        system.install(world, schedule)
    return world


def setting(world):
    world.resource(Schedule).run(FRAME)
    return world.resource(Setting)


def test_ambient_lights_add_up_and_disabled_ones_do_not_count(world):
    world.spawn(Light("ambient", (1, 0.5, 0), 2))
    world.spawn(Light("ambient", intensity=0.25))
    world.spawn(Light("ambient", enabled=False))
    world.spawn(Light("point", enabled=False))
    assert (setting(world).ambient, setting(world).lamps) == ((2.25, 1.25, 0.25), ())


def test_default_lighting_lasts_only_while_there_is_no_light(world):
    assert len(setting(world).lamps) == 2
    light = world.spawn(Light(enabled=False))
    assert (setting(world).lamps, setting(world).ambient) == ((), (0, 0, 0))
    world.despawn(light)
    assert len(setting(world).lamps) == 2


def test_a_lamp_follows_its_parent_and_its_fields_but_no_rotation(world):
    parent = world.spawn(Transform((1, 0, 0), (0, 0, 180)))
    light = world.spawn(Light("spot", direction_x=1), Transform((0, 2, 0)), parent=parent)
    assert setting(world).lamps[0].position == pytest.approx((1, -2, 0))
    assert setting(world) is setting(world)
    world.get(parent, Transform).position[2] += 5
    assert setting(world).lamps[0].position == pytest.approx((1, -2, 5))
    world.get(light, Light).intensity = 3
    assert (setting(world).lamps[0].color, setting(world).lamps[0].direction) == ((3, 3, 3), (1, -1, 0))


@pytest.mark.parametrize(
    ("fields", "background"),
    [
        ({}, (64 / 255,) * 3 + (1,)),
        ({"background_color": (1, 0, 0)}, (1, 0, 0, 1)),
        ({"background_color": (1, 0, 0, 0), "clear_flags": "solidColor", "sky": Sky()}, (1, 0, 0, 0)),
        ({"background_color": (1, 0, 0), "clear_flags": "skybox"}, (64 / 255,) * 3 + (1,)),
        ({"clear_flags": "solidColor"}, (0, 0, 0, 1)),
        ({"sky": Sky("#00f", "#fff", "#000")}, Gradient((0, 0, 1), (1, 1, 1), (0, 0, 0))),
    ],
)
def test_backgrounds(world, fields, background):
    world.spawn(Camera(**fields))
    assert setting(world).background == background


def test_a_change_inside_the_fog_is_noticed(world):
    entity = world.spawn(Camera(fog=Fog("#fff", 1, 2)))
    setting(world)
    world.get(entity, Camera).fog.far = 9
    assert setting(world).fog == Haze((1, 1, 1), 1, 9)

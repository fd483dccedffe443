import pytest

from components.camera import Camera, Fog, Sky
from components.light import Light
from components.transform import Transform
from cubelet_core.raster.settings import Fog as RenderFog
from cubelet_core.raster.settings import Gradient
from ecs.schedule import Schedule
from ecs.world import World
from systems.camera import Cameras
from systems.plugins import install_systems
from systems.render.lights import GatherLights


@pytest.fixture
def world():
    world = World()
    install_systems(world)
    return world


def settings(world):
    world.resource(Schedule).settle()
    return world.ensure_resource(GatherLights, world)(world.resource(Cameras).view(None, (4, 4)))


def test_ambient_lights_add_up_and_disabled_ones_do_not_count(world):
    world.spawn(Light("ambient", (1, 0.5, 0), 2))
    world.spawn(Light("ambient", intensity=0.25))
    world.spawn(Light("ambient", enabled=False))
    world.spawn(Light("point", enabled=False))
    assert (settings(world).ambient, settings(world).lights) == ((2.25, 1.25, 0.25), ())


def test_default_lighting_lasts_only_while_there_is_no_light(world):
    assert len(settings(world).lights) == 2
    light = world.spawn(Light(enabled=False))
    assert (settings(world).lights, settings(world).ambient) == ((), (0, 0, 0))
    world.despawn(light)
    assert len(settings(world).lights) == 2


def test_a_light_follows_its_parent_and_its_fields_but_no_rotation(world):
    parent = world.spawn(Transform((1, 0, 0), (0, 0, 180)))
    light = world.spawn(Light("spot", direction_x=1), Transform((0, 2, 0)), parent=parent)
    assert settings(world).lights[0].position == pytest.approx((1, -2, 0))
    assert settings(world) is settings(world)
    world.get(parent, Transform).position[2] += 5
    assert settings(world).lights[0].position == pytest.approx((1, -2, 5))
    world.get(light, Light).intensity = 3
    assert (settings(world).lights[0].color, settings(world).lights[0].direction) == ((3, 3, 3), (1, -1, 0))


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
    assert settings(world).background == background


def test_a_change_inside_the_fog_is_noticed(world):
    entity = world.spawn(Camera(fog=Fog("#fff", 1, 2)))
    settings(world)
    world.get(entity, Camera).fog.far = 9
    assert settings(world).fog == RenderFog((1, 1, 1), 1, 9)

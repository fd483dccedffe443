import pytest

from components.camera import Camera
from components.meshes import MeshRenderer
from components.transform import Transform
from ecs.warnings import Warnings
from ecs.world import World
from systems.plugins import install_systems
from systems.render.viewports import Viewports


def rendered(cube_z):
    world = World()
    install_systems(world)
    world.spawn(Camera())
    cube = world.spawn(MeshRenderer("cube"), Transform((0, 0, cube_z)))
    return world.resource(Viewports).render((320, 240), 0), cube, world.ensure_resource(Warnings).messages


def test_the_frame_holds_the_entity_and_its_depth():
    frame, cube, warnings = rendered(5)
    assert (frame.size, frame.ids[120, 160], warnings) == ((320, 240), cube, [])
    assert frame.depth[120, 160] == pytest.approx(4.5)
    assert (frame.ids[120] == cube).sum() == round(120 / 3**-0.5 / 4.5)


def test_a_camera_that_sees_nothing_is_told_about_fit():
    assert "--camera fit" in rendered(-5)[2][0]

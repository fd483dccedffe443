import numpy as np
import pytest

from components.material import Material, given_fields
from cubelet_core.assets.model import Surface
from ecs.warnings import Warnings
from systems.render.surfaces import Surfaces
from tests.scenes.making import entity, load, write_image
from tests.systems.drawing import drawing_world

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


@pytest.fixture
def world(tmp_path):
    write_image(tmp_path / "a.png", [RED])
    return drawing_world(tmp_path)[0]


def test_the_defaults_are_the_editors(world):
    surface = Surfaces(world).from_material(None)
    assert surface.color == pytest.approx([((0.8 + 0.055) / 1.055) ** 2.4] * 3 + [1])
    assert (surface.metalness, surface.roughness, surface.emissive, surface.alpha_mode) == (
        0,
        0.7,
        (0, 0, 0),
        "opaque",
    )


def test_later_materials_win_field_by_field(world):
    base = Material(color="#f00", roughness=0.1, emissive="#0f0")
    surface = Surfaces(world).from_material(base, given_fields(Material(roughness=0.9, emissive_intensity=3)))
    assert (surface.color, surface.roughness, surface.emissive) == ((1, 0, 0, 1), 0.9, (0, 3, 0))


def test_a_models_surface_changes_only_in_what_is_given(world):
    own = Surface((0, 1, 0, 1), 0.3, 0.4, (1, 0, 0), double_sided=True)
    surface = Surfaces(world).overridden(own, given_fields(Material(roughness=1, emissive_intensity=2)))
    assert surface == Surface((0, 1, 0, 1), 0.3, 1, (2, 0, 0), double_sided=True)


@pytest.mark.parametrize(
    ("fields", "mode"),
    [
        ({"opacity": 0.5}, "blend"),
        ({"transparent": True}, "blend"),
        ({"alpha_mode": "mask", "opacity": 0.5}, "mask"),
    ],
)
def test_what_is_blended(world, fields, mode):
    assert Surfaces(world).from_material(Material(**fields)).alpha_mode == mode


@pytest.mark.parametrize(("shader", "color"), [("standard", (1, 1, 1, 1)), ("unlit", (0, 0, 1, 1))])
def test_an_albedo_texture_is_tinted_only_when_unlit(world, shader, color):
    assert Surfaces(world).from_material(Material(shader, "#00f", albedo_texture="a.png")).color == color


@pytest.mark.parametrize("path", ["absent.png", "broken.png"])
def test_an_image_that_cannot_be_had_leaves_the_plain_colour(world, tmp_path, path):
    (tmp_path / "broken.png").write_bytes(b"\x89PNG")
    surface = Surfaces(world).from_material(Material(color="#00f", albedo_texture=path))
    assert (surface.color, surface.color_texture) == ((0, 0, 1, 1), None)
    assert [path in fault for fault in world.resource(Warnings).faults] == [True]


@pytest.mark.parametrize(
    ("fields", "quarters"),
    [
        ({}, [[RED, GREEN], [BLUE, WHITE]]),
        ({"textureOffsetX": 0.5}, [[GREEN, RED], [WHITE, BLUE]]),
        ({"textureRepeatY": 0.5}, [[BLUE, WHITE], [BLUE, WHITE]]),
        ({"textureRepeatY": 0.5, "textureOffsetY": 0.5}, [[RED, GREEN], [RED, GREEN]]),
    ],
)
def test_repeat_and_offset_count_from_the_bottom_of_the_image(tmp_path, fields, quarters):
    write_image(tmp_path / "a.png", *np.kron([[RED, GREEN], [BLUE, WHITE]], np.ones((8, 8, 1))))
    eye = {"projectionType": "orthographic", "orthographicSize": 0.5, "lookAt": [0, 0, 0]}
    card = {"meshId": "plane", "material": {"shader": "unlit", "albedoTexture": "a.png", **fields}}
    app = load(
        tmp_path,
        entity("Eye", Transform={"position": [0, 0, 2]}, Camera=eye),
        entity("Card", MeshRenderer=card),
    )
    assert np.array_equal(app.render().color[8::16, 8::16, :3], quarters)

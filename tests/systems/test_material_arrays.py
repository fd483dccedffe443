"""Numbers as colours and arrays as textures: drawn, saved, restored and refused."""

import gc
import json
import pickle
import weakref

import jsonschema
import numpy as np
import PIL.Image
import pytest

from cubelet import (
    App,
    Camera,
    Image,
    InvalidValueError,
    LimitError,
    Material,
    MeshRenderer,
    SceneError,
    Transform,
    scene_schema,
)

QUARTERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (40, 80, 120)]], np.uint8)
PIXELS = QUARTERS.repeat(16, axis=0).repeat(16, axis=1)


@pytest.fixture
def app():
    """The front of a unit cube fills its frame, unlit."""
    with App(size=(8, 8), threads=1) as app:
        camera = Camera(projection_type="orthographic", orthographic_size=0.5, look_at=(0, 0, 0))
        app.world.spawn(camera, Transform((0, 0, 3)))
        app.materials["paint"] = Material(shader="unlit")
        app.world.spawn(MeshRenderer(material_id="paint"), name="Cube")
        yield app


def quarters(app):
    return app.render((32, 32)).color[8::16, 8::16, :3].tolist()


@pytest.mark.parametrize(
    "color", [(1, 0.2, 0), [1.0, 0.2, 0.0], np.array([1, 0.2, 0], np.float32), np.uint8([255, 51, 0])]
)
def test_numbers_become_a_code_and_show(app, color):
    app.materials["paint"].color = color
    assert app.materials["paint"].color == "#ff3300"
    assert quarters(app) == [[[255, 51, 0]] * 2] * 2


@pytest.mark.parametrize(
    "pixels",
    [PIXELS, PIXELS / 255, PIXELS.tolist(), np.asfortranarray(np.dstack([PIXELS, np.full((32, 32), 255)]))],
    ids=["bytes", "floats", "lists", "rgba"],
)
def test_an_array_shows_with_its_first_row_on_top(app, pixels):
    app.materials["paint"].albedo_texture = pixels
    assert quarters(app) == QUARTERS.tolist()


@pytest.mark.parametrize("mode", ["RGB", "P", "CMYK"])
def test_a_pillow_image_shows_its_colours_in_any_mode(app, mode):
    app.materials["paint"].albedo_texture = PIL.Image.fromarray(PIXELS).quantize(4).convert(mode)
    assert quarters(app) == QUARTERS.tolist()


def test_a_grey_array_serves_inline_and_in_a_batch_of_entities(app):
    app.world.despawn(app.find("Cube"))
    looks = MeshRenderer(material=Material(shader="unlit", albedo_texture=PIXELS[..., 0]))
    app.world.spawn_batch(3, looks, Transform(), position=[(0, 0, 0), (0, 0, -2), (0, 0, -4)])
    assert quarters(app) == QUARTERS[..., [0, 0, 0]].tolist()
    assert len({looks.material.albedo_texture for _, looks in app.world.query(MeshRenderer)}) == 1


def test_the_array_is_copied_and_a_replaced_texture_is_freed(app):
    pixels, paint = PIXELS.copy(), app.materials["paint"]
    paint.albedo_texture = pixels
    pixels[:] = 9
    assert quarters(app) == QUARTERS.tolist()
    first = weakref.ref(paint.albedo_texture)
    paint.albedo_texture = pixels
    assert quarters(app) == [[[9, 9, 9]] * 2] * 2
    gc.collect()
    assert first() is None


def test_a_snapshot_shares_the_image_and_its_pickle_carries_it(app):
    paint = app.materials["paint"]
    paint.albedo_texture = PIXELS
    image, snapshot = paint.albedo_texture, app.snapshot()
    paint.albedo_texture = None
    app.restore(snapshot)
    assert paint.albedo_texture is image
    with App(threads=1) as other:
        other.restore(pickle.loads(pickle.dumps(snapshot)))
        assert quarters(other) == QUARTERS.tolist()


@pytest.mark.parametrize("suffix", ["json", "toml"])
def test_a_save_holds_each_image_once(app, tmp_path, suffix):
    app.materials["paint"].albedo_texture = PIXELS
    inline = Material(emissive_texture=PIXELS, normal_texture=PIXELS[::-1])
    app.world.spawn(MeshRenderer(material=inline), Transform((0, 0, -5)))
    app.save(tmp_path / f"first.{suffix}")
    with App.load(tmp_path / f"first.{suffix}", threads=1) as again:
        assert (quarters(again), again.warnings) == (QUARTERS.tolist(), [])
        again.save(tmp_path / "second.json")
        again.materials["paint"].albedo_texture = None
        again.world.despawn(again.world.entities()[-1])
        again.save(tmp_path / "third.json")
    second = json.loads((tmp_path / "second.json").read_text())
    assert (len(second["imageData"]), second["materials"][0]["albedoTexture"]) == (2, 0)
    jsonschema.validate(second, scene_schema())
    assert "imageData" not in json.loads((tmp_path / "third.json").read_text())


@pytest.mark.parametrize(
    ("data", "index", "said"),
    [
        ([], 0, "albedoTexture: .*not 0"),
        (["AAAA"], -1, "not -1"),
        (["AAAA"], 0, r"imageData\[0\]: .*not a PNG"),
        (["A"], 0, "not in Base64"),
        ([7], 0, "expected"),
    ],
)
def test_a_faulty_embedded_image_is_named(tmp_path, data, index, said):
    scene = {"imageData": data, "materials": [{"id": "a", "albedoTexture": index}], "entities": []}
    (tmp_path / "a.json").write_text(json.dumps(scene))
    with pytest.raises(SceneError, match=said):
        App.load(tmp_path / "a.json")


def test_a_games_own_key_of_that_name_is_kept(tmp_path):
    (tmp_path / "a.json").write_text('{"imageData": {"mine": 1}, "entities": []}')
    with App.load(tmp_path / "a.json") as app:
        app.save(tmp_path / "b.json")
    assert json.loads((tmp_path / "b.json").read_text())["imageData"] == {"mine": 1}


@pytest.mark.parametrize(
    ("field", "value", "said"),
    [
        ("color", (255, 0, 0), "from 0 to 1"),
        ("color", (0, np.nan, 0), "from 0 to 1"),
        ("emissive", (1, 0, 0, 1), "a colour such as"),
        ("color", ("a", "b", "c"), "a colour such as"),
        ("albedo_texture", np.zeros((3, 8, 8)), r"not \(3, 8, 8\)"),
        ("albedo_texture", np.zeros((0, 8)), r"not \(0, 8\)"),
        ("albedo_texture", 5, "Expected a file"),
        ("albedo_texture", [[0, 1], [0]], "shape"),
        ("albedo_texture", [["a"]], "numbers"),
        ("normal_texture", np.full((2, 2), 255.0), "from 0 to 1,"),
        ("normal_texture", np.full((2, 2), 256), "from 0 to 255"),
        ("normal_texture", Image(PIXELS), r"\(H, W, 4\)"),
    ],
)
def test_a_bad_value_is_refused_and_changes_nothing(app, field, value, said):
    with pytest.raises(InvalidValueError, match=f"material 'paint': Material.{field} cannot be .*{said}"):
        setattr(app.materials["paint"], field, value)
    assert app.materials["paint"] == Material(shader="unlit")


def test_a_texture_past_the_limit_is_refused_before_it_is_copied(app):
    with pytest.raises(LimitError, match="texels a side"):
        app.materials["paint"].albedo_texture = np.broadcast_to(np.uint8(0), (1 << 20, 1 << 20))

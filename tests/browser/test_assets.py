"""Images, models and text in the page, beside the desktop's."""

import base64
import json
from pathlib import Path

import numpy as np
import pymupdf_fonts
import pytest

from cubelet.export.site import export_site
from cubelet_core.assets.page.unpacking import for_page
from tests.assets.formats import write_images, write_models
from tests.browser.chromium import Tab, served

EXAMPLES = Path(__file__).parents[2] / "examples"
TEXT = "The quick brown fox, 0123 Ärger Жук"
GAME = "import cubelet as cb\napp = cb.App()\napp.run()\n"
# Both sides run this.
PROBES = """
from pathlib import Path
import numpy as np
import cubelet as cb
from cubelet_core.assets import fonts, images

def image(path):
    return images.load_image(Path(path)).pixels

def picture(path):
    with cb.App.load(path, size=(96, 64), threads=1) as app:
        return app.render().color.copy()

def text(line, size, bold, font):
    face = fonts.typeface(font and fonts.load_font(Path(font)), size, bold)
    left, top, mask = face.mask(line)
    rows, columns = np.indices(mask.shape)
    middle = [left + np.average(columns, weights=mask), top + np.average(rows, weights=mask)]
    return [face.width(line), face.line_height, int(mask.sum()), *middle]
"""
desktop = {}
exec(PROBES, desktop)


@pytest.fixture(scope="module")
def gallery(browser, tmp_path_factory):
    """A page that has a file of each kind, their folder on the desktop, and the images' and models' names."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    images, models = write_images(source), write_models(source)
    (source / "own.ttf").write_bytes(pymupdf_fonts.myfont("spacemo"))
    (source / "damaged.ttf").write_bytes(pymupdf_fonts.myfont("spacemo")[:500])
    camera = {"skyboxTexture": "plain.jpg", "clearFlags": "skybox", "environment": {"texture": "rgb.png"}}
    ball = {"meshId": "sphere", "material": {"albedoTexture": 0, "metalness": 0.5, "roughness": 0.2}}
    scene = {
        "entities": [
            {"components": {"Camera": camera | {"mode": "fit"}}},
            {"components": {"MeshRenderer": ball}},
        ],
        "imageData": [base64.b64encode((source / "print.jpg").read_bytes()).decode()],
    }
    (source / "sky.json").write_text(json.dumps(scene))
    (source / "game.py").write_text(GAME)
    export_site(source / "game.py", site, include=["*"])
    with served(site) as address, browser.new_context() as context:
        tab = Tab(context, address).started()
        tab.run(PROBES)
        yield tab, source, images, models


def difference(in_page, expected):
    assert np.shape(in_page) == expected.shape
    return np.abs(np.array(in_page) - expected).max()


def test_images_have_the_desktops_pixels(gallery):
    tab, source, images, _ = gallery
    for name in images:
        allowed = 2 if name in ("plain.jpg", "turned.jpg", "grey.jpg", "lossy.webp") else 0
        assert difference(tab.python(f"image({name!r})"), desktop["image"](source / name)) <= allowed, name


def test_models_and_skies_look_as_on_the_desktop(gallery, baseline_kernels):
    tab, source, _, models = gallery
    for name in (*models, "sky.json"):
        expected = desktop["picture"](source / name)
        assert len(np.unique(expected)) > 4
        assert difference(tab.python(f"picture({name!r})"), expected) <= 2, name


@pytest.mark.parametrize("size", [12, 15, 24, 61])
@pytest.mark.parametrize(("bold", "font"), [(False, None), (True, None), (False, "own.ttf")])
def test_text_has_about_the_desktops_measures(gallery, size, bold, font):
    tab, source, _, _ = gallery
    width, height, ink, *middle = desktop["text"](TEXT, size, bold, font and source / font)
    assert tab.python(f"text{TEXT, size, bold, font}") == [
        pytest.approx(width, rel=0.02),
        height,
        pytest.approx(ink, rel=0.2),
        pytest.approx(middle[0], rel=0.03),
        pytest.approx(middle[1], abs=1),
    ]


def test_a_page_writes_pictures_and_loads_a_save_that_holds_one(gallery):
    tab, source, _, _ = gallery
    tab.run(
        "app.world.spawn(cb.MeshRenderer('cube', material=cb.Material(albedo_texture=image('rgba.png'))))\n"
        "app.save('/home/player/save.json')\n"
        "app.render().save('shot.jpg')\n"
        "loaded = cb.App.load('/home/player/save.json').world.query(cb.MeshRenderer)"
    )
    texture = tab.python("next(iter(loaded))[1].material.albedo_texture.pixels")
    assert difference(texture, desktop["image"](source / "rgba.png")) == 0
    assert tab.python("images.image_size(Path('shot.jpg').read_bytes(), '')") == [320, 240]


def test_files_that_arrive_later_can_be_prepared(gallery, tmp_path):
    tab, source, _, _ = gallery
    desktop["images"].save_image(late := tmp_path / "late.jpg", desktop["image"](source / "old.tga"))
    tab.run("Path('/later').mkdir()")
    for name, content in for_page({"/later/late.jpg": late}, {}).items():
        tab.run(f"Path({name!r}).write_bytes({content!r})")
    with pytest.raises(Exception, match="export has not unpacked"):
        tab.python("image('/later/late.jpg')")
    tab.page.evaluate("pyodide.pyimport('cubelet_page').decoders.prepare('/later')")
    assert difference(tab.python("image('/later/late.jpg')"), desktop["image"](late)) <= 2


def test_a_missing_or_damaged_file_says_so(gallery):
    tab = gallery[0]
    with pytest.raises(Exception, match=r"'lost\.glb' is not found .* --include"):
        tab.run("cb.load_model('lost.glb')")
    with pytest.raises(Exception, match="not a TrueType or OpenType font"):
        tab.run("fonts.load_font(Path('damaged.ttf'))")


def test_the_example_games_save_loads_in_the_page(visit):
    tab = visit(EXAMPLES / "emberdeep").started()
    tab.run("app.change_scene('ruins.json'); app.step(2)")
    tab.run("from emberdeep.parts import Hero\nnext(iter(app.world.query(Hero)))[1].gems = 7")
    tab.run("from pathlib import Path\nsave = Path.home() / '.emberdeep/save.json'\napp.save(save)")
    tab.run("app.change_scene('title.json'); app.step(2); app.change_scene(save)")
    tab.frames(3)
    assert tab.python("[[hero.gems for _, hero in app.world.query(Hero)], app.warnings]") == [[7], []]

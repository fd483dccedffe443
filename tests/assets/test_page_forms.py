"""The files that a page gets, read here as a page would. tests/browser has what needs the browser."""

import io
import sys
from dataclasses import replace

import msgspec
import numpy as np
import PIL.Image
import pytest

import cubelet as cb
from cubelet_core import browser, limits
from cubelet_core.assets import pillow_images
from cubelet_core.assets.images import decode_image, image_size
from cubelet_core.assets.model import Texture
from cubelet_core.assets.page import ahead, photos, pixels, png
from cubelet_core.assets.page.sidecars import read_sidecar
from cubelet_core.assets.page.unpacking import for_page
from tests.assets.formats import NOISE, write_images, write_models

PHOTOS = {"plain.jpg", "turned.jpg", "grey.jpg", "lossy.webp", "lossless.webp"}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    for extra in ("meshoptimizer", "opengl_basisu", "collada"):
        pytest.importorskip(extra)
    source = tmp_path_factory.mktemp("source")
    images, models = write_images(source), write_models(source)
    (source / "scratch.jpg").unlink()
    (source / "faulty.obj").write_text("v 0 0 0\nf 1 2 3")
    return source, images, models, for_page({file.name: file for file in source.iterdir()}, {})


@pytest.fixture
def page(made, tmp_path):
    for name, content in made[3].items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def enter_page(monkeypatch):
    monkeypatch.setattr(browser, "IN_BROWSER", True)
    for library in ("DracoPy", "meshoptimizer", "opengl_basisu", "collada"):
        monkeypatch.setitem(sys.modules, library, None)


def described(model, folder):
    def plain(value):
        if isinstance(value, Texture):
            return replace(value, image=None), value.image.pixels.tobytes()
        return value.tolist() if isinstance(value, np.ndarray) else value

    parts = [vars(part.mesh) | vars(part.surface) | {"at": part.model_from_mesh} for part in model.parts]
    messages = [[each.replace(str(folder), "") for each in group] for group in (model.warnings, model.faults)]
    values = [{name: plain(value) for name, value in part.items() if name != "bounds"} for part in parts]
    return type(model), values, messages


def test_models_are_the_same_without_the_desktops_readers(made, page, monkeypatch):
    source, _, models, files = made
    expected = {name: described(cb.load_model(source / name), source) for name in models}
    enter_page(monkeypatch)
    assert {name: described(cb.load_model(page / name), page) for name in models} == expected
    with pytest.raises(cb.AssetError, match=r"faulty\.obj: line 2: there is no vertex 2"):
        cb.load_model(page / "faulty.obj")
    assert not any(str(source).encode() in content for content in files.values())


def test_an_image_is_a_photo_as_it_was_or_a_plain_png_of_the_same_pixels(made):
    source, images, _, files = made
    for name in images:
        original = (source / name).read_bytes()
        if name in PHOTOS:
            assert (files[name], photos.photo_size(original)) == (original, image_size(original, name))
        else:
            assert png.is_plain(files[name]), name
            assert np.array_equal(decode_image(files[name], "").pixels, decode_image(original, name).pixels)


def test_each_photo_is_decoded_ahead_and_only_one_in_base64_is_copied(made, page):
    pending = [data for _, _, data in ahead.pending(str(page))]
    assert len(pending) == len(PHOTOS) + 3
    assert not any(PIL.Image.open(io.BytesIO(data)).getexif() for data in pending)
    copies = {name for name in made[3] for each in read_sidecar(page / name).pictures if type(each) is bytes}
    assert copies == {"inline.gltf"}


def test_unpacked_forms_are_held_to_the_limits(page, monkeypatch):
    enter_page(monkeypatch)
    monkeypatch.setattr(limits, "TEXTURE_SIDE", limits.Limit(60, "texels a side"))
    assert not list(ahead.pending(str(page)))
    monkeypatch.setattr(limits, "TRIANGLES", limits.Limit(1, "triangles"))
    for name in ("plate.stl", "draco.glb"):
        with pytest.raises(cb.LimitError, match="2 triangles"):
            cb.load_model(page / name)


def test_damaged_forms_are_errors(page, monkeypatch):
    enter_page(monkeypatch)
    sidecar = read_sidecar(page / "draco.glb")
    sidecar.draco[0].faces.shape = (1 << 40, 3)
    (page / "draco.glb.unpacked").write_bytes(msgspec.msgpack.encode(sidecar))
    for name in ("meshopt.glb.unpacked", "plate.ply"):
        (page / name).write_bytes((page / name).read_bytes()[:-9])
    (page / "raw.obj").write_text("v 0 0 0")
    causes = {
        "draco.glb": "shape",
        "meshopt.glb": "damaged",
        "plate.ply": "damaged",
        "raw.obj": "not unpacked",
    }
    for name, cause in causes.items():
        with pytest.raises(cb.AssetError, match=cause):
            cb.load_model(page / name)


@pytest.mark.parametrize("size", [(17, 13), (40, 31), (5, 4), (1, 1), (17, 3), (3, 50)])
def test_resizing_is_pillows(size):
    for given in (NOISE, NOISE | np.uint8([0, 0, 0, 255]), NOISE[..., 0].copy()):
        assert np.array_equal(pixels.resized(given, size), pillow_images.resized(given, size))
    for light in (NOISE[..., :3] / 7, NOISE[:, :1, :3] / 7):
        expected = pillow_images.resized_light(light, size)
        np.testing.assert_allclose(pixels.resized_light(light, size), expected, rtol=1e-5)


def test_compositing_is_pillows():
    over, under = NOISE.copy(), NOISE[::-1, ::-1].copy()
    over[:4, :, 3] = under[2:6, :, 3] = 0
    assert (
        np.abs(pixels.composited(over, under).astype(int) - pillow_images.composited(over, under)).max() <= 1
    )


def test_pillow_reads_the_png_that_a_page_writes():
    assert np.array_equal(PIL.Image.open(io.BytesIO(png.encode_png(NOISE))), NOISE)

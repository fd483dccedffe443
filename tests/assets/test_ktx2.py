"""The files in ktx2/ are QUADRANTS from Basis Universal's encoder: ETC1S, and UASTC with Zstandard."""

import struct
import sys
from pathlib import Path

import numpy as np
import pytest

from cubelet import App, AssetError, Camera, LimitError, Material, MeshRenderer, Transform
from cubelet_core.assets.images import decode_image, load_image
from tests.assets.gltf_builder import Gltf

pytest.importorskip("opengl_basisu")

FOLDER = Path(__file__).with_name("ktx2")
COLORS = np.array([[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 128), (200, 200, 40, 0)]])
QUADRANTS = COLORS.repeat(4, axis=0).repeat(8, axis=1)[:7, :14]
UASTC = (FOLDER / "uastc.ktx2").read_bytes()
# Offsets in the header, from the KTX 2.0 specification.
FORMAT, WIDTH, DEPTH, LAYERS, FACES, UNPACKED = 12, 20, 28, 32, 36, 96


def patched(data, offset, *numbers):
    return data[:offset] + struct.pack(f"<{len(numbers)}I", *numbers) + data[offset + 4 * len(numbers) :]


@pytest.mark.parametrize(("codec", "levels"), [("etc1s", 6), ("uastc", 0)])
def test_both_codecs_give_the_picture_with_its_alpha(codec, levels):
    np.testing.assert_allclose(load_image(FOLDER / f"{codec}.ktx2").pixels, QUADRANTS, atol=levels)


def test_rows_that_are_stored_upwards_are_turned_over():
    writer = b"KTXwriter\0Basis Universal 2.10\0"
    data = UASTC.replace(writer, b"KTXorientation\0ru".ljust(len(writer), b"\0"))
    np.testing.assert_array_equal(decode_image(data, "wall").pixels, QUADRANTS[::-1])


def test_a_model_s_texture(tmp_path):
    gltf = Gltf()
    basis = {"KHR_texture_basisu": {"source": gltf.add("images", bufferView=gltf.view(UASTC))}}
    gltf.show_texture(gltf.add("textures", extensions=basis))
    gltf["extensionsUsed"] = gltf["extensionsRequired"] = ["KHR_texture_basisu"]
    model = gltf.load(tmp_path)
    assert model.warnings == ()
    np.testing.assert_array_equal(model.parts[0].surface.color_texture.image.pixels, QUADRANTS)


def test_a_material_names_one():
    material = Material(shader="unlit", albedo_texture=str(FOLDER / "uastc.ktx2"))
    with App(size=(28, 28)) as app:
        app.world.spawn(Transform(rotation=(0, 1, 0, 0)), MeshRenderer(mesh_id="plane", material=material))
        app.world.spawn(Transform((0, 0, -1)), Camera(projection_type="orthographic", orthographic_size=0.5))
        np.testing.assert_array_equal(app.render().color[6::16, 6::16, :3], COLORS[..., :3])


@pytest.mark.parametrize(
    ("data", "error", "cause"),
    [
        (UASTC[:60], AssetError, "ends within its header"),
        (UASTC[:-9], AssetError, "damaged KTX2"),
        (patched(UASTC, FORMAT, 145), AssetError, "only ETC1S and UASTC"),
        (patched(UASTC, FACES, 6), AssetError, "not a cube map"),
        (patched(UASTC, LAYERS, 2), AssetError, "not a cube map, an array"),
        (patched(UASTC, DEPTH, 2), AssetError, "or a volume"),
        (patched(UASTC, UNPACKED, 2_000_000_000), AssetError, "2,000,000,000 bytes for 14x7"),
        (patched(UASTC, WIDTH, 20_000), LimitError, "texels a side"),
        (patched(UASTC, WIDTH, 16_000, 16_000), LimitError, "texels per byte"),
    ],
    ids=["header", "level", "BC7", "cube map", "array", "volume", "claim", "side", "texels"],
)
def test_what_cannot_be_read_says_why(data, error, cause):
    with pytest.raises(error, match=f"wall: .*{cause}"):
        decode_image(data, "wall")


def test_a_changed_byte_gives_a_picture_or_an_error():
    outcomes = set()
    for data in (UASTC, (FOLDER / "etc1s.ktx2").read_bytes()):
        for place in range(len(data)):
            try:
                damaged = data[:place] + bytes([data[place] ^ 0x85]) + data[place + 1 :]
                outcomes.add(decode_image(damaged, "wall").pixels.shape[2])
            except (AssetError, LimitError):
                outcomes.add("error")
    assert outcomes == {4, "error"}


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "opengl_basisu", None)
    with pytest.raises(AssetError, match=r"wall: .*pip install \"\.\[ktx2\]\""):
        decode_image(UASTC, "wall")

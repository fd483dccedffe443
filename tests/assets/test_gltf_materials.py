import struct
import zlib

import numpy as np
import pytest

from cubelet_core.assets.model import Surface
from cubelet_core.errors import AssetError, LimitError
from tests.assets.gltf_builder import BLUE, RED, Gltf, color_of, data_uri, picture

KTX2 = b"\xabKTX 20\xbb\r\n\x1a\n"


def only_surface(gltf, folder):
    model = gltf.load(folder)
    assert model.warnings == ()
    (part,) = model.parts
    return part.surface


def test_no_material_and_an_empty_one_are_the_same_rough_white_metal(tmp_path):
    first, second = (part.surface for part in Gltf().show().show_material().load(tmp_path).parts)
    assert first is second
    assert first == Surface(color=(1, 1, 1, 1), metalness=1, roughness=1)


def test_every_factor_is_read(tmp_path):
    gltf = Gltf().show_material(
        pbrMetallicRoughness={
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4],
            "metallicFactor": 0,
            "roughnessFactor": 0.7,
        },
        emissiveFactor=[1, 0.5, 0],
        alphaMode="MASK",
        alphaCutoff=0,
        doubleSided=True,
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    )
    assert only_surface(gltf, tmp_path) == Surface(
        (0.1, 0.2, 0.3, 0.4), 0, 0.7, (4, 2, 0), alpha_mode="mask", alpha_cutoff=0, double_sided=True
    )


def test_an_unlit_material_has_only_its_base_colour(tmp_path):
    gltf = Gltf()
    gltf.show_material(
        alphaMode="BLEND",
        emissiveFactor=[1, 1, 1],
        normalTexture={"index": gltf.texture("never-read.png")},
        extensions={"KHR_materials_unlit": {}},
    )
    assert only_surface(gltf, tmp_path) == Surface(metalness=1, alpha_mode="blend", unlit=True)


def test_every_texture_goes_to_its_place(tmp_path):
    gltf = Gltf()
    base, rough, glow, normal, occlusion = ({"index": gltf.texture(picture((n, 0, 0)))} for n in range(5))
    gltf.show_material(
        pbrMetallicRoughness={"baseColorTexture": base, "metallicRoughnessTexture": rough},
        emissiveTexture=glow,
        normalTexture={**normal, "scale": 2},
        occlusionTexture={**occlusion, "strength": 0.25, "texCoord": 1},
    )
    surface = only_surface(gltf, tmp_path)
    kinds = ["color", "metalness", "roughness", "emissive", "normal", "occlusion"]
    textures = [getattr(surface, f"{kind}_texture") for kind in kinds]
    assert [color_of(texture)[0] for texture in textures] == [0, 1, 1, 2, 3, 4]
    assert [texture.uv_set for texture in textures] == [0, 0, 0, 0, 0, 1]
    assert (surface.normal_scale, surface.occlusion_strength) == (2, 0.25)


def test_specular_glossiness_gives_the_base_colour(tmp_path):
    gltf = Gltf()
    glossy = {
        "diffuseFactor": [0.5, 1, 1, 1],
        "diffuseTexture": {"index": gltf.texture()},
        "glossinessFactor": 0.75,
        "specularFactor": [0.04] * 3,
    }
    surface = only_surface(
        gltf.show_material(extensions={"KHR_materials_pbrSpecularGlossiness": glossy}), tmp_path
    )
    assert (surface.color, surface.metalness, surface.roughness) == ((0.5, 1, 1, 1), 0, 0.25)
    assert color_of(surface.color_texture) == RED


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        ({}, ("repeat", "repeat", False)),
        ({"wrapS": 33071, "wrapT": 33648, "magFilter": 9728}, ("clamp", "mirror", True)),
        ({"wrapT": 33071, "magFilter": 9729, "minFilter": 9728}, ("repeat", "clamp", False)),
    ],
)
def test_samplers(tmp_path, sampler, expected):
    gltf = Gltf()
    gltf.show_texture(gltf.texture(sampler=gltf.add("samplers", **sampler)))
    texture = only_surface(gltf, tmp_path).color_texture
    assert (texture.wrap_u, texture.wrap_v, texture.nearest) == expected


def test_a_texture_transform_scales_then_turns_then_moves(tmp_path):
    gltf = Gltf()
    transform = {"offset": [10, 20], "rotation": np.pi / 2, "scale": [2, 3], "texCoord": 0}
    gltf.show_texture(gltf.texture(), texCoord=1, extensions={"KHR_texture_transform": transform})
    texture = only_surface(gltf, tmp_path).color_texture
    # Counter-clockwise as the image is seen, with v pointing down: +u turns to -v, and +v to +u.
    assert texture.uv_transform == pytest.approx((0, 3, 10, -2, 0, 20))
    assert texture.uv_set == 0


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP"])
def test_an_image_is_known_by_its_content(tmp_path, format):
    gltf = Gltf()
    gltf.show_texture(gltf.texture(data_uri(picture(BLUE, format), "image/png")))
    assert color_of(only_surface(gltf, tmp_path).color_texture) == pytest.approx(BLUE, abs=2)


def test_webp_is_preferred_and_the_fallback_stands_in_for_it(tmp_path):
    gltf = Gltf()
    gltf.show_texture(
        gltf.texture(extensions={"EXT_texture_webp": {"source": gltf.add("images", uri="a.webp")}})
    )
    assert color_of(gltf.load(tmp_path).parts[0].surface.color_texture) == RED
    (tmp_path / "a.webp").write_bytes(picture(BLUE, "WEBP"))
    assert color_of(only_surface(gltf, tmp_path).color_texture) == BLUE


def test_equal_materials_and_equal_images_are_shared_and_unused_ones_unread(tmp_path):
    gltf = Gltf()
    gltf.show_texture(gltf.texture()).show_texture(gltf.texture())
    gltf.mesh(material=gltf.add("materials", emissiveTexture={"index": gltf.texture("never-read.png")}))
    model = gltf.load(tmp_path)
    assert model.parts[0].surface is model.parts[1].surface
    assert model.warnings == ()


@pytest.mark.parametrize(
    ("image", "use", "cause"),
    [
        ("gone.png", {}, "no such file: gone.png"),
        ("bell\a.png", {}, r"no such file: bell\x07.png"),
        ("", {}, "neither uri nor bufferView"),
        ("data:image/png;base64,A", {}, "damaged data URI"),
        (picture(RED)[:45], {}, "damaged PNG"),
        (KTX2, {}, "KTX2"),
        (None, {"texCoord": 2}, "only TEXCOORD_0 and TEXCOORD_1"),
    ],
    ids=["missing", "control character", "empty", "bad base64", "cut off", "ktx2", "third uv set"],
)
def test_a_texture_that_cannot_be_had_leaves_the_plain_colour(tmp_path, image, use, cause):
    gltf = Gltf()
    lost = {"index": gltf.texture(image), **use}
    pbr = {"baseColorFactor": [0, 1, 0, 1], "baseColorTexture": lost}
    model = gltf.show_material(pbrMetallicRoughness=pbr, emissiveFactor=[1, 1, 1], emissiveTexture=lost).load(
        tmp_path
    )
    assert model.parts[0].surface == Surface(color=(0, 1, 0, 1), metalness=1)
    assert model.warnings
    assert all(cause in warning and "model.glb" in warning for warning in model.warnings)


def test_damaged_ktx2_is_only_a_warning_even_where_it_is_required(tmp_path):
    gltf = Gltf()
    basis = {"KHR_texture_basisu": {"source": gltf.add("images", bufferView=gltf.view(KTX2))}}
    gltf.show_texture(gltf.add("textures", extensions=basis))
    gltf["extensionsRequired"] = ["KHR_texture_basisu"]
    model = gltf.load(tmp_path)
    assert model.parts[0].surface.color_texture is None
    assert "KTX2" in model.warnings[-1]


def test_many_small_files_that_each_claim_a_large_image_are_refused(tmp_path):
    gltf = Gltf()
    for height in range(4080, 4096):
        header = b"IHDR" + struct.pack(">II", 4096, height) + picture(RED)[24:29]
        claim = picture(RED)[:12] + header + struct.pack(">I", zlib.crc32(header)) + picture(RED)[33:]
        gltf.show_texture(gltf.texture(claim))
    with pytest.raises(LimitError, match="texels per byte"):
        gltf.load(tmp_path)


@pytest.mark.parametrize(
    ("material", "message"),
    [
        ({"alphaMode": "GLASS"}, "alphaMode must be OPAQUE, MASK or BLEND, not GLASS"),
        ({"emissiveFactor": [1, 1]}, "emissiveFactor: must be 3 numbers, not 2"),
        ({"alphaCutoff": np.nan}, "alphaCutoff: must be finite"),
        ({"normalTexture": {"index": 4}}, r"normalTexture: there is no textures\[4\]"),
    ],
)
def test_a_faulty_material_is_named(tmp_path, material, message):
    with pytest.raises(AssetError, match=rf"materials\[0\].*{message}"):
        Gltf().show_material(**material).load(tmp_path)


@pytest.mark.parametrize(
    ("code", "name"), [(9728, "nearest"), (9985, "linear_mipmap_nearest"), (7, "linear_mipmap_linear")]
)
def test_a_sampler_s_min_filter(tmp_path, code, name):
    gltf = Gltf()
    gltf.show_texture(gltf.texture(sampler=gltf.add("samplers", minFilter=code)))
    assert only_surface(gltf, tmp_path).color_texture.min_filter == name

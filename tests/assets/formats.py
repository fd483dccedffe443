"""A file of each kind that a page needs help with."""

import shutil
from pathlib import Path

import numpy as np
import PIL.Image

from tests.assets import mesh_samples
from tests.assets.gltf_builder import Gltf, data_uri, with_draco, with_meshopt

NOISE = np.random.default_rng(0).integers(0, 256, (13, 17, 4), np.uint8)
KTX2 = Path(__file__).with_name("ktx2") / "uastc.ktx2"


def write_images(folder):
    """Gives their names."""
    rgba = PIL.Image.fromarray(NOISE)
    smooth = rgba.resize((68, 52), PIL.Image.Resampling.BICUBIC)  # so that PNG uses all its filters
    rgb, turned = smooth.convert("RGB"), PIL.Image.Exif()
    turned[0x0112] = 3
    saves = {
        "rgba.png": (smooth, {"optimize": True}),
        "rgb.png": (rgb, {}),
        "grey.png": (smooth.convert("L"), {}),
        "grey_alpha.png": (smooth.convert("LA"), {}),
        "palette.png": (rgba.quantize(200), {}),
        "two_bits.png": (rgb.quantize(4), {}),
        "deep.png": (PIL.Image.fromarray(NOISE.view(np.uint16)[..., 0]), {}),
        "keyed.png": (rgb, {"transparency": rgb.getpixel((0, 0))}),
        "plain.jpg": (rgb, {}),
        "turned.jpg": (rgb, {"exif": turned, "progressive": True}),
        "grey.jpg": (smooth.convert("L"), {}),
        "print.jpg": (rgb.convert("CMYK"), {}),
        "lossy.webp": (rgb, {}),
        "lossless.webp": (rgb, {"lossless": True}),
        "clear.webp": (rgba, {"lossless": True, "exact": True}),
        "old.tga": (rgba, {}),
    }
    for name, (picture, options) in saves.items():
        picture.save(folder / name, **options)
    shutil.copy(KTX2, folder / "basis.ktx2")
    return [*saves, "basis.ktx2"]


def write_models(folder):
    """Gives their names. They use the files of `write_images`."""

    def textured(image):
        gltf = Gltf()
        material = gltf.add(
            "materials", pbrMetallicRoughness={"baseColorTexture": {"index": gltf.texture(image)}}
        )
        return gltf.show(
            attributes={"TEXCOORD_0": gltf.accessor([(0, 0), (1, 0), (0, 1)])}, material=material
        )

    def photo(quality):
        """One that no other file has."""
        with PIL.Image.open(folder / "rgb.png") as picture:
            picture.save(folder / "scratch.jpg", quality=quality)
        return (folder / "scratch.jpg").read_bytes()

    apart = textured(photo(60))
    (folder / "apart.bin").write_bytes(apart.binary)
    headed = textured((folder / "deep.png").read_bytes())  # its buffer begins as an image does
    (folder / "headed.bin").write_bytes(headed.binary)
    (folder / "a.mtl").write_text("newmtl paint\nKd 1 0.5 1\nmap_Kd -s 2 2 plain.jpg\nmap_Ke old.tga")
    (folder / "b.mtl").write_text("newmtl paint\nmap_Kd rgb.png\nmap_d grey.png\nmap_Ke lost.png")
    files = {
        "draco.glb": with_draco(Gltf()).glb(),
        "meshopt.glb": with_meshopt(Gltf()).glb(),
        "photo.glb": textured(photo(50)).glb(),
        "apart.gltf": apart.text("apart.bin"),
        "headed.gltf": headed.text("headed.bin"),
        "inline.gltf": textured(data_uri(photo(70), "image/jpeg")).text(),
        "basis.glb": textured(KTX2.with_name("etc1s.ktx2").read_bytes()).glb(),
        "beside.glb": textured("clear.webp").glb(),
        "painted.obj": mesh_samples.TEXTURED_OBJ,
        "masked.obj": mesh_samples.TEXTURED_OBJ.replace("a.mtl", "b.mtl"),
        "plate.stl": mesh_samples.binary_stl(),
        "plate.ply": mesh_samples.ply(),
        "plates.dae": mesh_samples.collada("Z_UP", 0.5, ((0, 0, 0), (0, 1, 2))),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(files)

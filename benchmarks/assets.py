"""The memory that models take: shared between Apps, and given back. Reads it from Linux's /proc."""

import gc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import print_table, resident_bytes
from cubelet import App, Image, MeshRenderer, Model, Part, Surface, Texture
from cubelet_core.assets.gltf.write import encode_glb
from cubelet_core.geometry.primitives import primitive

APPS, MODELS = 20, 100


def textured_model() -> bytes:
    """A ball with a 2048x2048 texture: 40 MB once decoded and mipmapped."""
    pixels = np.full((2048, 2048, 4), 255, np.uint8)
    pixels[..., 0] = np.arange(2048) // 8
    return encode_glb(
        Model.from_parts([Part(primitive("sphere"), Surface(color_texture=Texture(Image(pixels))))])
    )


def megabytes() -> float:
    gc.collect()
    return resident_bytes() / 1e6


def further_apps(path: Path) -> float:
    apps, before = [], 0.0
    for number in range(APPS + 1):
        apps.append(App.load(path))
        apps[-1].render()
        before = before if number else megabytes()
    return (megabytes() - before) / APPS


def one_model_at_a_time(folder: Path, content: bytes) -> list[tuple[int, float]]:
    rows = []
    with App() as app:
        for number in range(1, MODELS + 1):
            (path := folder / f"{number}.glb").write_bytes(content)
            entity = app.world.spawn(MeshRenderer(model_path=str(path)))
            app.render()
            app.world.despawn(entity)
            app.render()
            if number in (10, 50, MODELS):
                rows.append((number, megabytes()))
    return rows


def main() -> None:
    with TemporaryDirectory() as name:
        folder, content = Path(name), textured_model()
        rows = one_model_at_a_time(folder, content)
        print_table("Different models, shown one at a time", ["Models so far", "MB of the process"], rows)
        added = further_apps(folder / "1.glb")
        print_table(
            "Apps that show the same model, at 320x240",
            ["Apps", "MB for each further one"],
            [(APPS + 1, added)],
        )


if __name__ == "__main__":
    main()

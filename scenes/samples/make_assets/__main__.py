"""Writes the assets beside the sample scenes, and those of the example game."""

from pathlib import Path

from cubelet_core.assets.gltf.write import encode_glb
from cubelet_core.assets.images import save_image
from cubelet_core.files import write_file
from cubelet_core.voxel.formats import save_voxels
from scenes.samples.make_assets import drone, game, rally, sounds, textures, toys
from scenes.samples.make_assets.explorer import explorer
from scenes.samples.make_assets.house import house
from scenes.samples.make_assets.tree import tree
from scenes.samples.make_assets.village import voxel_models


def write_assets(folder: Path) -> None:
    write_file(folder / "models/house.glb", encode_glb(house()))
    write_file(folder / "models/explorer.glb", explorer())
    write_file(folder / "models/tree.glb", encode_glb(tree()))
    for make in (rally.circuit, rally.buggy, rally.wheel):
        write_file(folder / f"models/{make.__name__}.glb", encode_glb(make()))
    save_image(folder / "textures/crate.png", textures.crate())
    save_image(folder / "textures/grass.png", textures.grass())
    for name in ("gem", "fanfare"):
        write_file(folder / f"sounds/{name}.wav", sounds.encode(sounds.effects()[name], "WAV"))
    write_file(folder / "sounds/music.ogg", sounds.encode(sounds.music()["ruins"], "OGG"))
    for name, box in (voxel_models() | drone.voxel_models() | toys.voxel_models()).items():
        save_voxels(folder / f"voxels/{name}.vox", box)


if __name__ == "__main__":
    write_assets(Path(__file__).parents[1] / "assets")
    game.write_assets(Path(__file__).parents[3] / "examples/emberdeep/assets")

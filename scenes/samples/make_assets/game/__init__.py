"""Makes the assets of the example game, Emberdeep."""

from pathlib import Path

from cubelet_core.assets.gltf.write import encode_glb
from cubelet_core.assets.images import save_image
from cubelet_core.files import write_file
from cubelet_core.voxel.formats import save_voxels
from scenes.samples.make_assets import sounds
from scenes.samples.make_assets.game import figures, land, levels, props


def write_assets(folder: Path) -> None:
    for figure in (figures.knight, figures.goblin, figures.king):
        write_file(folder / f"models/{figure.__name__}.glb", figure())
    for prop in (props.sword, props.key, props.gate, props.brazier):
        write_file(folder / f"models/{prop.__name__}.glb", encode_glb(prop()))
    for name, samples in sounds.effects().items():
        write_file(folder / f"sounds/{name}.wav", sounds.encode(samples, "WAV"))
    for name, samples in sounds.music().items():
        write_file(folder / f"sounds/{name}.ogg", sounds.encode(samples, "OGG"))
    save_image(folder / "textures/lava.png", land.ripples("e03a0c", "ffb830"))
    save_image(folder / "textures/water.png", land.ripples("3aa0dc", "7fd2f4"))
    for level in (levels.RUINS, levels.DEEP):
        ground, earth = land.voxels(level.tiles.split(), level.palette)
        save_voxels(folder / f"voxels/{level.name}.cubebox", ground)
        save_voxels(folder / f"voxels/{level.name}_earth.cubebox", earth)
        write_file(folder / f"{level.name}.json", levels.encode(levels.scene(level)))
    write_file(folder / "title.json", levels.encode(levels.title()))

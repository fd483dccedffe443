from pathlib import Path

import numpy as np
import pytest
import soundfile

import scenes.samples
from cubelet_core.assets.gltf import load_gltf
from cubelet_core.assets.images import load_image
from cubelet_core.voxel.formats import load_voxels
from examples import emberdeep
from scenes.samples.make_assets import game
from scenes.samples.make_assets.__main__ import write_assets
from tests.geometry.solids import corners, is_closed, volume
from tests.posix import posix_only

ASSETS = Path(scenes.samples.__file__).parent / "assets"


@posix_only("the Vorbis encoder that makes the sounds overflows the smaller stack of Windows")
@pytest.mark.parametrize(
    ("write", "committed", "count", "most_bytes"),
    [(write_assets, ASSETS, 33, 1_000_000), (game.write_assets, emberdeep.ASSETS, 28, 2_200_000)],
    ids=["samples", "game"],
)
def test_the_committed_assets_are_the_scripts(tmp_path, write, committed, count, most_bytes):
    """Compared by content, since another machine may compress or round differently."""
    write(tmp_path)
    made = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.*")]
    assert len(made) == count
    assert sum((committed / path).stat().st_size for path in made) < most_bytes
    for path in made:
        if path.suffix == ".png":
            fresh, kept = (load_image(folder / path).pixels.astype(int) for folder in (tmp_path, committed))
            assert np.abs(fresh - kept).mean() < 0.01
        elif path.suffix in (".vox", ".cubebox"):
            assert load_voxels(tmp_path / path) == load_voxels(committed / path)
        elif path.suffix in (".wav", ".ogg"):
            fresh, kept = (soundfile.read(folder / path)[0] for folder in (tmp_path, committed))
            assert np.abs(fresh - kept).mean() < 0.01
        elif path.suffix == ".json":
            assert (tmp_path / path).read_bytes() == (committed / path).read_bytes()
        else:
            fresh, kept = (load_gltf(folder / path) for folder in (tmp_path, committed))
            volumes = [[volume(corners(part.mesh)) for part in model.parts] for model in (fresh, kept)]
            assert volumes[0] == pytest.approx(volumes[1], abs=1e-3)
            assert fresh.triangle_count == kept.triangle_count


@pytest.mark.parametrize("name", ["house", "tree"])
def test_models_are_closed_and_face_outwards(name):
    model = load_gltf(ASSETS / f"models/{name}.glb")
    assert (model.warnings, model.triangle_count < 5000) == ((), True)
    for part in model.parts:
        assert is_closed(corners(part.mesh))
        assert volume(corners(part.mesh)) > 0


def test_the_house_is_off_centre_and_the_tree_stands_on_its_origin():
    house, tree = (load_gltf(ASSETS / f"models/{name}.glb").bounds for name in ("house", "tree"))
    assert house.size == pytest.approx([5, 5, 4], abs=0.4)
    assert (np.abs(house.center) - house.size / 2 > 1).all()
    assert tree.min[1] == 0
    assert np.abs(tree.center[[0, 2]]).max() < 0.3


def test_the_grass_has_no_seam():
    pixels = load_image(ASSETS / "textures/grass.png").pixels.astype(int)
    for picture in (pixels, pixels.swapaxes(0, 1)):
        assert np.abs(picture[0] - picture[-1]).mean() < 1.5 * np.abs(np.diff(picture, axis=0)).mean()

import json
import random

import numpy as np
import pytest

from cubelet import Animator, App, Button, CubeletError, ImportFromModel, Shot, Transform, render_file
from cubelet.cli import main
from cubelet.clips import ClipBrowser
from tests.animation import rigs
from tests.animation.test_nodes import lit_crane
from tests.assets.gltf_mutations import mutated, samples

Image = pytest.importorskip("PIL.Image", reason="the commands write images with Pillow")


def test_inspect_lists_everything_by_name(crane, capsys):
    assert main(["inspect", crane, "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert [(node["name"], node["parent"]) for node in facts["nodes"]] == [
        ("hook", 1),
        ("arm", 2),
        ("base", None),
    ]
    assert (facts["materials"], facts["clips"][1]) == (["steel"], {"name": "Turn", "duration": 2})
    main(["inspect", crane])
    assert "    2  base (mesh)\n    1    arm (mesh)\n    0      hook\n" in capsys.readouterr().out


def test_render_plays_a_clip_into_a_still_or_a_video(tmp_path, capsys):
    gltf = rigs.crane()
    gltf["materials"][0]["doubleSided"] = True
    crane = rigs.write(gltf, tmp_path)
    record = render_file(crane, tmp_path / "a.gif", Shot(size=(64, 64), clip="Lift", duration=1, fps=5))
    tops = [next(iter(picture.boxes.values()))[1] for picture in record.pictures]
    assert tops == sorted(set(tops), reverse=True)
    assert (
        main(
            [
                "render",
                crane,
                "--clip",
                "0",
                "--time",
                "0.4",
                "--size",
                "64x64",
                "-o",
                str(tmp_path / "a.png"),
            ]
        )
        == 0
    )
    assert (np.array(Image.open(tmp_path / "a.png"))[:, :, 0] == 255).any(axis=1).argmax() == tops[2]
    assert main(["render", crane, "--clip", "Lfit", "-o", str(tmp_path / "b.png")]) == 1
    assert "did you mean 'Lift'" in capsys.readouterr().err


def test_render_uses_the_files_camera_and_light(crane, tmp_path):
    lit, picture = rigs.write(lit_crane(), tmp_path, "lit.glb"), str(tmp_path / "a.png")
    assert main(["render", lit, "--use", "cameras,lights", "--size", "40x40", "-o", picture]) == 0
    assert (np.array(Image.open(picture))[..., 1] > 200).sum() == 400
    assert main(["render", crane, "--use", "lights", "-o", picture]) == 1


def test_keys_step_through_a_models_clips(crane):
    assert main(["run", crane, "--display", "none", "--frames", "2", "--clip", "Turn"]) == 0
    app, seen = App.load(crane), []
    ClipBrowser.add_to(app)
    for key in "nbb":
        for down in (True, False):
            app.world.events.emit(Button(key, down))
            app.step()
        seen.append((app.world.get(1, Animator).clip, app.hud.status.split()[0]))
    assert seen == [(1, "Turn"), (0, "Lift"), (2, "Drive")]


def play_damaged_files(folder, sample, rounds):
    """Returns how many of them could be played."""
    chance, played = random.Random(0), 0
    for number in range(rounds):
        (path := folder / f"{number}.glb").write_bytes(mutated(sample, chance))
        try:
            app, entity = rigs.stage(str(path), Animator(0, 0.3), ImportFromModel(), threads=1)
            app.step()
            app.render((16, 16))
            app.bounds(entity)
            app.world.get(app.node(entity, 1), Transform).position[0] += 1
            app.render((16, 16))
            played += 1
        except CubeletError:
            pass
    return played


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "sample", [rigs.skinned(2, 5)[0], lit_crane(), samples()[0]], ids=["skin", "lit", "sparse"]
)
def test_a_damaged_file_plays_or_gives_an_error(tmp_path, sample):
    assert 10 < play_damaged_files(tmp_path, sample, 80) < 80

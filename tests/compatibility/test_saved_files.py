"""Files that each release saved still open. The values follow from `make_files.py`."""

import json
import os
import shutil
from pathlib import Path

import pytest

from cubelet import (
    App,
    Camera,
    CubeBox,
    CubeObject,
    Joint,
    Light,
    MeshRenderer,
    Recording,
    Shot,
    Transform,
    render_batch,
    save_voxels,
)
from tests.compatibility.make_files import Quest


@pytest.fixture(params=sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(params=["scene.json", "scene.toml"])
def app(request, release):
    with App.load(release / request.param, components=[Quest]) as app:
        yield app
        assert app.warnings == []


def component(app, name, kind):
    return app.world.get(app.find(name), kind)


def test_a_thrown_ball_flies_on(app):
    ball = app.find("Ball")
    assert app.time == pytest.approx(0.5)
    assert app.physics.mass(ball) == pytest.approx(2)
    assert component(app, "Ball", Transform).position == pytest.approx(
        (1.5, 10 - 4 * 0.5**2 / 2, 0), abs=0.02
    )
    assert app.physics.velocity(ball) == pytest.approx((3, -2, 0), abs=1e-3)
    app.step(30)
    assert app.physics.velocity(ball) == pytest.approx((3, -4, 0), abs=1e-3)


def test_the_hierarchy_and_references_hold(app):
    assert component(app, "Lamp", Transform).world_position == pytest.approx((7, 0, 0), abs=1e-6)
    assert component(app, "Post", Quest) == Quest(reward_coins=7, goal=app.find("Ball"))


def test_fields_and_materials_keep_their_values(app):
    paint = app.materials[component(app, "Ball", MeshRenderer).material_id]
    light, camera = component(app, "Lamp", Light), component(app, "Eye", Camera)
    assert (paint.color, paint.roughness) == ("#336699", 0.25)
    assert (light.light_type, light.intensity) == ("point", 3)
    assert (camera.fov, camera.look_at) == (45, (0, 2, 0))
    assert component(app, "Door", Joint).joint_type == "hinge"


def test_edited_voxels_are_exact(app):
    cells, colors = component(app, "Wall", CubeObject).box.voxels()
    expected = {(x, y, 0): [255, 128, 0, 255] for x in range(4) for y in range(3) if (x, y) != (1, 1)}
    expected[3, 2, 1] = [10, 20, 30, 40]
    assert dict(zip(map(tuple, cells.tolist()), colors.tolist(), strict=True)) == expected
    assert app.bounds(app.find("Wall")).max == pytest.approx((2, 1.5, 1))


def test_a_recording_replays(release):
    seen = []
    with App() as app:
        app.add_system(lambda world, dt: seen.append((app.input.value("forward"), app.input.value("up"))))
        recording = Recording.load(release / "recording.json")
        app.input.replay(recording)
        app.step(recording.steps)
    assert seen == [(1, 0)] * 2 + [(1, 0.25)] * 3 + [(0, 0.25)]


def test_a_later_batch_keeps_a_manifests_line(release, tmp_path):
    folder = shutil.copytree(release / "batch", tmp_path / "batch")
    old = json.loads((folder / "manifest.jsonl").read_bytes())
    modified, _size = old["outputs"]["pillar.png"]
    os.utime(folder / "pillar.png", ns=(modified, modified))  # git keeps no times
    if (rounded := (folder / "pillar.png").stat().st_mtime_ns) != modified:  # Windows keeps them to 100 ns
        old["outputs"]["pillar.png"][0] = rounded
        (folder / "manifest.jsonl").write_text(json.dumps(old) + "\n")
    save_voxels(tmp_path / "dot.vox", CubeBox.empty((1, 1, 1)).set((0, 0, 0), "#ffffff"))

    render_batch([tmp_path / "dot.vox"], folder, Shot(size=(8, 8)), jobs=1)

    kept, added = map(json.loads, (folder / "manifest.jsonl").read_bytes().splitlines())
    assert {key: kept[key] for key in old} == old
    assert (kept["name"], kept["shot"]["size"], added["name"]) == ("pillar", [16, 12], "dot")
    assert kept["pictures"][0]["files"] == {"color": "pillar.png"}

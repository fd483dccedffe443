import os
import subprocess
import sys
from pathlib import Path

import esper
import numpy as np
import pytest

from components.geometry import Geometry, Pivot
from cubelet import (
    App,
    Camera,
    Clock,
    CubeletError,
    CubeObject,
    Material,
    MeshRenderer,
    PhysicsSettings,
    RigidBody,
    Transform,
)
from cubelet_core.physics.backends import installed_engines

ROOT = Path(__file__).parents[2]


@pytest.fixture
def app():
    with App(size=(64, 48)) as app:
        app.world.spawn(Camera(), Transform((0, 0, -5)))
        app.materials["paint"] = Material(shader="unlit", color="#ff0000")
        app.world.spawn(MeshRenderer("cube", "paint"), name="Box")
        yield app


def python(code, cwd=ROOT):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(
        [sys.executable, "-c", code], cwd=cwd, env=environment, capture_output=True, text=True
    )


def lowest_point(world, entity):
    points = world.get(entity, Geometry).model.triangles()[0] + world.get(entity, Pivot).offset
    return (np.insert(points, 3, 1, axis=1) @ world.get(entity, Transform).world_from_local[1]).min()


@pytest.mark.parametrize("engine", installed_engines())
def test_the_default_scenes_bodies_come_to_rest_on_the_ground_beside_the_house(engine):
    with App.load("cottage", physics=engine) as app:
        assert app.physics.engine == engine
        house = app.bounds(app.find("House"))
        np.testing.assert_allclose([house.min[1], *house.center[::2]], (0, -0.8, 0), atol=1e-6)
        crates = [entity for entity, _ in app.world.query(RigidBody)]
        assert app.find("Crate") in crates
        assert sum(app.world.has(entity, CubeObject) for entity in crates) == 10
        assert app.world.has(app.find("Ground"), CubeObject)
        app.step(600)
        before = np.array([app.bounds(crate).min for crate in crates])
        app.step(60)
        np.testing.assert_allclose([app.bounds(crate).min for crate in crates], before, atol=1e-3)
        lowest = np.array([lowest_point(app.world, crate) for crate in crates])
        assert lowest.min() > -0.01
        assert (np.abs(lowest) < 0.01).sum() >= 7  # the others lie on those
        assert set(app.render_masks((160, 100), entities=crates)) == set(crates)  # one may hide another
        assert app.warnings == []


def test_a_render_shows_every_way_of_changing_things_without_a_step(app):
    box = app.find("Box")
    first = app.render()
    app.world.get(box, Transform).position[2] += 1
    assert app.render().depth[24, 32] == pytest.approx(5.5)
    app.world.columns(Transform).scale *= 2
    assert app.render().depth[24, 32] == pytest.approx(5)
    app.materials["paint"].color = "#00ff00"
    assert app.render().color[24, 32].tolist() == [0, 255, 0, 255]
    app.world.get(box, MeshRenderer).enabled = False
    assert (app.render().ids == -1).all()
    assert (first.color[24, 32].tolist(), first.ids[24, 32], app.time) == ([255, 0, 0, 255], box, 0)


def test_systems_and_processors_run_once_a_step_and_frame_systems_once_a_picture(app):
    calls = []

    class Rise(esper.Processor):
        def process(self, dt):
            for _, (_, transform) in esper.get_components(MeshRenderer, Transform):
                transform.position[1] += dt

    app.add_system(Rise())
    app.add_system(lambda world, dt: calls.append("react"), "react")
    app.add_system(lambda world, dt: calls.append("frame"), "frame")
    app.add_system(lambda world, dt: calls.append("control"))
    app.step(2)
    app.render()
    assert calls == ["control", "react", "control", "react", "frame"]
    assert app.bounds(app.find("Box")).center[1] == pytest.approx(2 / 60)


def test_a_frames_python_calls_do_not_grow_with_unchanged_entities():
    from benchmarks.entities import calls_in_a_frame

    assert calls_in_a_frame(600) == calls_in_a_frame(20)


def test_a_timestep_changed_during_play_is_used(app):
    class Watcher:
        should_exit = False
        poll = list

        def show(self, frame, texts):
            app.world.resource(PhysicsSettings).timestep = 0.001

        def close(self):
            pass

    seen = set()
    app.add_system(lambda world, dt: seen.add(dt))
    app.run(Watcher(), frames=4, fps=200)
    assert 0.001 in seen


def test_without_a_display_each_frame_is_one_step(app):
    app.run("none", frames=7, fps=0)
    assert app.world.resource(Clock).steps == 7


@pytest.mark.parametrize(
    "options",
    [
        {"size": (0, 5)},
        {"size": (9000, 9)},
        {"size": "64x48"},
        {"size": (1.5, 2)},
        {"physics": "ode"},
        {"threads": 0},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(CubeletError):
        App(**options)


def test_a_closed_app_says_so(app):
    app.close()
    with pytest.raises(CubeletError, match="closed"):
        app.render()


def test_a_picture_of_primitives_imports_no_heavy_library():
    done = python(
        "import sys, cubelet\n"
        "app = cubelet.App(); app.world.spawn(cubelet.MeshRenderer()); app.step(); app.render()\n"
        "heavy = 'pygame wgpu pybullet rapier3d PIL pygltflib DracoPy dask tqdm numpy'.split()\n"
        "print(*set(heavy) & set(sys.modules))"
    )
    assert (done.stdout, done.stderr) == ("numpy\n", "")


@pytest.mark.parametrize("name", ["components", "systems"])
def test_a_games_own_module_that_hides_ours_is_named(tmp_path, name):
    (tmp_path / f"{name}.py").write_text("")
    last_line = python("import cubelet", tmp_path).stderr.splitlines()[-1]
    assert f"{name}.py hides Cubelet's own" in last_line


def test_a_games_folder_of_scene_files_hides_nothing(tmp_path):
    (tmp_path / "scenes").mkdir()
    assert python("import cubelet", tmp_path).stderr == ""


@pytest.mark.parametrize("engine", installed_engines())
def test_the_editors_physics_scene_plays(corpus, engine):
    with App.load(corpus / "scenes/scenes/tests/testphysics.json", physics=engine) as app:
        app.step(300)
        cube = app.find("Cube 0")
        assert app.bounds(cube).min[1] == pytest.approx(0.005, abs=0.005)  # the floor is 0.01 thick
        assert cube in app.render().ids


def test_a_kenney_building_has_its_colours(corpus):
    with App.load(corpus / "gltf/kenney-city/building-small-a.glb") as app:
        frame = app.render()
    red, _, blue, _ = frame.color[frame.ids >= 0].astype(int).T
    assert (red > blue + 60).mean() > 0.1  # its orange walls
    assert (blue > red + 15).mean() > 0.3  # its blue-grey trim

import gc
import os
import weakref

import numpy as np
import pytest

from components.geometry import Geometry
from cubelet import App, AssetError, CubeBox, CustomMesh, MeshRenderer, load_model, save_voxels
from cubelet_core.assets import cache
from tests.scenes.making import write_box


def showing(path):
    app = App(size=(8, 8))
    entity = app.world.spawn(MeshRenderer(model_path=path))
    app.render()
    return app, entity


def test_apps_and_load_model_share_one_model(tmp_path):
    write_box(path := tmp_path / "a.glb", (0, 0, 0), (1, 2, 3))
    models = [app.world.get(entity, Geometry).model for app, entity in (showing(path), showing(path))]
    assert models[0] is models[1] is load_model(str(path))
    assert models[0].bounds.max.tolist() == [1, 2, 3]


def test_a_changed_file_is_read_again(tmp_path):
    write_box(path := tmp_path / "a.glb", (0, 0, 0), (1, 2, 3))
    old, before = load_model(path), path.stat().st_mtime_ns
    write_box(path, (0, 0, 0), (4, 5, 6))
    os.utime(path, ns=(before + 10**9,) * 2)
    app, entity = showing(path)
    assert (old.bounds.max.tolist(), app.bounds(entity).max.tolist()) == ([1, 2, 3], [4, 5, 6])


@pytest.mark.parametrize(("limit", "value", "kept"), [("KEPT_COUNT", 2, 2), ("KEPT_BYTES", 1, 0)])
def test_only_a_bounded_amount_of_unused_models_is_kept(tmp_path, monkeypatch, limit, value, kept):
    monkeypatch.setattr(cache, limit, value)
    app, meshes = App(size=(8, 8)), []
    for number in range(5):
        write_box(path := tmp_path / f"{number}.glb", (0, 0, 0), (1, 1, 1))
        entity = app.world.spawn(MeshRenderer(model_path=path))
        app.render()
        meshes.append(weakref.ref(app.world.get(entity, Geometry).model.parts[0].mesh))
        app.world.despawn(entity)
        app.render()
    gc.collect()
    assert [mesh() is not None for mesh in meshes] == [False] * (5 - kept) + [True] * kept


def test_a_model_in_use_stays_shared_whatever_the_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "KEPT_COUNT", 0)
    write_box(path := tmp_path / "a.glb", (0, 0, 0), (1, 1, 1))
    app, entity = showing(path)
    gc.collect()
    assert load_model(path) is app.world.get(entity, Geometry).model


def test_load_model_takes_voxels_and_names_what_it_cannot_read(tmp_path):
    save_voxels(tmp_path / "a.VOX", CubeBox.from_dense(np.full((2, 3, 4), 0xFF0000FF, np.uint32)))
    app = App()
    entity = app.world.spawn(CustomMesh(load_model(tmp_path / "a.VOX")))
    assert app.bounds(entity).size == pytest.approx((0.2, 0.3, 0.4))
    with pytest.raises(AssetError, match=r"absent\.glb"):
        load_model(tmp_path / "absent.glb")
    with pytest.raises(AssetError, match=r"ends in .*\.glb"):
        load_model(tmp_path / "notes.txt")

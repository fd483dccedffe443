import json

import numpy as np
import pytest

from components.geometry import Geometry
from components.source_info import SourceInfo
from cubelet import LOD, App, MeshRenderer
from cubelet_core.raster.draw_list import DrawList
from scenes.read import SceneExtras
from tests.conftest import CORPUS
from tests.scenes.making import entity, get, load, state

SCENES = CORPUS / "scenes/scenes"
FARMHOUSE = "/assets/models/FarmHouse/glb/farm_house_basic_shaded.glb"


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(part) for key, part in value.items() if part is not None}
    return [without_nulls(part) for part in value] if isinstance(value, list | tuple) else value


def whole(app):
    extras = app.world.resource(SceneExtras)
    ids = [origin.id for _, origin in app.world.query(SourceInfo)]
    return [*state(app), extras.document | {"formatVersion": 1}, extras.materials, ids]


@pytest.mark.parametrize("path", sorted(SCENES.rglob("*.json")), ids=lambda path: path.stem)
def test_a_scene_is_drawn_and_survives_saving_elsewhere(path, tmp_path):
    options = {"size": (48, 36), "camera": "fit", "threads": 1}
    with App.load(path, **options) as first:
        frame, expected = first.render(), whole(first)
        assert (frame.ids >= 0).any() == any(first.world.query(Geometry))
        first.save(tmp_path / "a.json")
    with App.load(tmp_path / "a.json", **options) as second:
        found = whole(second)
        assert found[:-1] == expected[:-1]
        assert all(old in (new, None) for old, new in zip(expected[-1], found[-1], strict=True))
        assert np.array_equal(second.render().ids, frame.ids)
        second.save(tmp_path / "deeper/b.toml")
    with App.load(tmp_path / "deeper/b.toml", **options) as third:
        assert without_nulls(whole(third)) == without_nulls(found)


def test_the_farmhouse_stands_where_the_editor_puts_it_and_is_in_colour(corpus):
    app = App.load(SCENES / "converted/samplescene.json", camera="fit", size=(480, 360))
    (house,) = (entity for entity, part in app.world.query(MeshRenderer) if "farm" in part.model_path)
    assert app.bounds(house).center == pytest.approx([2.5, 0.5, 0.5], abs=1e-4)
    assert app.bounds(house).min[1] == pytest.approx(-0.1081, abs=1e-4)
    frame = app.render()
    colors = frame.color[frame.ids == house, :3].astype(int)
    assert colors.max(axis=1).mean() > 60
    assert np.ptp(colors, axis=1).mean() > 20  # far from grey


def test_the_farmhouses_levels_of_detail_cover_the_same_pixels(corpus, tmp_path):
    house = entity("House", MeshRenderer={"meshId": "custom", "modelPath": FARMHOUSE}, LOD={})
    (tmp_path / "scene.json").write_text(json.dumps({"entities": [house]}))
    app = App.load(tmp_path / "scene.json", assets=corpus / "scenes")
    masks, triangles = [], []
    for quality in ("Original", "HighFidelity", "LowFidelity"):
        get(app, "House", LOD).override_quality = quality
        masks.append(app.render().ids >= 0)
        triangles.append(
            sum(mesh.triangle_count for mesh in app.world.resource(DrawList).meshes.values if mesh)
        )
        assert app.bounds(app.find("House")).center == pytest.approx([0, 0, 0], abs=1e-4)
    assert len(set(triangles)) == 3
    assert all((mask & masks[0]).sum() > 0.95 * (mask | masks[0]).sum() for mask in masks)


def test_a_terrain_component_has_the_editors_heights(corpus, tmp_path):
    for case in json.loads((corpus / "scenes/terrain-heights.json").read_bytes())["cases"]:
        app = load(tmp_path, entity("Ground", Terrain=case["parameters"]))
        heights = get(app, "Ground", Geometry).model.parts[0].mesh.positions[:, 1]
        across = case["parameters"]["segments"][0]
        found = [heights[sample["j"] * across + sample["i"]] for sample in case["samples"]]
        assert found == pytest.approx([sample["height"] for sample in case["samples"]], abs=1e-5)

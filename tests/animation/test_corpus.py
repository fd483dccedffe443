"""Three.js's poses and picture of real files."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cubelet import Animator, App, MeshRenderer, load_model
from cubelet_core.animation.instances import Instances
from cubelet_core.animation.layout import PosePool
from tests.animation.rigs import where

Image = pytest.importorskip("PIL.Image", reason="the models' textures are read with Pillow")


def test_boxes_nodes_and_vertices_are_where_threejs_has_them(corpus):
    count = 0
    for name, poses in json.loads((corpus / "gltf/poses.json").read_text()).items():
        app, rig = App(), load_model(corpus / "gltf" / name).rig
        entity = app.world.spawn(
            MeshRenderer(model_path=corpus / "gltf" / name), animator := Animator(speed=0)
        )
        instances = Instances(rig, pool := PosePool())
        slot = instances.add()
        for pose in poses:
            near = {"atol": 1e-3 * np.subtract(pose["max"], pose["min"]).max(), "rtol": 0, "err_msg": name}
            animator.clip, animator.time = pose["clip"], pose["time"]
            box = app.bounds(entity)
            assert_allclose([box.min, box.max], [pose["min"], pose["max"]], **near)
            for node, position in pose["nodes"].items():
                assert_allclose(where(app, entity, node), position, **near)

            clip = rig.clips[pose["clip"]]
            assert (clip.name, round(clip.duration, 3)) == (pose["name"] or "", round(pose["duration"], 3))
            number = instances.bind(clip, rig).number
            instances.set_actions(slot, [(pose["time"], 0, clip.duration, 1, 0, 0, 0, number, -1, 1, 0)])
            instances.pose(np.ones(1, bool))
            corners = np.concatenate(
                [
                    instances.vertices(pool.numbers, n)[part.mesh.indices.ravel()]
                    for n, part in enumerate(rig.parts)
                ]
            )
            assert_allclose(corners.mean(axis=0), pose["mean"], **near)
            assert np.linalg.norm(corners, axis=1).max() <= instances.radius * (1 + 1e-6)
            count += 1
    assert count == 88


def test_the_running_fox_looks_as_in_threejs(corpus):
    frame = App.load(corpus / "pictures/animated-fox.json", size=(480, 360), assets=corpus).render()
    expected = np.array(Image.open(corpus / "pictures/animated-fox.png").convert("RGB"), int)
    assert np.abs(frame.color[..., :3] - expected)[frame.ids >= 0].mean() < 3

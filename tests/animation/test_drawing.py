"""A posed model looks as the still mesh that the formulas give. `tests/gpu` runs these on the GPU too."""

from dataclasses import replace

import numpy as np
import pytest

from components.geometry import Posed
from cubelet import (
    Animator,
    App,
    Camera,
    CustomMesh,
    InvalidValueError,
    Light,
    Mesh,
    MeshRenderer,
    Model,
    Part,
    Transform,
    load_model,
)
from cubelet_core.geometry.deformable import DeformableMesh
from cubelet_core.raster import compiled
from cubelet_core.raster.draw_list import DrawList, PosedPart
from cubelet_core.raster.layouts import POSE_VERSION
from cubelet_core.raster.rasterizer import Rasterizer
from cubelet_core.raster.settings import RenderSettings
from tests.animation import rigs
from tests.animation.rigs import pixel
from tests.raster.rig import Rig, flat_view, quad

CASES = [(9, 7, True, 4, -6), (3, 2, False, 4, -6), (2, 2, True, 4, -0.4), (3, 2, False, 1, -6)]


def assert_looks_as_the_still_mesh(folder, renderer, joints, influences, normals, mode, distance):
    gltf, posed = rigs.skinned(joints, influences, normals, mode)
    model, frames = load_model(rigs.write(gltf, folder)), []
    corners, facing = posed(0.75)
    mesh = Mesh(
        corners, np.arange(len(corners)).reshape(-1, 3 if mode == 4 else 2), facing if normals else None
    )
    still = Model.from_parts([Part(mesh, model.parts[0].surface)])
    for components in ([CustomMesh(model), Animator("Bend", 0.25)], [CustomMesh(still)]):
        app = App(size=(160, 120), renderer=renderer)
        app.world.spawn(Camera(look_at=(3, 0.5, 0)), Transform((1, 0.7, distance)))  # near, it is clipped
        app.world.spawn(Light(intensity=3, direction_z=1, direction_y=-0.3))
        app.world.spawn(MeshRenderer(), Transform((3, 0, 3), scale=(12, 8, 0.1)))
        entity = app.world.spawn(*components)
        app.render()  # so that the shadow map has an older pose in it
        app.step(30)
        frames.append(app.render())
    same = frames[0].ids == frames[1].ids
    assert (frames[0].ids == entity).sum() > 150
    assert (~same).sum() <= 3
    assert np.abs(frames[0].depth.clip(0, 99) - frames[1].depth.clip(0, 99))[same].mean() < 1e-4
    assert np.abs(frames[0].color.astype(int) - frames[1].color).mean() < 0.2


@pytest.mark.parametrize("variant", compiled.variants())
@pytest.mark.parametrize("case", CASES)
def test_colour_depth_ids_and_shadows_follow_the_pose(tmp_path, monkeypatch, variant, case):
    monkeypatch.setattr(compiled, "DEFAULT_VARIANT", variant)
    assert_looks_as_the_still_mesh(tmp_path, "cpu", *case)


def assert_a_clip_brings_a_model_into_view(crane, renderer):
    app, entity = rigs.stage(crane, Transform((0, -7, 0)), Animator("Lift"), renderer=renderer)
    assert app.render().ids.max() == -1
    app.step(54)
    assert pixel(app.render().ids, 2.5, -3) == entity


def test_culling_follows_the_pose(crane):
    assert_a_clip_brings_a_model_into_view(crane, "cpu")


@pytest.mark.parametrize("shadows", [False, True])
def test_a_model_is_posed_only_if_it_or_its_shadow_may_show(crane, shadows):
    app, entity = rigs.stage(crane, Transform((0, 30, 0)), Animator("Lift"))
    app.world.spawn(Light(cast_shadow=shadows))
    versions = set()
    for _ in range(3):
        app.step()
        app.render()
        versions.add(app.world.resource(DrawList).poses[app.world.get(entity, Posed).start + POSE_VERSION])
    assert len(versions) == (3 if shadows else 1)


def test_a_fitted_camera_holds_still_and_shows_the_whole_clip(crane):
    app = App(size=(64, 64))
    app.world.spawn(Transform(rotation=(0, 180, 0)), MeshRenderer(model_path=crane), Animator("Lift"))
    frames = [(app.step(19), app.update(), app.render())[2] for _ in range(3)]
    assert all((frame.world_from_camera == frames[0].world_from_camera).all() for frame in frames)
    assert all((frame.ids[[0, -1]] < 0).all() and frame.ids.max() > 0 for frame in frames)


def assert_a_view_can_hide_an_entity(rig):
    first, second = rig.add(quad(), Part(quad()).surface), rig.add(quad(), Part(quad()).surface)
    for hidden, shown in (((first,), second), ((second,), first), ((first, second), -1)):
        assert (rig.render(replace(flat_view(), hidden=hidden), (4, 4)).ids == shown).all()


def test_a_view_can_hide_an_entity():
    assert_a_view_can_hide_an_entity(Rig(compiled.DEFAULT_VARIANT))


def test_indices_are_checked_before_the_kernels():
    count, none = len(quad().positions), np.zeros((0, len(quad().positions), 3))
    with pytest.raises(InvalidValueError, match="joint outside"):
        DeformableMesh(quad(), np.full((count, 1), 2), np.ones((count, 1)), 2, none, none)
    mesh = DeformableMesh(quad(), np.ones((count, 1)), np.ones((count, 1)), 2, none, none)
    for offsets in ((-1, 9, -1, 2), (-1, -1, -1, 2), (21, 2, -1, 2), (-1, 2, -1, 27)):
        draws = DrawList()
        draws.poses = np.zeros(32, np.float32)
        draws.add([PosedPart(mesh, offsets=offsets)], 0, [1], poses=0)
        with pytest.raises(IndexError):
            Rasterizer(1).render(draws, np.eye(4)[None], flat_view(), RenderSettings(), (4, 4))

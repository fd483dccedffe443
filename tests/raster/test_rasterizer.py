"""What the rasterizer keeps between frames."""

import gc
import os
import threading

import numpy as np
import pytest

from cubelet_core.assets.model import Part, Surface
from cubelet_core.geometry.primitives import sphere
from cubelet_core.geometry.rotations import compose
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.rasterizer import Rasterizer
from cubelet_core.raster.settings import Light, RenderSettings
from tests.pyodide import needs_threads
from tests.raster.rig import WHITE, flat_view, quad, view_from

MATRICES = np.eye(4)[None]


def raster_threads():
    return [thread for thread in threading.enumerate() if thread.name == "cubelet-raster"]


def test_a_view_of_a_frame_outlives_the_frame_and_later_renders():
    rasterizer, kept = Rasterizer(1), []
    for level in range(10):
        frame = rasterizer.render(
            DrawList(), MATRICES, flat_view(), RenderSettings(background=(level / 255, 0, 0, 1)), (8, 8)
        )
        if level % 3 == 0:
            kept.append(frame.color[2:, 1, 0])
    assert [view.tolist() for view in kept] == [[level] * 6 for level in (0, 3, 6, 9)]


def test_patching_the_draw_list_reuses_its_items_and_slots():
    draws, rasterizer = DrawList(), Rasterizer(1)
    for entity in range(100):
        draws.drop(entity - 1)
        draws.put(entity, [Part(quad(), Surface((1, entity / 100, 0, 1), unlit=True))], 0, entity)
        assert (rasterizer.render(draws, MATRICES, flat_view(), RenderSettings(), (4, 4)).ids == entity).all()
    assert (len(draws.items), len(draws.meshes.values), len(draws.surfaces.values)) == (1, 1, 1)


def test_instances_take_their_own_matrix_and_tint_and_the_offset():
    draws, tints = DrawList(), np.array([(1, 0, 0), (0, 0, 1)], np.float32)
    draws.put("pair", [Part(quad(), WHITE, compose([(-3, 0, 0), (1, 0, 0)]), tints)], 0, 7, offset=(1, 0, 0))
    row = Rasterizer(1).render(draws, MATRICES, flat_view(), RenderSettings(), (3, 1)).color[0, :, :3]
    assert row.tolist() == [[255, 0, 0], [0, 0, 0], [0, 0, 255]]


@pytest.mark.parametrize(
    ("field", "value"), [("row", 1), ("row", -1), ("part", 1), ("mesh", 5), ("surface", -2), ("surface", 1)]
)
def test_a_bad_index_never_reaches_the_kernels(field, value):
    draws = DrawList()
    draws.put(0, [Part(quad())], 0, 0)
    (draws.items if field in ("row", "part") else draws.parts)[field][0] = value
    with pytest.raises(IndexError):
        Rasterizer(1).render(draws, MATRICES, flat_view(), RenderSettings(), (4, 4))


@pytest.mark.parametrize("kind", ["directional", "spot"])
def test_a_kept_shadow_map_is_as_good_as_a_new_one_after_any_change(kind):
    random, draws, kept = np.random.default_rng(0), DrawList(), Rasterizer(2)
    matrices = compose(np.vstack([(0, 0, 0), random.uniform((-3, -3, 1), (3, 3, 2), (8, 3))]))
    draws.put(0, [Part(quad(half=4))], 0, 0)
    shapes, slant, pictures = [quad(half=0.4), sphere(0.5, 32, 16)], 0.3, set()
    for change in range(40):
        row = int(random.integers(1, 9))
        if change % 4 == 0:
            draws.drop(row)
        elif change % 4 == 1:
            matrices[1:, :2, 3] += random.normal(size=(8, 2)) * (random.random((8, 1)) < 0.4) * 0.3
        else:
            draws.put(row, [Part(shapes[change % 2])], row, row, (random.random() / 2, 0, 0))
        slant *= -1 if change == 20 else 1
        light = Light(kind, (3, 3, 3), (0, 0, 7), (slant, 0, -1), decay=0, angle=1, shadow_size=512)
        scene = (draws, matrices, flat_view(4), RenderSettings((light,)), (64, 64))
        color = kept.render(*scene).color
        np.testing.assert_array_equal(color, Rasterizer(1).render(*scene).color)
        pictures.add(color.tobytes())
    assert len(pictures) > 25


@needs_threads
@pytest.mark.parametrize("ending", ["close", "forget"])
def test_threads_end_with_their_rasterizer(ending):
    before, rasterizer = raster_threads(), Rasterizer(4)
    rasterizer.render(DrawList(), MATRICES, flat_view(), RenderSettings(), (640, 480))
    started = [thread for thread in raster_threads() if thread not in before]
    assert len(started) == 3
    if ending == "close":
        rasterizer.close()
    else:
        del rasterizer
        gc.collect()
        for thread in started:
            thread.join(10)
    assert not any(thread.is_alive() for thread in started)


@needs_threads
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_draws_the_same_picture_with_threads_of_its_own():
    draws, rasterizer = DrawList(), Rasterizer(2)
    draws.put(0, [Part(sphere(1, 64, 64))], 0, 0)
    scene = (draws, MATRICES, view_from((0, 0, 3)), RenderSettings(), (320, 240))
    depth = rasterizer.render(*scene).depth
    if (child := os.fork()) == 0:
        same = False
        try:
            same = (rasterizer.render(*scene).depth == depth).all() and len(raster_threads()) == 1
        finally:
            os._exit(0 if same else 1)
    assert os.waitpid(child, 0)[1] == 0

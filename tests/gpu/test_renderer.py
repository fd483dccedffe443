"""What the GPU renderer keeps between frames, and what it refuses."""

import gc
import os
import weakref
from pathlib import Path

import numpy as np
import pytest

from cubelet_core.assets.model import Part, Surface, Texture
from cubelet_core.errors import LimitError, RendererError
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.primitives import primitive
from cubelet_core.geometry.rotations import compose
from cubelet_core.raster.gpu import uploads
from cubelet_core.raster.records import INSTANCE
from cubelet_core.raster.settings import Light
from tests.raster.rig import flat_view, image, quad

SUN = Light("directional", (3, 3, 3), direction=(0.3, 0, -1), shadow_size=128)


@pytest.fixture
def calls(device, monkeypatch):
    """`calls(name)` gives a list that collects the arguments of one of the device's methods."""

    def watch(name):
        seen, method = [], getattr(device, name)
        monkeypatch.setattr(
            device, name, lambda *given, **named: seen.append(given) or method(*given, **named)
        )
        return seen

    return watch


def textured():
    return Surface(color_texture=Texture(image([[10, 200]])))


def test_a_kept_renderer_follows_any_change(rig):
    random, pictures = np.random.default_rng(0), set()
    rig.add(quad(half=4), Surface())
    for change in range(48):
        row = int(random.integers(2, len(rig.matrices) + 1))
        if row == len(rig.matrices) or change % 3 == 0:  # the list outgrows its first 16 items
            rig.add(primitive("cube"), Surface(), compose(random.uniform((-3, -3, 1), (3, 3, 2))))
        elif change % 4 == 0:
            rig.draws.drop(row)
        elif change % 4 == 1:
            rig.matrices[row] = compose(random.uniform((-3, -3, 1), (3, 3, 2)), scale=(-1, 1, 1))
        else:
            part = Part(quad(half=random.random()), Surface((*random.random(3), 1)))
            rig.draws.put(row, [part], row, row)
        pictures.add(rig.assert_as_on_the_cpu(flat_view(4), (64, 64), lights=(SUN,)).color.tobytes())
    assert len(pictures) > 35


def test_a_slot_that_passes_to_another_mesh_or_surface_moves_its_shadow(rig):
    rig.add(quad(half=4), Surface())
    roof = rig.add(small := quad(z=3, half=0.5), Surface((1, 0, 0, 1)))
    gone = Surface((1, 0, 0, 0), alpha_mode="mask")
    for part in (
        Part(small, gone),
        Part(small, Surface((1, 0, 0, 1))),
        Part(quad(z=4, half=2), Surface((1, 0, 0, 1))),
    ):
        rig.render(flat_view(4), lights=(SUN,))
        rig.draws.drop(roof)
        rig.draws.put(roof, [part], roof, roof)
        rig.assert_as_on_the_cpu(flat_view(4), lights=(SUN,), levels=0.3)


def test_only_what_changed_is_sent_again(rig, calls):
    mesh, surface = quad(), textured()
    for number in range(1000):
        rig.add(mesh, surface, compose((number, 0, 0)))
    rig.render(flat_view(), lights=(SUN,))
    writes, pictures, passes = calls("write"), calls("upload_texture"), calls("render_pass")
    rig.render(flat_view(), lights=(SUN,))
    assert len(passes) == 3  # depth, colour and resolve; no shadow map
    rig.matrices[700] = compose((0, 0, 1))
    rig.draws.put(3, [Part(mesh, surface)], 3, 3)
    assert rig.render(flat_view(), lights=(SUN,)).ids[24, 32] == 700
    assert len(passes) == 7
    assert [len(values) for _, values, *_ in writes if values.dtype == INSTANCE] == [1, 1]
    assert not [values for _, values, *_ in writes if values.shape == (4, 14)]  # the mesh's vertices
    assert not pictures


def test_copies_of_a_mesh_and_surface_are_one_draw_call(rig, monkeypatch):
    import wgpu.backends.wgpu_native as native

    counts = []
    monkeypatch.setattr(native.GPURenderPassEncoder, "draw_indexed", lambda *given: counts.append(given[2]))
    for number in range(30):
        rig.add(primitive("cube" if number % 3 else "sphere"), matrix=compose((0, 0, -number)))
    rig.add(primitive("torus"), matrix=compose((50, 0, 0)))  # out of view
    rig.render(flat_view())
    assert counts == [10, 20] * 2  # for depth and ids, and for colour


@pytest.mark.parametrize("ending", ["unused", "forgotten", "closed"])
def test_meshes_and_textures_are_released(rig, device, monkeypatch, ending):
    made = []
    monkeypatch.setattr(uploads, "GRACE_FRAMES", 3)
    rig.add(quad(), textured())
    spare = rig.add(quad(), textured())
    rig.render(flat_view())  # so that all else is there already, with room for a second item
    rig.draws.drop(spare)

    def noting(make):
        def noted(*given):
            made.append(weakref.ref(handle := make(*given)))
            return handle

        return noted

    for name in ("buffer", "upload_texture"):
        monkeypatch.setattr(device, name, noting(getattr(device, name)))
    entity = rig.add(quad(), textured())
    rig.render(flat_view())
    rig.draws.drop(entity)
    rig.render(flat_view())
    gc.collect()
    assert sum(one() is not None for one in made) == 3  # vertices, indices and texels wait for a return
    if ending == "unused":
        for _ in range(3):
            rig.render(flat_view())
    elif ending == "forgotten":
        del rig.parts[entity]
    else:
        rig.renderer.close()
    gc.collect()
    assert all(one() is None for one in made)
    assert (rig.render(flat_view(), (4, 4)).ids == 1).all()


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux")
def test_frames_leave_no_memory_behind(rig):
    rig.add(quad(), textured())
    resident = []
    for _ in range(40):
        rig.render(flat_view(), (8, 8), lights=(SUN,))
        resident.append(int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE"))
    assert resident[-1] - resident[9] < 20e6


def test_a_frame_stays_as_it_is_and_can_be_written_to(rig):
    first = rig.render(flat_view(), background=(1, 0, 0, 1))
    rig.add(quad(half=9))
    rig.render(flat_view())
    assert (first.color == (255, 0, 0, 255)).all()
    assert (first.ids == -1).all()
    assert all(
        plane.flags.writeable and plane.flags.c_contiguous for plane in (first.color, first.depth, first.ids)
    )


def test_meshes_with_nothing_to_draw(rig):
    for surface in (Surface(), Surface(alpha_mode="blend")):
        rig.add(Mesh(np.zeros((0, 3)), np.zeros((0, 3), int)), surface)
        rig.add(Mesh(np.zeros((0, 3)), np.zeros((0, 2), int)), surface)
        rig.add(Mesh(np.full((3, 3), np.nan), [(0, 1, 2)]), surface)
    assert (rig.render(flat_view(), lights=(SUN,)).ids == -1).all()


def test_what_is_past_the_adapters_limits_is_named(rig, device, monkeypatch):
    monkeypatch.setitem(device.limits, "max-texture-dimension-2d", 100)
    monkeypatch.setitem(device.limits, "max-buffer-size", 5000)
    with pytest.raises(
        LimitError, match=r"frame on the adapter .*: 101 pixels a side is past the limit of 100"
    ):
        rig.render(flat_view(), (101, 3))
    caster = rig.add(quad())  # without one, no map is made
    with pytest.raises(LimitError, match="shadow maps on the adapter"):
        rig.render(flat_view(), lights=(SUN,))
    rig.draws.drop(caster)
    wide = Surface(color_texture=Texture(image(np.zeros((1, 101)))))
    for subject, mesh, surface in (("texture", quad(), wide), ("mesh", primitive("sphere"), Surface())):
        entity = rig.add(mesh, surface)
        with pytest.raises(LimitError, match=f"{subject} on the adapter"):
            rig.render(flat_view())
        rig.draws.drop(entity)
    entity = rig.add(quad(half=50))
    assert (rig.render(flat_view(), (100, 3)).ids == entity).all()


def test_running_out_of_memory_is_a_limit(device):
    side, layers = device.limits["max-texture-dimension-2d"], device.limits["max-texture-array-layers"]
    with pytest.raises(LimitError, match="too little memory"), device.working():
        device.texture((side, side), "rgba16float", "terabytes", layers)


def test_a_forked_child_is_told_to_spawn(rig, monkeypatch):
    monkeypatch.setattr(os, "getpid", lambda: -1)
    with pytest.raises(RendererError, match="spawn"):
        rig.render(flat_view())

import pickle

import numpy as np
import pytest

from cubelet import App, Camera, CubeletError, Light, Material, MeshRenderer, Rect, Transform
from cubelet_core.display.interface import Button, NoDisplay


def furnish(app, inset=False):
    world = app.world
    world.spawn(Camera(antialias=True), Transform(position=(0, 0, -4)))
    world.spawn(Light(direction_z=1))
    world.spawn(MeshRenderer(), name="Crate")
    world.spawn(MeshRenderer(material=Material(opacity=0.6)), Transform(position=(1, 0, -1)))
    if inset:
        corner = Camera(viewport_rect=Rect(0, 0, 0.5, 0.5), clear_flags="depthOnly", depth=1)
        world.spawn(corner, Transform(position=(0, 0, -3)))
        app.overlays = ["bounds"]


def assert_planes_are_a_whole_frame_s(renderer, inset):
    with App(size=(128, 96), renderer=renderer) as app:
        furnish(app, inset)
        choices = [("color",), ("depth",), ("ids",), ("color", "ids"), ("depth", "ids")]
        frames, whole = [app.render(outputs=outputs) for outputs in choices], app.render()
    for outputs, frame in zip(choices, frames, strict=True):
        assert (frame.outputs, frame.size) == (outputs, (128, 96))
        for name in outputs:
            np.testing.assert_array_equal(getattr(frame, name), getattr(whole, name), strict=True)


@pytest.mark.parametrize("inset", [False, True])
def test_the_planes_are_those_of_a_whole_frame(inset):
    assert_planes_are_a_whole_frame_s("cpu", inset)


def test_a_plane_that_was_left_out_says_so():
    with App(size=(8, 8)) as app:
        frame = pickle.loads(pickle.dumps(app.render(outputs="color")))
    for name in ("depth", "ids", "points", "boxes"):
        with pytest.raises(CubeletError, match="to the render's outputs"):
            getattr(frame, name)
    assert not hasattr(frame, "colour")


@pytest.mark.parametrize("outputs", [(), ("colour",), None, [["color"]]])
def test_unknown_outputs_are_refused(outputs):
    with App() as app, pytest.raises(CubeletError, match="color, depth, ids"):
        app.render(outputs=outputs)


def test_a_click_names_an_entity_on_a_display_that_takes_colour_alone():
    class Screen(NoDisplay):
        outputs = ("color",)

        def poll(self):
            return [Button("mouse_left", True), Button("mouse_left", False)] if len(shown) == 1 else []

        def show(self, frame, texts):
            shown.append((len(frame.outputs), "Crate" in texts["bottom_left"]))

    shown = []
    with App(size=(16, 12)) as app:
        furnish(app)
        app.run(Screen(), frames=3, fps=0)
    assert shown == [(1, False), (3, True), (1, True)]

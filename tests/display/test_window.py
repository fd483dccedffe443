import numpy as np
import pytest

from cubelet import Button, DisplayError, Frame, PointerMoved, Scrolled
from cubelet_core.display import window
from cubelet_core.display.window import Window, pygame


@pytest.fixture
def opened(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    opened = Window((400, 300), "test")
    opened.poll()
    yield opened
    opened.close()


def quartered():
    color = np.array([[(255, 0, 0, 255), (0, 255, 0, 0)], [(0, 0, 255, 255), (9, 99, 199, 255)]], np.uint8)
    return Frame(color.repeat(150, axis=0).repeat(200, axis=1), np.zeros((300, 400)), np.zeros((300, 400)))


def test_a_frame_is_magnified_upright_and_keeps_its_shape_in_a_resized_window(opened):
    assert pygame.display.get_surface().get_size() == (800, 600)
    screen = pygame.display.set_mode((1000, 300))
    opened.show(quartered(), {"top_left": "60 fps"})
    places = [(295, 100), (305, 100), (695, 100), (305, 295), (695, 295), (705, 295)]
    colors = [(0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255), (9, 99, 199), (0, 0, 0)]
    assert [tuple(screen.get_at(place))[:3] for place in places] == colors
    assert pygame.surfarray.array3d(screen)[:80, :30].min(axis=2).max() > 200  # white letters


def test_input_is_named_and_measured_in_frames(opened):
    opened.show(quartered(), {})
    for kind, fields in [
        (pygame.KEYDOWN, {"key": pygame.K_w}),
        (pygame.MOUSEBUTTONUP, {"button": 3}),
        (pygame.MOUSEMOTION, {"pos": (200, 300), "rel": (80, -60)}),
        (pygame.MOUSEWHEEL, {"y": -1}),
    ]:
        pygame.event.post(pygame.event.Event(kind, fields))
    expected = [
        Button("w", True),
        Button("mouse_right", False),
        PointerMoved(0.25, 0.5, 0.1, -0.1),
        Scrolled(-1),
    ]
    assert (opened.poll(), opened.should_exit) == (expected, False)
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    opened.poll()
    assert opened.should_exit


def test_a_driver_that_is_not_there_is_an_error(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "nonesuch")
    with pytest.raises(DisplayError, match="cannot open a window"):
        window.Window((8, 8), "test")

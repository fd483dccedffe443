import numpy as np
import pytest

from cubelet import App, Axis, Button, DisplayError, Frame, PointerMoved, Scrolled, Transform
from cubelet_core.display import window
from cubelet_core.display.window import Window, pygame
from systems.input.bindings import is_known
from tests.posix import posix_only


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


def post(kind, **fields):
    pygame.event.post(pygame.event.Event(kind, fields))


def test_keys_have_the_terminals_names(opened):
    for key in (pygame.K_RETURN, pygame.K_RSHIFT, pygame.K_PAGEUP, pygame.K_KP1, pygame.K_F10):
        post(pygame.KEYDOWN, key=key)
    post(pygame.KEYDOWN, key=pygame.K_SLASH, unicode="?")
    post(pygame.KEYUP, key=pygame.K_SLASH)
    assert [event.name for event in opened.poll()] == ["enter", "shift", "page_up", "1", "f10", "?", "?"]
    post(pygame.KEYDOWN, key=pygame.K_c, mod=pygame.KMOD_LCTRL)
    assert (opened.poll(), opened.should_exit) == ([], True)


@pytest.mark.parametrize(
    "typed", ["wasd1,", "zqsd&;", "цфыв1\u0431", ",aoe1w"], ids=["us", "fr", "ru", "dvorak"]
)
def test_keys_are_named_for_their_place_in_any_layout(opened, typed):
    usb_usage_ids = (0x1A, 0x04, 0x16, 0x07, 0x1E, 0x36)
    for scancode, char in zip(usb_usage_ids, typed, strict=True):
        post(pygame.KEYDOWN, key=ord(char), scancode=scancode, unicode=char)
        post(pygame.KEYUP, key=ord("x"), scancode=scancode)  # the layout may change while a key is down
    assert opened.poll() == [Button(name, down) for name in "wasd1," for down in (True, False)]


@pytest.mark.parametrize(
    ("key", "scancode", "quits"),
    [
        (0x441, pygame.KSCAN_C, True),  # Russian
        (pygame.K_c, pygame.KSCAN_I, True),  # Dvorak
        (pygame.K_j, pygame.KSCAN_C, False),
        (pygame.K_ESCAPE, pygame.KSCAN_CAPSLOCK, True),
    ],
)
def test_ctrl_c_goes_by_the_letter_in_a_latin_layout_and_else_by_the_place(opened, key, scancode, quits):
    post(pygame.KEYDOWN, key=key, scancode=scancode, mod=pygame.KMOD_LCTRL)
    opened.poll()
    assert opened.should_exit == quits


def test_every_key_of_a_us_keyboard_keeps_its_name_and_can_be_bound(opened):
    keys = {name[2:]: key for name, key in vars(pygame).items() if name.startswith("K_")}
    for name, key in keys.items():
        post(pygame.KEYDOWN, key=key)
        post(pygame.KEYDOWN, key=key, scancode=getattr(pygame, f"KSCAN_{name.upper()}", 0))
    names = [event.name for event in opened.poll()]
    assert names[::2] == names[1::2]
    assert {name for name in names if name and not is_known(name)} <= {"currencysubunit"}


def test_a_gamepads_sticks_point_up_and_its_buttons_are_named(opened):
    post(pygame.CONTROLLERDEVICEADDED, device_index=99)
    post(pygame.CONTROLLERAXISMOTION, axis=pygame.CONTROLLER_AXIS_LEFTY, value=-32768)
    post(pygame.CONTROLLERAXISMOTION, axis=pygame.CONTROLLER_AXIS_TRIGGERRIGHT, value=32767)
    post(pygame.CONTROLLERBUTTONDOWN, button=pygame.CONTROLLER_BUTTON_LEFTSHOULDER)
    post(pygame.CONTROLLERBUTTONUP, button=pygame.CONTROLLER_BUTTON_START)
    assert opened.poll() == [
        *(Axis("pad_left_y", 1), Axis("pad_rt", 1)),
        *(Button("pad_lb", True), Button("pad_start", False)),
    ]


def test_a_captured_pointer_stays_in_the_middle(opened):
    opened.show(quartered(), {"center": "\0\u200b\n\t"})
    opened.capture_pointer(True)
    opened.poll()
    post(pygame.MOUSEMOTION, pos=(0, 0), rel=(-80, 0))
    assert (opened.poll(), pygame.mouse.get_visible()) == ([PointerMoved(0.5, 0.5, -0.1, 0)], False)


def test_the_drone_flies_in_a_window(opened):
    with App.load("drone", size=(64, 48)) as app:
        position = app.world.get(app.find("Drone"), Transform).position
        start = position.copy()
        post(pygame.KEYDOWN, key=pygame.K_w)
        post(pygame.CONTROLLERAXISMOTION, axis=pygame.CONTROLLER_AXIS_TRIGGERRIGHT, value=32767)
        app.add_system(lambda world, dt: app.time > 0.4 and post(pygame.KEYDOWN, key=pygame.K_ESCAPE))
        app.run(opened)
        x, y, z = app.world.get(app.find("Drone"), Transform).position - start
    assert (abs(x) < 0.01, y > 0.1, z > 0.1) == (True, True, True)


def test_escape_is_an_ordinary_key_while_it_is_the_games(opened):
    opened.escape_quits = False
    post(pygame.KEYDOWN, key=pygame.K_ESCAPE)
    assert (opened.poll(), opened.should_exit) == ([Button("escape", True)], False)


@posix_only("on Windows, SDL leaves the new size to a real driver")
def test_a_window_fills_the_screen(opened):
    opened.set_fullscreen(True)
    opened.poll()
    opened.show(quartered(), {})
    assert pygame.display.get_surface().get_size() == pygame.display.get_desktop_sizes()[0] != (800, 600)

"""Works buttons and menus by each step's input, and gives displays what to draw."""

from collections.abc import Callable

from components.ui import UiButton, UiImage, UiMenu, UiNode, UiText
from cubelet_core.display.elements import Canvas, Element
from cubelet_core.display.sprites import PixelCanvas
from cubelet_core.frame import Frame
from ecs.schedule import Batchable
from ecs.world import World
from systems.input import Input, Pointer
from systems.input.bindings import MENU_BINDINGS
from systems.interface.assets import UiAssets
from systems.interface.events import UiPressed
from systems.interface.focus import moved_focus
from systems.interface.layout import Pair
from systems.interface.screen import Screen, Viewport, viewport_of
from systems.interface.shapes import Highlight
from systems.interface.tree import Node, Trees

_MOVES = {"ui_up": (False, -1), "ui_down": (False, 1), "ui_left": (True, -1), "ui_right": (True, 1)}
_WITHOUT_BACK = tuple(action for action in MENU_BINDINGS if action != "ui_back")


class WorkInterface(Batchable):
    """A step reads only `Input`, which also names the node under the pointer. So a replay needs no layout."""

    def __init__(self, world: World, frame_size: Callable[[], Pair]) -> None:
        self._world, self._frame_size = world, frame_size
        self._trees, self._assets = Trees(world), UiAssets(world)
        self._input = world.ensure_resource(Input, world)
        self._input.claims.interface = self
        self._screen: Screen | None = None  # a display's, while one shows the interface
        self._picture: Screen | None = None  # the last saved picture's, which stands in for it
        self._view: Viewport | None = None

    # Steps

    def step(self, world: World, dt: float) -> None:
        given = self._input
        if given.now == given.before:
            return
        pressable, target, menu = self.pressable(), given.now.target, self._trees.menu
        if target is not None and target in pressable:
            x, y, dx, dy, _ = given.pointer
            if dx or dy or (x, y) != given.before.pointer[:2] or given.pressed("ui_click"):
                self._focus_on(target)
            if given.released("ui_click") and given.now.is_click:
                self.press(target)
                return
        if menu:
            self._work_menu(menu)

    def can_batch(self) -> bool:
        return True  # Input says whether there is anything new

    def press(self, entity: int) -> None:
        button = self._world.get(entity, UiButton)
        self._finish(UiPressed(entity, button.action, button.scene))

    def pressable(self) -> list[int]:
        trees = self._trees.ranked()
        if menu := self._trees.menu:
            return menu.buttons()
        return [button for tree in trees for button in tree.buttons]

    def open_menu(self) -> int | None:
        self._trees.ranked()
        return self._trees.menu.entity if self._trees.menu else None

    def hovered(self) -> int | None:
        target = self._input.now.target
        return target if target is not None and self._world.has(target, UiNode) else None

    def _work_menu(self, menu: Node) -> None:
        given, focus = self._input, self._focus()
        for action, (across, step) in _MOVES.items():
            if focus is not None and given.pressed(action):
                self._focus_on(focus := moved_focus(menu, focus, across, step))
        if focus is not None and given.pressed("ui_accept"):
            self.press(focus)
        elif given.pressed("ui_back") and (back := menu.components[UiMenu].back):
            self._finish(UiPressed(menu.entity, back))

    def _focus(self) -> int | None:
        if self.open_menu() is None or (menu := self._trees.menu) is None:
            return None
        buttons, focus = menu.buttons(), menu.components[UiMenu].focus
        return focus if focus in buttons else next(iter(buttons), None)

    def _focus_on(self, button: int) -> None:
        if (menu := self._trees.menu) and menu.components[UiMenu].focus != button:
            menu.components[UiMenu].focus = button

    def _finish(self, event: UiPressed) -> None:
        """The menu goes first, so that a handler can open another, or save the game without it.

        One whose button names a scene goes with its own scene, and so stays if the other is faulty.
        """
        if not event.scene and (menu := self.open_menu()) is not None:
            if (on_press := self._world.get(menu, UiMenu).on_press) == "despawn":
                self._world.despawn(menu)
            elif on_press == "hide":
                self._world.get(menu, UiNode).visible = False
        self._world.events.emit(event)

    # For Input

    def wanted_actions(self, target: int | None) -> tuple[str, ...]:
        if (menu := self.open_menu()) is None:
            return () if target is None else ("ui_click",)
        return tuple(MENU_BINDINGS) if self._world.get(menu, UiMenu).back else _WITHOUT_BACK

    def node_at(self, pointer: Pointer) -> int | None:
        return self._present().node_at(pointer.x, pointer.y) if self._trees.ranked() else None

    # For displays

    def show(self, canvas: Canvas, frame: Frame) -> list[Element]:
        """What a display is to draw. The pointer goes by this layout, until `leave_display`."""
        self._screen = self._reused(self._screen, canvas, frame.size)
        self._view = viewport_of(self._world, frame)
        return self._update(self._screen, self._view)

    def leave_display(self) -> None:
        self._screen = None

    def picture(self, frame: Frame) -> list[Element]:
        size, view = frame.size, viewport_of(self._world, frame)
        self._picture = self._reused(self._picture, PixelCanvas(size), size)
        self._view = self._view if self._screen else view
        return self._update(self._picture, view)

    def box(self, entity: int) -> tuple[float, float, float, float] | None:
        if (box := (screen := self._present()).box(entity)) is None:
            return None
        (left, top, width, height), (across, down) = box, screen.canvas.size
        return left / across, top / down, (left + width) / across, (top + height) / down

    def load_assets(self) -> None:
        """Warn now of faulty fonts and images, those of hidden nodes too."""
        for entity, text in self._world.query(UiText):
            self._assets.font(entity, text.font)
        for entity, image in self._world.query(UiImage):
            self._assets.image(entity, image.path)

    def _present(self) -> Screen:
        if self._screen is None:
            self._picture = self._reused(self._picture, PixelCanvas(size := self._frame_size()), size)
        screen = self._screen or self._picture
        assert screen
        self._update(screen, self._view)
        return screen

    def _reused(self, screen: Screen | None, canvas: Canvas, frame_size: Pair) -> Screen:
        if screen and (screen.canvas, screen.frame_size) == (canvas, frame_size):
            return screen
        return Screen(self._world, canvas, frame_size, self._assets)

    def _update(self, screen: Screen, view: Viewport | None) -> list[Element]:
        trees, now = self._trees.ranked(), self._input.now
        button = self._focus() if self._trees.menu else now.target
        is_down = now.is_click and button == now.target and self._input.held("ui_click")
        return screen.update(trees, Highlight(button, is_down), view)

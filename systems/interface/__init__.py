"""Lays out a game's interface, and lets the player work it. The system starts with the first UiNode."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from components.ui import UiButton, UiColumn, UiMenu, UiNode, UiPanel, UiText
from cubelet_core.errors import EntityError, InvalidValueError
from cubelet_core.text import did_you_mean
from ecs.schedule import Schedule
from ecs.world import World
from systems.interface.events import UiPressed

if TYPE_CHECKING:
    from systems.interface.system import WorkInterface

__all__ = ["Ui", "UiPressed", "install"]

Handler = Callable[[], object]


class Ui:
    """A resource: menus in one call, handlers for buttons, and what the player points at."""

    def __init__(self, world: World, schedule: Schedule) -> None:
        self.system: WorkInterface | None = None
        self.frame_size = (1280, 720)
        """What the pointer goes by while no display shows the interface. An App keeps it at its own size."""
        self.handlers: dict[str, Handler] = {}
        self._world, self._schedule = world, schedule
        world.events.subscribe(UiPressed, self._call_handler)
        world.on_add(UiNode, self._start)
        if any(world.query(UiNode)):
            self._start()

    def on(self, action: str, handler: Handler | None) -> None:
        """Call `handler()` whenever a button with this action is pressed, in place of any earlier one."""
        if not (isinstance(action, str) and action and (handler is None or callable(handler))):
            raise InvalidValueError(
                f"on takes an action and a function, not {action!r:.80} and {handler!r:.80}"
            )
        if handler is None:
            self.handlers.pop(action, None)
        else:
            self.handlers[action] = handler

    def menu(
        self, title: str, choices: Mapping[str, Handler | None], *, text: str = "", back: str | None = None
    ) -> int:
        """Spawn a menu with a button for each choice. A press despawns it, and then calls the function.

        A choice without a function is disabled. `text` stands under the title, and `back` names the choice
        that Escape and the gamepad's B make. The buttons' actions are "title/choice".
        """
        if not isinstance(choices, Mapping) or not all(
            isinstance(label, str) and (handler is None or callable(handler))
            for label, handler in choices.items()
        ):
            raise InvalidValueError(
                f"a menu's choices are a dict of labels and functions, not {choices!r:.80}"
            )
        if not (isinstance(title, str) and isinstance(text, str)):
            raise InvalidValueError(
                f"a menu's title and text are strings, not {title!r:.80} and {text!r:.80}"
            )
        if back is not None and choices.get(back) is None:
            raise InvalidValueError(f"back must be an enabled choice of the menu, not {back!r:.80}")
        spawn = self._world.spawn
        behaviour = UiMenu(back="" if back is None else f"{title}/{back}", on_press="despawn")
        menu = spawn(UiNode(padding=32), UiPanel(), UiColumn(), behaviour, name=title)
        if title:
            spawn(UiNode(padding=14), UiText(title, size=56, bold=True), parent=menu)
        if text:
            spawn(UiNode(padding=6), UiText(text, size=24, color="#d0d6e4"), parent=menu)
        for label, handler in choices.items():
            self.on(action := f"{title}/{label}", handler)
            spawn(UiButton(action, enabled=handler is not None), UiText(label), name=label, parent=menu)
        return menu

    @property
    def open_menu(self) -> int | None:
        """The entity of the topmost UiMenu that shows, or None."""
        return self.system.open_menu() if self.system else None

    @property
    def hovered(self) -> int | None:
        """The button or panel that the pointer is over in this step, or None."""
        return self.system.hovered() if self.system else None

    def box(self, entity: int) -> tuple[float, float, float, float] | None:
        """A node's left, top, right and bottom as fractions of the frame, or None if it does not show."""
        self._world.get(entity, UiNode)
        return self.system.box(entity) if self.system else None

    def press(self, button: int | str) -> None:
        """Press a button that the player could press now, given by its entity, its action or its text."""
        world, buttons = self._world, self.system.pressable() if self.system else []
        names: dict[int | str, int] = {}
        for entity in reversed(buttons):
            label = world.try_get(entity, UiText)
            keys = (entity, world.get(entity, UiButton).action, label.text if label else "")
            names |= dict.fromkeys((key for key in keys if key != ""), entity)
        if self.system is None or button not in names:
            hint = did_you_mean(str(button), (name for name in names if isinstance(name, str)))
            raise EntityError(f"no button {button!r:.80} can be pressed now{hint}")
        self.system.press(names[button])

    def _call_handler(self, event: UiPressed) -> None:
        if handler := self.handlers.get(event.action):
            handler()

    def _start(self, *added: object) -> None:
        if self.system is None:
            from systems.interface.system import WorkInterface

            self.system = WorkInterface(self._world, lambda: self.frame_size)
            self._schedule.add(self.system.step, "interface")


def install(world: World, schedule: Schedule) -> None:
    world.ensure_resource(Ui, world, schedule)

"""Gathers a display's events, which come at any time, for steps, which come at fixed times."""

from cubelet_core.display.interface import Axis, Button, PointerMoved, Scrolled
from ecs.world import World
from systems.hud import Hud
from systems.input.recording import Pointer

_DEAD_ZONE = 0.12  # of an axis: a stick at rest is seldom at zero
_MAX_FLIPS = 4  # that one button saves up while no steps run


class Devices:
    def __init__(self, world: World) -> None:
        self.stirred = False  # whether `take` would give anything new
        self._hud = world.ensure_resource(Hud)
        self._levels: dict[str, float] = {}  # of the controls that are not at rest
        self._flips: dict[str, int] = {}  # each button's presses and releases that no step has seen
        self._pointer = Pointer()
        world.events.subscribe(Button, self._on_button)
        world.events.subscribe(Axis, self._on_axis)
        world.events.subscribe(PointerMoved, self._on_move)
        world.events.subscribe(Scrolled, self._on_scroll)

    def take(self) -> tuple[dict[str, float], Pointer]:
        """The controls' levels for one step. A button flips once a step, so the briefest tap is seen."""
        for name in self._flips:
            if not self._levels.pop(name, 0):
                self._levels[name] = 1.0
        self._flips = {name: flips - 1 for name, flips in self._flips.items() if flips > 1}
        pointer, self._pointer = self._pointer, Pointer(*self._pointer[:2])
        self.stirred = bool(self._flips) or pointer != self._pointer
        levels = self._levels | {"scroll": pointer.scroll}
        if self._hud.capture_pointer:
            levels |= {"pointer_x": pointer.dx, "pointer_y": -pointer.dy}
        return levels, pointer

    def _on_button(self, event: Button) -> None:
        flips = self._flips.get(event.name, 0)
        is_down = (event.name in self._levels) != (flips % 2 == 1)
        if event.down != is_down:
            self._flips[event.name] = flips + 1 if flips < _MAX_FLIPS else flips - 1
            self.stirred = True

    def _on_axis(self, event: Axis) -> None:
        reach = (min(abs(event.value), 1.0) - _DEAD_ZONE) / (1 - _DEAD_ZONE)
        self._levels[event.name] = (reach if event.value > 0 else -reach) if reach > 0 else 0.0
        self.stirred = True

    def _on_move(self, event: PointerMoved) -> None:
        _, _, dx, dy, scroll = self._pointer
        self._pointer = Pointer(event.x, event.y, dx + event.dx, dy + event.dy, scroll)
        self.stirred = True

    def _on_scroll(self, event: Scrolled) -> None:
        self._pointer = self._pointer._replace(scroll=self._pointer.scroll + event.notches)
        self.stirred = True

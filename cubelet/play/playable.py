"""What playing needs of an App. `App.run` calls this package, which therefore does not import App."""

from collections.abc import Iterable
from typing import Protocol

from cubelet_core.frame import Frame
from ecs.world import World
from systems.hud import Hud
from systems.input import Input
from systems.interface import Ui


class Quit:
    """An event that ends `play` after the present frame."""


class Playing:
    """A resource."""

    outlives_run = False
    """Whether `run` has returned while the frames go on, as it must in a browser without JSPI."""


class Playable(Protocol):
    world: World
    fullscreen: bool

    @property
    def size(self) -> tuple[int, int]: ...
    @property
    def input(self) -> Input: ...
    @property
    def paused(self) -> bool: ...
    @paused.setter
    def paused(self, paused: bool) -> None: ...
    @property
    def hud(self) -> Hud: ...
    @property
    def ui(self) -> Ui: ...
    @property
    def overlays(self) -> frozenset[str]: ...
    @overlays.setter
    def overlays(self, names: Iterable[str]) -> None: ...

    def step(self, count: int = 1) -> None: ...
    def update(self) -> None: ...
    def render(self) -> Frame: ...

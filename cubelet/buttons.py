"""What a scene's buttons do without any Python."""

from cubelet.play.playable import Quit
from ecs.world import World
from systems.interface import Ui, UiPressed


def obey_button(world: World, event: UiPressed) -> None:
    if event.action == "quit" and "quit" not in world.resource(Ui).handlers:
        world.events.emit(Quit())

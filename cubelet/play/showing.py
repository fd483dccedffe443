"""Shows a frame with the game's interface over it."""

from cubelet_core.display.interface import Display, NoDisplay, Texts
from cubelet_core.frame import Frame
from ecs.world import World
from systems.interface import Ui


def show(display: Display, world: World, frame: Frame, texts: Texts) -> None:
    """A display with a `canvas` draws the elements itself. Any other finds them in the frame's colours."""
    system = world.resource(Ui).system
    if system is None or isinstance(display, NoDisplay):
        display.show(frame, texts)
    elif hasattr(display, "canvas"):
        elements = system.show(display.canvas(frame.size), frame)
        display.show(frame, texts, elements)  # type: ignore[call-arg]
    else:
        display.show(with_interface(world, frame, {}), texts)


def with_interface(world: World, frame: Frame, texts: Texts) -> Frame:
    """The frame with the interface and `texts` in its colours; a copy, if there are any."""
    system = world.resource(Ui).system
    elements = system.picture(frame) if system else []
    if not (elements or texts):
        return frame
    from cubelet_core.display.labels import labelled

    return labelled(frame, texts, elements)

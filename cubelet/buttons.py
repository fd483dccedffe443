"""What a scene's buttons do without any Python."""

from pathlib import Path

from cubelet.play.playable import Quit
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.errors import CubeletError
from ecs.warnings import Warnings
from ecs.world import World
from systems.interface import Ui, UiPressed


def obey_button(world: World, event: UiPressed) -> None:
    """A faulty scene only warns, since the game has no call around which it could catch the error."""
    ui = world.resource(Ui)
    if event.action == "quit" and "quit" not in ui.handlers:
        world.events.emit(Quit())
    if event.scene:
        from cubelet.levels.change import change_scene

        try:
            change_scene(world, scene_file(world, event.scene), (), ui.frame_size)
        except CubeletError as error:
            world.ensure_resource(Warnings).add(f"UiButton.scene: {error}", fault=True)


def scene_file(world: World, written: str) -> Path:
    """As any file that a scene names, or else a sample."""
    from cubelet.levels.files import locate

    return world.resource(AssetLibrary).find(written) or locate(world, written)

"""What the interface tells a game."""

from typing import NamedTuple


class UiPressed(NamedTuple):
    """An event: a button was pressed, or the player went back from a menu.

    `entity` is that button or menu, which may have been despawned since. `scene` is the button's.
    """

    entity: int
    action: str
    scene: str = ""

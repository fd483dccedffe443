"""The game's components. All of its state is in them, so a save is just a scene."""

import cubelet as cb


class Fighter(cb.Component):
    health: int = 3
    full_health: int = 3
    damage: int = 1
    reach: float = 1  # metres: a blow covers a circle of this radius, just ahead
    windup: float = 0.5  # seconds before a blow lands
    recovery: float = 0.4  # seconds after it
    busy: float = 0  # seconds left of those two
    shielded: float = 0  # seconds for which nothing hurts it


class Hero(cb.Component):
    gems: int = 0
    keys: int = 0
    seconds: float = 0  # played, in all levels
    winded: float = 0  # seconds until he can dash again
    has_won: bool = False


class Goblin(cb.Component):
    is_steady: bool = False  # blows neither throw it nor interrupt it
    loot: str = "gem"  # a prefab


class Ambush(cb.Component):
    """A place where a goblin springs out when the hero comes near."""

    prefab: str = "goblin"
    distance: float = 5.5


class Pickup(cb.Component):
    kind: str = "gem"  # or "heart", "key" or "ember"


class Gate(cb.Component):
    """Opens for a key."""


class Portal(cb.Component):
    level: cb.FilePath = ""


class Start(cb.Component):
    """Where the hero comes into a level."""


class Lava(cb.Component):
    """Burns whoever stands lower than it."""


PARTS = (Fighter, Hero, Goblin, Ambush, Pickup, Gate, Portal, Start, Lava)

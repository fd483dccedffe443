"""Which components and events are replicated, and their names in messages."""

from collections.abc import Iterable

from components.animation import ImportFromModel
from components.navigation import NavigationAgent
from components.tween import Tween
from components.ui import UiButton, UiMenu
from cubelet_core.errors import InvalidValueError
from ecs.component import Component
from scenes.catalog import BUILT_IN
from scenes.fields import fields_of


class ServerOnly(Component):
    """Keeps its entity, and all under it, from the clients."""


HIDING: tuple[type, ...] = (ServerOnly, UiMenu, UiButton)
"""Menus and buttons are those of whoever sits at the server."""
# Clients get what these do. If they had them too, they would do it twice.
_ACTORS = (Tween, NavigationAgent, ImportFromModel)
_ENGINES = tuple(kind for kind in BUILT_IN if kind not in (*HIDING, *_ACTORS))
_OWN = "+"  # before the name of a game's class, which may be that of one of ours


def component_kinds(own: Iterable[type]) -> dict[str, type]:
    return {kind.__name__: kind for kind in _ENGINES} | {
        name: kind for name, kind in named(own, "components").items() if kind not in _ENGINES
    }


def named(kinds: Iterable[type], subject: str) -> dict[str, type]:
    if isinstance(kinds, type | str):
        raise InvalidValueError(f"{subject} takes a list of classes, not {kinds!r:.80}")
    found: dict[str, type] = {}
    for kind in kinds:
        if not isinstance(kind, type):
            raise InvalidValueError(f"{subject} takes classes, not {kind!r:.80}")
        if kind in (*HIDING, *_ACTORS):
            raise InvalidValueError(f"{kind.__name__} works on the server alone, and is not replicated")
        fields_of(kind)
        if found.setdefault(_OWN + kind.__name__, kind) is not kind:
            raise InvalidValueError(f"two of the {subject} are called {kind.__name__}")
    return found


def is_games(name: str) -> bool:
    """A client passes over those of a game's classes that it was not given."""
    return name.startswith(_OWN)

"""Where a key belongs that was typed in the wrong place."""

from components.light import Light
from components.transform import Transform
from scenes.catalog import BUILT_IN
from scenes.fields import fields_of, folded

_COMPONENTS = {folded(kind.__name__) for kind in BUILT_IN}


def for_entity(key: str) -> str:
    """What to tell someone who gave an entity this unknown key, or nothing."""
    if folded(key) in _COMPONENTS:
        return 'it belongs in the entity\'s "components"'
    if folded(key) in fields_of(Transform):
        return 'it belongs in "components": {"Transform": {...}}'
    return 'list each child as an entity, with a "parent"' if folded(key) == "children" else ""


def for_component(kind: type, key: str) -> str:
    """The same for a component."""
    if (kind, folded(key)) == (Light, "direction"):
        return "give directionX, directionY and directionZ"
    for field in fields_of(kind).values():
        if field.nested and folded(key) in map(folded, fields_of(field.nested)):
            return f'it belongs in "{field.key}"'
    return 'it belongs in "Transform"' if folded(key) in fields_of(Transform) else ""

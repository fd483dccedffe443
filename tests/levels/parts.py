"""What the tests of levels build with."""

from dataclasses import dataclass, field

from cubelet import EntityRef, Transform

FLOOR = {"Transform": {"position": [0, -0.5, 0], "scale": [40, 1, 40]}, "MeshRenderer": {}, "Collider": {}}


@dataclass
class Bag:
    items: list = field(default_factory=list)
    owner: EntityRef = None


def at(x, y, z, **components):
    return {"Transform": {"position": [x, y, z]}, **components}


def names(app):
    return [app.world.name(entity) for entity in app.world.entities()]


def place(app, entity):
    app.update()
    entity = app.find(entity) if isinstance(entity, str) else entity
    return app.world.get(entity, Transform).world_position.tolist()

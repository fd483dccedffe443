"""Components for the tests of the ECS, which knows none of its own."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from ecs.columns import Column, ColumnComponent
from ecs.component import Component


@dataclass
class Tag:
    label: str = ""


class Health(Component):
    points: Annotated[int, Meta(ge=0)] = 10
    home: tuple[float, float] = (0, 0)


class Spot(ColumnComponent):
    __slots__ = ()

    at = Column((0, 0, 0))
    team = Column(7, np.int32)
    speed = Column(0, derived=True)


class Walker(Component):
    requires = (Spot,)


def record_hooks(world, *kinds):
    """A list that fills with ("add" or "remove", entity, type)."""
    calls = []
    for kind in kinds:
        world.on_add(kind, lambda entity, _, kind=kind: calls.append(("add", entity, kind)))
        world.on_remove(kind, lambda entity, _, kind=kind: calls.append(("remove", entity, kind)))
    return calls


def ids(matches):
    return [entity for entity, *_ in matches]

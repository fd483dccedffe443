"""How long a saved world had run."""

from typing import Annotated

from msgspec import Meta

from components.values import NonNegative
from ecs.component import Component


class Elapsed(Component):
    """A scene's top-level `clock`: the steps and seconds from which the `Clock` goes on."""

    steps: Annotated[int, Meta(ge=0, le=2**53)] = 0
    time: NonNegative = 0

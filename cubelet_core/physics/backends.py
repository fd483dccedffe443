"""Which engines there are, and what each can do. None is imported until it is started."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import Literal, NamedTuple

from cubelet_core.browser import IN_BROWSER
from cubelet_core.errors import PhysicsError
from cubelet_core.physics.engine import Engine

EngineName = Literal["bullet", "rapier"]


class Backend(NamedTuple):
    name: EngineName
    title: str  # for messages
    package: str
    start: Callable[[], Engine]
    has_collider_materials: bool  # each collider of a dynamic body keeps its own material and layers
    prefers_box_ground: bool  # bodies catch on the seams between triangles, and not on those between boxes

    def require(self) -> None:
        """Raises `PhysicsError` if it is not installed."""
        if find_spec(self.package):
            return
        if IN_BROWSER:
            raise PhysicsError(
                "this site has no physics engine, since its export found no bodies; "
                "name RigidBody or Collider in the game's code or scenes, and export it again"
            )
        fix = "freeze the game with --hidden-import" if getattr(sys, "frozen", False) else "run: pip install"
        raise PhysicsError(f"the physics engine {self.name!r} is not installed; {fix} {self.package}")


def _start_bullet() -> Engine:
    from cubelet_core.physics.bullet.engine import BulletEngine

    return BulletEngine()


def _start_rapier() -> Engine:
    if IN_BROWSER:
        from cubelet_core.physics.rapier_js.engine import RapierJsEngine

        return RapierJsEngine()
    from cubelet_core.physics.rapier.engine import RapierEngine

    return RapierEngine()


_BACKENDS = {
    "bullet": Backend(
        "bullet",
        "PyBullet",
        "pybullet",
        _start_bullet,
        has_collider_materials=False,
        prefers_box_ground=True,
    ),
    "rapier": Backend(
        "rapier",
        "Rapier",
        "cubelet_rapier" if IN_BROWSER else "rapier3d",  # the page registers the first
        _start_rapier,
        has_collider_materials=True,
        prefers_box_ground=False,
    ),
}


def installed_engines() -> list[EngineName]:
    """The default comes first."""
    return [backend.name for backend in _BACKENDS.values() if find_spec(backend.package)]


def choose_backend(name: EngineName | None) -> Backend:
    """The engine that was asked for, or else the default, installed or not. A browser has only Rapier."""
    name = name or next(iter(installed_engines()), "rapier")
    if name not in _BACKENDS:
        raise PhysicsError(f"there is no physics engine {name!r}; the engines are {', '.join(_BACKENDS)}")
    return _BACKENDS["rapier" if IN_BROWSER else name]

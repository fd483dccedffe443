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
    name: EngineName | Literal["none"]
    title: str  # for messages
    package: str
    start: Callable[[], Engine]
    has_collider_materials: bool  # each collider of a dynamic body keeps its own material and layers
    prefers_box_ground: bool  # bodies catch on the seams between triangles, and not on those between boxes

    @property
    def is_installed(self) -> bool:
        return bool(find_spec(self.package))

    @property
    def remedy(self) -> str:
        """What a user who lacks it can do."""
        import platform

        if getattr(sys, "frozen", False):
            return f"freeze the game with --hidden-import {self.package}"
        if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
            use = "" if self.name == "bullet" else "Rapier has no build for Intel Macs, so use PyBullet; "
            return f"{use}run: pip install pybullet (it compiles, with Xcode's command line tools)"
        return f"run: pip install {self.package}"

    def require(self) -> None:
        """Raises `PhysicsError` if it is not installed."""
        if self.is_installed:
            return
        if IN_BROWSER:
            raise PhysicsError(
                "this site has no physics engine, since its export found no bodies; "
                "name RigidBody or Collider in the game's code or scenes, and export it again"
            )
        raise PhysicsError(f"the physics engine {self.name!r} is not installed; {self.remedy}")


def _start_bullet() -> Engine:
    from cubelet_core.physics.bullet.engine import BulletEngine

    return BulletEngine()


def _start_rapier() -> Engine:
    if IN_BROWSER:
        from cubelet_core.physics.rapier_js.engine import RapierJsEngine

        return RapierJsEngine()
    from cubelet_core.physics.rapier.engine import RapierEngine

    return RapierEngine()


def _start_inert() -> Engine:
    from cubelet_core.physics.inert import InertEngine

    return InertEngine()


NO_ENGINE = Backend(
    "none", "no engine", "cubelet_core", _start_inert, has_collider_materials=True, prefers_box_ground=False
)
"""For a machine that has neither. Nobody can ask for it by name."""

_BACKENDS: dict[EngineName, Backend] = {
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
    return [name for name, backend in _BACKENDS.items() if backend.is_installed]


def choose_backend(name: EngineName | None) -> Backend:
    """The engine that was asked for, or else the default, installed or not. A browser has only Rapier."""
    name = name or next(iter(installed_engines()), "rapier")
    if name not in _BACKENDS:
        raise PhysicsError(f"there is no physics engine {name!r}; the engines are {', '.join(_BACKENDS)}")
    return _BACKENDS["rapier" if IN_BROWSER else name]


def usable_backend(name: EngineName | None) -> Backend:
    """As `choose_backend`, but a missing engine gives way to the other one, or to `NO_ENGINE`.

    A site that lacks its engine was exported wrongly, and is left to say so.
    """
    wanted = choose_backend(name)
    if IN_BROWSER or wanted.is_installed:
        return wanted
    return next((_BACKENDS[other] for other in installed_engines()), NO_ENGINE)

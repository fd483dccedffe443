"""Which engines there are. None is imported until it is started."""

from importlib.util import find_spec
from typing import Literal

from cubelet_core.errors import PhysicsError
from cubelet_core.physics.engine import Engine

EngineName = Literal["bullet", "rapier"]

_PACKAGES: dict[EngineName, str] = {"bullet": "pybullet", "rapier": "rapier3d"}


def installed_engines() -> list[EngineName]:
    """The default comes first."""
    return [name for name, package in _PACKAGES.items() if find_spec(package)]


def choose_engine(name: EngineName | None) -> EngineName:
    """The engine that was asked for, or else the default, once it is known to be installed."""
    if name is None:
        name = "bullet" if find_spec("pybullet") else "rapier"
    if name not in _PACKAGES:
        raise PhysicsError(f"there is no physics engine {name!r}; the engines are {', '.join(_PACKAGES)}")
    if not find_spec(_PACKAGES[name]):
        raise PhysicsError(
            f"the physics engine {name!r} is not installed; run: pip install {_PACKAGES[name]}"
        )
    return name


def start_engine(name: EngineName) -> Engine:
    if name == "rapier":
        from cubelet_core.physics.rapier.engine import RapierEngine

        return RapierEngine()
    from cubelet_core.physics.bullet.engine import BulletEngine

    return BulletEngine()

"""Cubelet installs four plain import names, which a game's own files can hide."""

from importlib.util import find_spec
from pathlib import Path

_NAMES = ("ecs", "components", "systems", "scenes")


def check() -> None:
    """Raise one clear error now, in place of a puzzling one from deep inside."""
    home = Path(__file__).resolve().parent.parent
    for name in _NAMES:
        spec = find_spec(name)
        if spec is None or (spec.origin and Path(spec.origin).resolve().parent == home / name):
            continue
        other = spec.origin or next(iter(spec.submodule_search_locations or ()), name)
        raise ImportError(
            f"{other} hides Cubelet's own {name!r} package. Rename it, or keep your game in a package "
            f"of its own (mygame/{name}.py, run with `python -m mygame`). "
            f"Cubelet uses the names {', '.join(_NAMES)}."
        )

"""PyBullet itself, imported without the banner that its C code prints."""

from typing import Any

from cubelet_core.standard_error import standard_error_silenced


def _import_quietly() -> Any:
    with standard_error_silenced():
        import pybullet
    return pybullet


bullet = _import_quietly()

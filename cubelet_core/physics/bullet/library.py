"""PyBullet itself, imported without the banner that its C code prints."""

import os
from typing import Any


def _import_quietly() -> Any:
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        import pybullet
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)
    return pybullet


bullet = _import_quietly()

"""Chooses between the two builds of the kernels, once, at import."""

import os
from importlib import import_module
from typing import Any

from cubelet_core.raster._processor import HAS_AVX2


def load(variant: str) -> Any:
    """The extension module for "baseline" or "avx2"."""
    return import_module(f"cubelet_core.raster._{variant}")


def variants() -> list[str]:
    """The builds that this processor can run, fastest last."""
    return ["baseline", "avx2"] if HAS_AVX2 else ["baseline"]


DEFAULT_VARIANT = "baseline" if os.environ.get("CUBELET_KERNELS") == "baseline" else variants()[-1]

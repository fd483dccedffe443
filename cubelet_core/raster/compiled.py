"""Chooses among the builds of the kernels, once, at import."""

import os
from importlib import import_module
from typing import Any

from cubelet_core.raster._processor import HAS_AVX2, HAS_AVX512


def load(variant: str) -> Any:
    """The extension module for "baseline", "avx2" or "avx512"."""
    return import_module(f"cubelet_core.raster._{variant}")


def variants() -> list[str]:
    """The builds that this processor can run, fastest last."""
    return ["baseline", *["avx2"] * HAS_AVX2, *["avx512"] * HAS_AVX512]


_asked_for = os.environ.get("CUBELET_KERNELS", "")
DEFAULT_VARIANT = _asked_for if _asked_for in variants() else variants()[-1]

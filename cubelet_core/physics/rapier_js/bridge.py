"""The way to the page's physics. Numbers cross in one array that both sides see, since proxies are slow."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from cubelet_core.arrays import Floats


class Remote:
    """An object in JavaScript. Looking up a method there costs more than calling it, so that is done once."""

    def __init__(self, target: Any) -> None:
        self.target = target

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(self.target, name)
        return found


class Owned(Remote):
    """One that holds some of Rapier's memory, which JavaScript's collector would be slow to free."""

    def __del__(self) -> None:
        self.target.free()


class _SharedNumbers:
    def __init__(self) -> None:
        self._array = np.empty(0)

    def first(self, count: int) -> Floats:
        """A view, which the next call into JavaScript may read or overwrite."""
        if count >= len(self._array):
            self._array = np.empty(2 * count + 1024)
            rapier.shareNumbers(self._array)
        return self._array[:count]


rapier = Remote(import_module("cubelet_rapier"))
shared = _SharedNumbers()
to_js = import_module("pyodide.ffi").to_js


def typed_array(values: ArrayLike, dtype: DTypeLike) -> Any:
    """A flat copy in JavaScript."""
    return to_js(np.ascontiguousarray(values, dtype).ravel())


def from_typed_array(values: Any, dtype: DTypeLike = np.float64) -> Floats:
    return np.frombuffer(values.to_bytes(), dtype).astype(np.float64, copy=False)

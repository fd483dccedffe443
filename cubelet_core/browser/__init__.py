"""The way to the page, under Pyodide. `page/` has its JavaScript."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

IN_BROWSER = sys.platform == "emscripten"
PAGE_FOLDER = Path(__file__).with_name("page")


def page() -> Any:
    """The object that page/main.js gives to Python."""
    return import_module("cubelet_page")


def proxy(value: object) -> Any:
    """A handle by which JavaScript can keep `value` after a call. Its `destroy` lets go of it."""
    return import_module("pyodide.ffi").create_proxy(value)


def wait_for(promise: Any) -> bool:
    """Let the page go on until the promise is settled. Without JSPI that cannot be, and it returns False."""
    ffi = import_module("pyodide.ffi")
    if not ffi.can_run_sync():
        return False
    ffi.run_sync(promise)
    return True

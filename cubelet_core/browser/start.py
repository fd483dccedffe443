"""Runs a site's command as `python` would. page/main.js calls this."""

import json
import os
import runpy
import sys
import traceback

from cubelet_core.assets.library import IF_NOT_EXPORTED
from cubelet_core.errors import CubeletError

_STARTERS = ("_pyodide", "runpy", __name__)  # modules whose frames come before the game's


def run(site_json: str) -> None:
    site = json.loads(site_json)
    command: list[str] = site["command"]
    os.chdir(site["folder"])
    try:
        if command[0] == "-m":
            sys.argv, sys.path[0] = command[1:], site["folder"]
            runpy.run_module(command[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv, sys.path[0] = command, os.path.dirname(command[0])  # noqa: PTH120
            runpy.run_path(command[0], run_name="__main__")
    except SystemExit as leaving:
        if leaving.code:
            raise RuntimeError(f"the game ended with {leaving.code!r}") from None


def last_failure() -> str:
    """As JSON, what to tell the player of the error that last reached the page, and the details."""
    error = sys.last_value
    assert error
    if isinstance(error, CubeletError):
        return json.dumps([str(error), ""])
    summary = traceback.format_exception_only(error)[-1].strip()
    if isinstance(error, FileNotFoundError | ModuleNotFoundError):
        summary += IF_NOT_EXPORTED
    frames = error.__traceback__
    while frames and frames.tb_next and frames.tb_frame.f_globals.get("__name__", "").startswith(_STARTERS):
        frames = frames.tb_next
    return json.dumps([summary, "".join(traceback.format_exception(type(error), error, frames))])

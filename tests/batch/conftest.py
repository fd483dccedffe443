import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cubelet import render_batch
from tests.cli.conftest import cubelet  # noqa: F401

_MISHAPS = """
import ctypes, os, sys, time

def on_open(event, arguments):
    name = os.path.basename(str(arguments[0])) if event == "open" else ""
    if name == "deadly.vox":
        os._exit(9)
    if name == "stuck.vox" and os.path.exists(gate := str(arguments[0]) + ".gate"):
        os.rename(gate, gate + ".reached")
        if sys.platform == "linux":
            ctypes.PyDLL(None).sleep(600)  # This holds the GIL, as a physics engine does.
        time.sleep(600)

sys.addaudithook(on_open)
"""


@pytest.fixture
def batch(tmp_path, monkeypatch):
    """`render_batch` into out/, without the cost of starting processes."""
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(2) as threads:
        yield lambda sources, shot=None, **options: render_batch(
            sources, "out", shot, executor=threads, **options
        )


@pytest.fixture
def mishaps(tmp_path, monkeypatch):
    """New processes die on opening deadly.vox. One hangs on opening stuck.vox if stuck.vox.gate exists."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(_MISHAPS)
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv(
        "PYTHONPATH", os.pathsep.join(map(str, (tmp_path / "site", Path(__file__).parents[2])))
    )
    monkeypatch.chdir(tmp_path)

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cubelet import render_batch
from tests.cli.conftest import cubelet  # noqa: F401

_MISHAPS = """
import os, sys, time

def on_open(event, arguments):
    name = os.path.basename(str(arguments[0])) if event == "open" else ""
    if name == "deadly.vox":
        os._exit(9)
    while name == "stuck.vox" and os.path.exists(str(arguments[0]) + ".gate"):
        time.sleep(0.02)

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
    """New processes die on opening deadly.vox, and wait on opening stuck.vox while stuck.vox.gate exists."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(_MISHAPS)
    monkeypatch.setenv(
        "PYTHONPATH", os.pathsep.join(map(str, (tmp_path / "site", Path(__file__).parents[2])))
    )
    monkeypatch.chdir(tmp_path)

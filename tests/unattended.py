"""Runs a user's script in a process of its own, where `App.run` shows a few frames to nobody."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
FRAMES = 3


def run_script(script, *arguments, folder):
    """The finished process. `folder` is its working directory."""
    command = [sys.executable, "-m", "tests.unattended", str(script), *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)


def _main():
    from cubelet import App

    run = App.run

    def run_briefly(app, display="auto", **options):
        run(app, "none" if isinstance(display, str) else display, **options | {"frames": FRAMES, "fps": 0})
        print("entities in view:", len(app.render().boxes))

    App.run = run_briefly
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    _main()

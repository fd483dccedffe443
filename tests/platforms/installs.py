"""Installs the wheel, the source distribution and this repository's last commit, and runs each.

Each gets a new virtual environment outside the checkout, for each of the Pythons that the arguments name.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from tests.platforms.cross import ROOT, require

# The files in dist/, which carry the web runtime. A clone has it only after `make web`.
PACKAGED = {"wheel": f"*manylinux*_{platform.machine()}.whl", "sdist": "*.tar.gz"}
KINDS = (*PACKAGED, "git")


def requirement(kind):
    if kind not in PACKAGED:
        return f"git+{ROOT.as_uri()}"
    found = next(ROOT.glob(f"dist/{PACKAGED[kind]}"), None)
    return found or sys.exit(f"dist/ has no {PACKAGED[kind]}. Run `make wheels` first.")


def check(python, kind, folder):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}

    def run(*command):
        subprocess.run(command, cwd=folder, env=environment, check=True)

    run(python, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--quiet", "--disable-pip-version-check", requirement(kind))
    run("venv/bin/cubelet", "render", "cottage", "--time", "1", "-o", "cottage.png")
    with Image.open(folder / "cottage.png") as picture:
        assert len(picture.getcolors(picture.width * picture.height)) > 1000, "the picture is nearly blank"
    if kind in PACKAGED:
        run("venv/bin/cubelet", "export", "cottage", "-o", "site")
        assert (folder / "site/index.html").is_file()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+", metavar="PYTHON")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=KINDS)
    arguments = parser.parse_args()
    for python in arguments.pythons:
        require(python, "Name the Pythons to test, as in `make test-installs PYTHONS=python3.12`.")
    for kind in arguments.only:
        for python in arguments.pythons:
            with tempfile.TemporaryDirectory() as folder:
                check(python, kind, Path(folder))
            print(f"{kind} on {python}: installs and runs", flush=True)


if __name__ == "__main__":
    main()

"""Runs the tests that touch each library, on the lowest version of it that pyproject.toml allows.

    python -m tests.platforms.lowest [pytest's arguments]

The kernels are the checkout's own, so the Python must be the one that they were compiled for. Use the oldest
that Cubelet supports: the lowest versions have no wheels for newer ones.
"""

import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.platforms.cross import IN_PARALLEL, PIP, PROJECT, ROOT

FOLDER = ROOT / "build" / "lowest"
# The others compile, need a device or a browser, or allow only one minor version.
EXTRAS = ("cluster", "collada", "ktx2", "mp4", "network")
TOOLS = ("hypothesis", "jsonschema", "pyte", "pytest", "pytest-xdist", "soundfile")
SUBJECTS = (
    "assets",  # DracoPy, mapbox-earcut, Pillow, pycollada, pygltflib, trimesh, opengl-basisu
    "audio",  # pygame, tinytag
    "batch",  # Dask, imageio-ffmpeg, tqdm
    "compatibility",  # msgspec
    "display",  # pygame, the fonts
    "ecs",  # esper, msgspec
    "geometry",  # NumPy
    "network/test_over_sockets.py",  # websockets
    "pictures",  # NumPy, Pillow
    "scenes",  # msgspec; both engines play the samples
    "stream",  # websockets, Pillow
    "voxel",  # NumPy
)


def lowest(requirement):
    """`name>=1.2,<2; marker` becomes `name==1.2,<2; marker`."""
    pinned, count = re.subn(r"^([^;]*?)>=", r"\1==", requirement)
    if not count:
        sys.exit(f"pyproject.toml gives {requirement!r} no lowest version")
    return pinned


def pins():
    extras = [requirement for name in EXTRAS for requirement in PROJECT["optional-dependencies"][name]]
    return [lowest(requirement) for requirement in PROJECT["dependencies"] + extras]


def main(arguments):
    folders = sysconfig.get_paths("venv", {"base": FOLDER, "platbase": FOLDER})
    python = Path(folders["scripts"]) / "python"
    venv.create(FOLDER, symlinks=os.name != "nt")
    (Path(folders["purelib"]) / "checkout.pth").write_text(str(ROOT))  # for the tests' own subprocesses
    subprocess.run([*PIP, "--python", FOLDER, "install", "--no-compile", *pins(), *TOOLS], check=True)
    # Only what the tests import is compiled, and only once.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    arguments = arguments or [*IN_PARALLEL, *(f"tests/{subject}" for subject in SUBJECTS)]
    return subprocess.run([python, "-m", "pytest", *arguments], cwd=ROOT, env=environment).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

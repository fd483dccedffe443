"""Building Cubelet for another platform, and fetching that platform's Python and packages."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
IN_PARALLEL = ("--numprocesses", "auto", "--maxprocesses", "8", "--dist", "worksteal")  # for pytest


def require(program, advice):
    """Ends with a message, and no traceback, where `program` is missing."""
    if shutil.which(program) is None:
        sys.exit(f"This needs `{program}` on the PATH. {advice}")


def conda_python(platform, version):
    """The folder of conda-forge's Python for a platform such as "win-64". It is fetched once."""
    folder = ROOT / "build" / "pythons" / f"{platform}-{version}"
    fetched = folder / ".fetched"
    if not fetched.exists():
        require("micromamba", "It fetches the other platform's Python. See CONTRIBUTING.md.")
        shutil.rmtree(folder, ignore_errors=True)
        where = ("--prefix", folder, "--platform", platform, "--channel", "conda-forge")
        subprocess.run(["micromamba", "create", "--yes", "--quiet", *where, f"python={version}"], check=True)
        fetched.touch()
    return folder


def dependencies(markers):
    """Cubelet's on a machine with these markers. pip judges by this one, whatever platform it is told."""
    needed = map(Requirement, PROJECT["dependencies"])
    return [
        str(each).partition(";")[0] for each in needed if not each.marker or each.marker.evaluate(markers)
    ]


def build_wheel(target, python=None, *, into=None):
    """The wheel for one of setup.py's targets, built against the Python in the folder `python`."""
    into = into or ROOT / "build" / "wheels"
    # setuptools would pack the files that have since been deleted. Zig's cache keeps what it compiled.
    for stale in ROOT.glob(f"build/{target}-*"):
        shutil.rmtree(stale)
    for stale in into.glob(f"*-{target}.whl"):
        stale.unlink()
    settings = {
        "CUBELET_TARGET": target,
        "CUBELET_TARGET_PYTHON": str(python or sys.base_prefix),
        "CUBELET_STABLE_ABI": "1",
    }
    command = [*PIP, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", into, ROOT]
    subprocess.run(command, env=os.environ | settings, check=True)
    return next(into.glob(f"*-{target}.whl"))

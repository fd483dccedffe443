"""Makes dist/: the source distribution, and wheels for Linux on x86-64 and ARM and for Windows.

The wheels use the stable ABI, so each serves every Python from 3.11.
"""

import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import PurePosixPath
from zipfile import ZipFile

from cubelet.export.runtime import FOLDER as RUNTIME
from tests.platforms.cross import ROOT, build_wheel, conda_python
from tests.platforms.windows_wine import VERSION as WINDOWS_VERSION

DIST = ROOT / "dist"
GLIBC = 17
LINUX = (f"manylinux_2_{GLIBC}_x86_64", f"manylinux_2_{GLIBC}_aarch64")


def build_source_distribution():
    # setuptools would add every file that it listed for an earlier one.
    (ROOT / "cubelet.egg-info/SOURCES.txt").unlink(missing_ok=True)
    script = "import sys, setuptools.build_meta as backend; backend.build_sdist(sys.argv[1], {'quiet': '1'})"
    subprocess.run([sys.executable, "-c", script, DIST], cwd=ROOT, check=True)
    return next(DIST.glob("*.tar.gz"))


def check_runtime(archive, names):
    """Without the web runtime, `cubelet export` would not work where the archive is installed."""
    carried = {path.name for path in map(PurePosixPath, names) if path.match("cubelet/export/runtime/*")}
    if missing := {path.name for path in RUNTIME.iterdir()} - carried:
        sys.exit(f"{archive.name} lacks the web runtime's {', '.join(sorted(missing))}.")


def check_manylinux_tag(wheel):
    """auditwheel finds the oldest tag that the modules' libraries and symbols allow."""
    command = [sys.executable, "-m", "auditwheel", "show", wheel]
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    found = re.search(r'following\s+platform\s+tag:\s+"manylinux_2_(\d+)_(\w+)"', report)
    if not found or int(found[1]) > GLIBC or not wheel.stem.endswith(found[2]):
        sys.exit(f"{wheel.name} does not keep to its tag:\n{report}")


def main():
    if not RUNTIME.is_dir():
        sys.exit("The wheels carry the web runtime. Run `make web` first.")
    windows_python = conda_python("win-64", WINDOWS_VERSION)
    shutil.rmtree(DIST, ignore_errors=True)
    source = build_source_distribution()
    with tarfile.open(source) as archive:
        check_runtime(source, archive.getnames())
    for target, python in (dict.fromkeys(LINUX) | {"win_amd64": windows_python}).items():
        wheel = build_wheel(target, python, into=DIST)
        with ZipFile(wheel) as archive:
            check_runtime(wheel, archive.namelist())
        if target in LINUX:
            check_manylinux_tag(wheel)
    for path in sorted(DIST.iterdir()):
        print(f"{path.relative_to(ROOT)}: {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()

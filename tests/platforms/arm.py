"""Builds the wheel for 64-bit ARM Linux, checks its instructions, and tests it in an emulator.

Arguments go to pytest, in place of the usual choice of tests.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.platforms.cross import IN_PARALLEL, PIP, ROOT, build_wheel, conda_python, dependencies, require

# This Python's version, so that the bytecode is compiled here and not in the emulator.
VERSION = "{}.{}".format(*sys.version_info)
FOLDER = ROOT / "build" / "arm"
PYTHON, LIBRARIES, INSTALLED = FOLDER / "python", FOLDER / ".libraries", FOLDER / ".installed"
SYSTEM = Path(os.environ.get("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu"))
# Not the long simulations, which take many minutes in the emulator. `TESTS=tests/physics` has them too.
_PHYSICS = (
    *("arithmetic", "bad_input", "batched_steps", "changes", "colliders", "decomposition", "events"),
    *("joints", "overlaps", "patches", "queries"),
)
CHOSEN = (
    *("tests/raster", "tests/pictures", "tests/animation", "tests/navigation/test_paths.py"),
    *("tests/sprites/test_particles.py", "tests/display/test_cells.py"),
    *("tests/systems/test_transform.py", "tests/systems/test_bounds.py"),
    *(f"tests/physics/test_{name}.py" for name in _PHYSICS),
    # QEMU 7.2 itself may abort when the forked child of a process with threads starts a thread.
    "--deselect=tests/raster/test_rasterizer.py::test_a_forked_child",
)
_MARKERS = {"sys_platform": "linux", "platform_machine": "aarch64"}
_FOR_TESTS = ("pytest", "pytest-xdist", "hypothesis", "pyte")


def write_launcher():
    """A script that Python takes for its own executable, so that child processes are emulated too."""
    home = conda_python("linux-aarch64", VERSION)
    subprocess.run(
        [sys.executable, "-m", "compileall", "-qq", home / "lib" / f"python{VERSION}"], check=False
    )
    emulator = shlex.join(["qemu-aarch64", "-L", str(SYSTEM), "-E", f"PYTHONHOME={home}"])
    FOLDER.mkdir(parents=True, exist_ok=True)
    PYTHON.write_text(f'#!/bin/sh\nexec {emulator} -0 "$0" {shlex.quote(str(home / "bin/python"))} "$@"\n')
    PYTHON.chmod(0o755)


def install(wheel):
    """With this machine's pip, which is many times as fast as an emulated one."""
    platforms = [
        f"--platform=manylinux{glibc}_aarch64" for glibc in ("2014", *(f"_2_{n}" for n in range(17, 37)))
    ]
    command = (*PIP, "install", "--only-binary=:all:", *platforms, "--target")
    needed, record = [*dependencies(_MARKERS), *_FOR_TESTS], LIBRARIES / "needed.txt"
    if not record.exists() or record.read_text() != str([VERSION, needed]):
        shutil.rmtree(LIBRARIES, ignore_errors=True)
        subprocess.run([*command, LIBRARIES, *needed], check=True)
        record.write_text(str([VERSION, needed]))
    shutil.rmtree(INSTALLED, ignore_errors=True)
    subprocess.run([*command, INSTALLED, "--no-deps", wheel], check=True)


def emulated_tests(arguments):
    """The wheel comes first on the path. The checkout's packages would fail, for lack of ARM kernels."""
    path = os.pathsep.join(map(str, (INSTALLED, LIBRARIES, ROOT)))
    options = ("-o", "pythonpath=", *IN_PARALLEL)
    environment = os.environ | {"PYTHONPATH": path, "PYTHONSAFEPATH": "1"}
    return subprocess.call([PYTHON, "-m", "pytest", *options, *arguments], cwd=ROOT, env=environment)


def main():
    require("qemu-aarch64", "Debian's packages are qemu-user and libc6-arm64-cross.")
    if not (SYSTEM / "lib/ld-linux-aarch64.so.1").exists():
        sys.exit(
            f"{SYSTEM} has no C library for ARM. Install Debian's libc6-arm64-cross, or set QEMU_LD_PREFIX."
        )
    write_launcher()
    install(build_wheel("manylinux_2_17_aarch64"))
    if sys.argv[1:]:
        sys.exit(emulated_tests(sys.argv[1:]))
    instructions = [sys.executable, "-m", "pytest", "tests/platforms/arm_instructions.py"]
    sys.exit(subprocess.call(instructions, cwd=ROOT) or emulated_tests(CHOSEN))


if __name__ == "__main__":
    main()

"""A Windows Python under Wine, with the wheel and the tests' packages in a virtual environment."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from tests.platforms.cross import PIP, ROOT, conda_python, dependencies

VERSION = "3.11"  # the oldest, whose headers the stable ABI is built against
FOLDER = ROOT / "build" / "windows"
# With a dot, or setuptools would look for packages in it, and its drive Z: is the whole file system.
PREFIX = FOLDER / ".wine"
VENV = FOLDER / ".venv"
PYTHON = ("wine", str(VENV / "Scripts" / "python.exe"))
CUBELET = ("wine", str(VENV / "Scripts" / "cubelet.exe"))

_WINDOWS = {
    "sys_platform": "win32",
    "platform_system": "Windows",
    "os_name": "nt",
    "platform_machine": "AMD64",
    "python_version": VERSION,
}
_FOR_TESTS = (
    *("pytest", "pytest-timeout", "pytest-xdist", "hypothesis", "jsonschema", "pyte", "soundfile"),
    *("gymnasium", "imageio-ffmpeg", "pycollada", "websockets"),
    "colorama",  # which pytest and tqdm need on Windows alone
)
# Rust's standard library, and so Rapier, imports this function of Windows 10, which Wine 8 lacks.
_PROCESS_PRNG = """
__declspec(dllimport) unsigned char SystemFunction036(void *buffer, unsigned long size);
__declspec(dllexport) int ProcessPrng(void *buffer, unsigned long long size) {
    return SystemFunction036(buffer, size);
}
"""


def environment():
    """Nothing of this machine's Python or pip reaches the one under Wine."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PIP_"))}
    return kept | {
        "WINEPREFIX": str(PREFIX),
        "WINEDEBUG": "-all",
        # NumPy needs the C library that lies beside Python. No dialogue may wait, for an install or a crash.
        # A thread of Wine's own xinput1_4 runs on after SDL has unloaded it, and crashes.
        "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe,xinput1_4=",
        "LC_ALL": "C.UTF-8",  # for the names of files. Windows programs still see code page 1252.
    }


def run(*command, cwd=None):
    """It talks through pipes, since Python under Wine cannot start if a standard stream is a file."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=cwd, env=environment(), **pipes) as process:
        process.stdin.close()
        while said := process.stdout.read1():
            print(said.decode("cp1252", "replace"), end="", flush=True)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command[:4]))} ended with status {process.returncode}")


def _control(*command):
    """What these start stays, and would hold a pipe open."""
    subprocess.run(
        command, env=environment(), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


@contextmanager
def wine_running():
    """Keeps Wine's server and services up, which would otherwise start anew for each command."""
    is_new = not (PREFIX / ".ready").exists()
    PREFIX.mkdir(parents=True, exist_ok=True)
    _control("wineserver", "--persistent")
    try:
        _control("wine", "wineboot")
        if is_new:
            _control("wine", "winecfg", "-v", "win10")
            _add_process_prng()
            (PREFIX / ".ready").touch()
        yield
    finally:
        _control("wineserver", "--kill")


def install(wheel):
    """Windows's own pip installs it, so its dependencies are chosen as on a user's machine."""
    names = dependencies(_WINDOWS)
    downloads = FOLDER / "downloads"
    platform = ("--only-binary=:all:", "--platform", "win_amd64", "--python-version", VERSION)
    subprocess.run([*PIP, "download", *platform, "--dest", downloads, *names, *_FOR_TESTS], check=True)
    if not VENV.exists():
        run("wine", conda_python("win-64", VERSION) / "python.exe", "-m", "venv", VENV.name, cwd=FOLDER)
    pip = (*PYTHON, *PIP[1:], "install", "--no-compile", "--no-index", "--find-links", downloads.name)
    shutil.copy(wheel, FOLDER)
    run(*pip, "--force-reinstall", "--no-deps", wheel.name, cwd=FOLDER)
    run(*pip, wheel.name, *_FOR_TESTS, cwd=FOLDER)


def _add_process_prng():
    library = PREFIX / "drive_c/windows/system32/bcryptprimitives.dll"
    if not library.exists():
        source = FOLDER / "process_prng.c"
        source.write_text(_PROCESS_PRNG)
        zig = (sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu", "-O3", "-s")
        subprocess.run([*zig, "-shared", source, "-ladvapi32", "-o", library], check=True)

"""Builds the wheel for Windows, installs it under Wine, and tests it there.

Arguments go to pytest, in place of the usual choice of tests.
"""

import shutil
import subprocess
import sys

from tests.platforms import windows_wine as wine
from tests.platforms.cross import IN_PARALLEL, ROOT, build_wheel, conda_python, require

# With a space and letters that code page 1252 has and lacks, as in many users' folders.
COPY = wine.FOLDER / "Zoë's 立方"
BESIDE_THE_PACKAGES = (
    *("tests", "docs", "examples", "benchmarks"),
    *("README.md", "CONTRIBUTING.md", "main.py", "pyproject.toml"),
)
# What needs packages that are not installed here, and then what takes long and meets nothing new of Windows.
CHOSEN = (
    *(f"--ignore=tests/{name}" for name in ("browser", "gpu", "pybullet_camera", "shipping")),
    *(f"--ignore=tests/{name}" for name in ("fuzz", "game", "test_docs.py")),
    "--deselect=tests/stream/test_listener.py::test_memory_is_flat_over_a_thousand_joins",
)


def copy_tests():
    """Without the packages, so that the tests can import only what the wheel installed."""
    shutil.rmtree(COPY, ignore_errors=True)
    COPY.mkdir()
    for name in BESIDE_THE_PACKAGES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, COPY / name)
    # The wheel leaves out the samples' makers, which some tests compare the samples with.
    makers = "scenes/samples/make_assets"
    shutil.copytree(ROOT / makers, wine.VENV / "Lib/site-packages" / makers, dirs_exist_ok=True)


def main():
    for program in ("wine", "wineserver", "xdotool"):
        require(program, "Debian's packages are wine, wine64, xvfb, xauth and xdotool.")
    wheel = build_wheel("win_amd64", conda_python("win-64", wine.VERSION))
    with wine.wine_running():
        wine.install(wheel)
        copy_tests()
        options = (*IN_PARALLEL, "--timeout", "300")
        wine.run(*wine.PYTHON, "-m", "pytest", *options, *sys.argv[1:] or CHOSEN, cwd=COPY)
        if not sys.argv[1:]:
            sys.exit(
                subprocess.call(
                    [sys.executable, "-m", "pytest", "tests/platforms/windows_displays.py"], cwd=ROOT
                )
            )


if __name__ == "__main__":
    main()

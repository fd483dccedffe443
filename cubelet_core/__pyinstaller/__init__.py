"""PyInstaller's hooks for Cubelet. It finds them through the entry point in `pyproject.toml`."""

from pathlib import Path


def get_hook_dirs() -> list[str]:
    return [str(Path(__file__).parent)]

"""Shows PyInstaller where Cubelet is. It cannot follow the import hook of an editable install."""

from pathlib import Path
from typing import Any


def pre_find_module_path(api: Any) -> None:
    home = str(Path(__file__).parents[3])
    api.module_graph.path.append(home)
    api.search_dirs = [*api.search_dirs, home]

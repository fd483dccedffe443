"""What the benchmarks in a browser need."""

import sys
from importlib.util import find_spec

from cubelet.export.runtime import FOLDER
from tests.browser.chromium import chromium_path


def skip_without_a_browser() -> None:
    needs = {
        "`make web`": FOLDER.is_dir(),
        "the extra `browser`": find_spec("playwright"),
        "Chromium": chromium_path(),
    }
    if missing := [name for name, found in needs.items() if not found]:
        print(f"This benchmark needs {' and '.join(missing)}.", file=sys.stderr)
        sys.exit()

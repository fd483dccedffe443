"""Makes dist/, which cubelet.js loads: the Python sources as a JavaScript module, and NumPy's wheel."""

import json
import shutil
from pathlib import Path

WEB = Path(__file__).resolve().parent
PATTERNS = ("cubelet_core/*.py", "cubelet_core/geometry/**/*.py", "cubelet_core/voxel/**/*.py")


def main() -> None:
    root, dist = WEB.parent, WEB / "dist"
    files = {path.relative_to(root).as_posix(): path for pattern in PATTERNS for path in root.glob(pattern)}
    files["cubelet_bridge.py"] = WEB / "cubelet_bridge.py"
    sources = {name: path.read_text("utf-8") for name, path in sorted(files.items())}
    (numpy,) = WEB.glob("wheels/engine/numpy-*.whl")
    shutil.rmtree(dist, ignore_errors=True)
    dist.mkdir()
    shutil.copy(numpy, dist)
    (dist / "python.js").write_text(
        f"export const numpyWheel = new URL({json.dumps('./' + numpy.name)}, import.meta.url);\n"
        f"export const sources = {json.dumps(sources)};\n"
    )


if __name__ == "__main__":
    main()

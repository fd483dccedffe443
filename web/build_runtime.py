"""Writes cubelet/export/runtime/: packs of Pyodide, the libraries, the kernels and Rapier.

Python's sources become bytecode, which the page would otherwise compile at every start.
"""

import io
import json
import re
import subprocess
from importlib.util import decode_source
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from build_kernels import build_kernels

from cubelet.export.packs import Files, pack
from cubelet.export.runtime import FOLDER, SITE_PACKAGES, bytecode_key, engine_sources
from cubelet_core.files import write_file

WEB = Path(__file__).resolve().parent
PYODIDE, RAPIER = WEB / "node_modules/pyodide", WEB / "node_modules/@dimforge/rapier3d-simd-compat"
BYTECODE = Path("build/wasm/bytecode")
NOT_RUN = re.compile(
    r"/(tests|f2py|_examples|_pyinstaller|include|testing)/|\.(pyi|pxd|a|typed|ini|pc|md|txt)$"
)
LICENCE = re.compile(r"\.dist-info/.*(LICEN[SC]E|COPYING)[^/]*$")


def main() -> None:
    wheels = {
        name: content
        for wheel in sorted(WEB.glob("wheels/engine/*.whl"))
        for name, content in unzipped(wheel)
    }
    kernels = build_kernels()
    libraries = {path.relative_to(kernels).as_posix(): path.read_bytes() for path in kernels.rglob("*.so")}
    libraries |= {
        name: content
        for name, content in wheels.items()
        if name.endswith("/METADATA") or not (NOT_RUN.search(name) or ".dist-info/" in name)
    }
    engine = dict(engine_sources())
    bytecode = compiled(engine)
    packs = {
        "python": python(),
        "libraries": compiled({f"{SITE_PACKAGES}/{name}": content for name, content in libraries.items()}),
        "rapier": {
            f"/lib/{name}": (RAPIER / "dist" / name).read_bytes()
            for name in ("rapier_wasm3d.js", "rapier_wasm3d_bg.wasm")
        },
        "bytecode": {bytecode_key(path, source): bytecode[f"{path}c"] for path, source in engine.items()},
    }
    for name, files in packs.items():
        write_file(FOLDER / f"{name}.bin", pack(files))
    write_file(FOLDER / "LICENSES.txt", licences(wheels))


def python() -> Files:
    files = {
        name: (PYODIDE / name).read_bytes() for name in ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")
    }
    # Without packages in its lock file, Pyodide can fetch none.
    lock = json.loads((PYODIDE / "pyodide-lock.json").read_bytes()) | {"packages": {}}
    with ZipFile(standard_library := io.BytesIO(), "w") as archive:  # the pack compresses it
        for name, content in compiled(dict(unzipped(PYODIDE / "python_stdlib.zip"))).items():
            archive.writestr(ZipInfo(name), content)
    return files | {
        "pyodide-lock.json": json.dumps(lock).encode(),
        "python_stdlib.zip": standard_library.getvalue(),
    }


def unzipped(path: Path) -> list[tuple[str, bytes]]:
    with ZipFile(path) as archive:
        return [(item.filename, archive.read(item)) for item in archive.infolist() if not item.is_dir()]


def compiled(files: Files) -> Files:
    """The files, with a .pyc in place of each .py."""
    BYTECODE.mkdir(parents=True, exist_ok=True)
    sources = {path: content for path, content in files.items() if path.endswith(".py")}
    cached = {path: BYTECODE / f"{bytecode_key(path, source)}.pyc" for path, source in sources.items()}
    if missing := [path for path, file in cached.items() if not file.exists()]:
        for path in missing:
            cached[path].with_suffix(".json").write_text(json.dumps([path, decode_source(sources[path])]))
        subprocess.run(["node", WEB / "compile.js", BYTECODE], check=True)
    others = {path: content for path, content in files.items() if path not in sources}
    return others | {f"{path}c": file.read_bytes() for path, file in cached.items()}


def licences(wheels: Files) -> bytes:
    version = json.loads((PYODIDE / "package.json").read_bytes())["version"]
    texts = {
        "Cubelet": Path("LICENSE").read_bytes(),
        f"Pyodide {version}": b"Mozilla Public License 2.0.\n"
        b"Its source is at https://github.com/pyodide/pyodide.\n"
        b"It contains CPython, whose licence is at https://docs.python.org/3/license.html.\n",
        "Rapier": (RAPIER / "LICENSE").read_bytes(),
    } | {name: content for name, content in wheels.items() if LICENCE.search(name)}
    return b"\n\n".join(f"==== {name} ====\n\n".encode() + text for name, text in texts.items())


if __name__ == "__main__":
    main()

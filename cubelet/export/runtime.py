"""What every site has: Pyodide, the libraries and the kernels from `runtime/`, and the engine's own modules.

web/build_runtime.py writes that folder, which a wheel then carries.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from cubelet.export.packs import Files, pack, unpack
from cubelet_core.errors import MissingAssetError

FOLDER = Path(__file__).with_name("runtime")
SITE_PACKAGES = "/lib/python3.14/site-packages"
PACKAGES = ("cubelet", "scenes", "systems", "components", "ecs", "cubelet_core")

_DESKTOP_ONLY = (
    *("cubelet/batch/", "cubelet/export/", "cubelet/pybullet_camera/", "scenes/samples/make_assets/"),
    *("cubelet_core/__pyinstaller/", "cubelet_core/physics/bullet/", "cubelet_core/raster/gpu/"),
)


def runtime_file(name: str) -> bytes:
    try:
        return (FOLDER / name).read_bytes()
    except FileNotFoundError:
        raise MissingAssetError(
            "this Cubelet has no web runtime; in its source folder, run: make web && pip install ."
        ) from None


def engine_sources() -> Iterator[tuple[str, bytes]]:
    """The installed engine's modules, each with its path in the page."""
    home = Path(__file__).parents[2]
    for package in PACKAGES:
        for path in (home / package).rglob("*.py"):
            if not (name := path.relative_to(home).as_posix()).startswith(_DESKTOP_ONLY):
                yield f"{SITE_PACKAGES}/{name}", path.read_bytes()


def bytecode_key(path: str, source: bytes) -> str:
    return hashlib.sha256(path.encode() + source).hexdigest()


def engine_pack() -> bytes:
    """Bytecode starts faster. A module that has changed since the runtime was built goes as its source."""
    bytecode, files = unpack(runtime_file("bytecode.bin")), Files()
    for path, source in engine_sources():
        if compiled := bytecode.get(bytecode_key(path, source)):
            files[f"{path}c"] = compiled
        else:
            files[path] = source
    return pack(files)

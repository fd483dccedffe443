"""Compiles the kernels for WebAssembly with 128-bit vectors, as modules that Pyodide loads.

They use Python's stable ABI, so the headers of the Python that runs this will do, and the Clang in the
`ziglang` package is the whole toolchain. The C library's functions are those of Pyodide's own module.
"""

import runpy
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ziglang
from setuptools import Extension

BUILD = Path("build/wasm")
HEADERS = BUILD / "include"
LIBC = Path(ziglang.__file__).parent / "lib/libc/include"
# Zig's default has extended constant expressions, which Node 20 lacks.
FEATURES = "mvp+simd128+bulk_memory+mutable_globals+nontrapping_fptoint+sign_ext"
ZIG = (sys.executable, "-m", "ziglang")
COMPILE = (
    *(
        "cc",
        "-c",
        "-target",
        "wasm32-emscripten",
        f"-mcpu={FEATURES}",
        "-fPIC",
        "-fno-sanitize=all",
        "-DNDEBUG",
    ),
    *("-DPy_LIMITED_API=0x030B0000", f"-I{HEADERS}"),
    *("-isystem", str(LIBC / "wasm-wasi-musl"), "-isystem", str(LIBC / "generic-musl")),
    "-D__wasi__",  # those headers ask for it. They declare the same functions as Emscripten's.
)
LINK = ("wasm-ld", "--shared", "--experimental-pic", "--unresolved-symbols=import-dynamic", "--strip-all")


def build_kernels() -> Path:
    """Returns the folder that has the modules, in their packages. Those that are current are kept."""
    shutil.copytree(sysconfig.get_path("include"), HEADERS, dirs_exist_ok=True)
    shutil.copy(Path(__file__).with_name("pyconfig.h"), HEADERS)
    extensions = runpy.run_path("setup.py")["extensions"](is_x86=False, build_dir=str(BUILD))
    with ThreadPoolExecutor() as pool:
        list(pool.map(_build, extensions))
    return BUILD / "lib"


def _build(extension: Extension) -> None:
    source = Path(extension.sources[0])
    module = BUILD / "lib" / f"{extension.name.replace('.', '/')}.abi3.so"
    inputs = (source, Path(__file__), *map(Path, extension.depends))
    if module.exists() and module.stat().st_mtime > max(path.stat().st_mtime for path in inputs):
        return
    module.parent.mkdir(parents=True, exist_ok=True)
    compiled, includes = source.with_suffix(".o"), [f"-I{folder}" for folder in extension.include_dirs]
    flags = (*extension.extra_compile_args, *includes)
    subprocess.run([*ZIG, *COMPILE, *flags, source, "-o", compiled], check=True)
    export = f"--export=PyInit_{extension.name.rpartition('.')[2]}"
    subprocess.run([*ZIG, *LINK, export, compiled, "-o", module], check=True)


if __name__ == "__main__":
    build_kernels()

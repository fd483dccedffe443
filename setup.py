"""Builds the compiled modules. The rasterizer's are built for any processor, AVX2 and AVX-512.

Windows's are compiled by the Clang in the `ziglang` package, since MSVC lacks the vector extensions.
So are those for another platform, which the environment names:

    CUBELET_TARGET          a wheel's platform tag, from ZIG_TARGETS
    CUBELET_TARGET_PYTHON   the folder of that platform's Python, for its headers. Linux can do without.
    CUBELET_STABLE_ABI      1 for modules that every Python from 3.11 loads, with any compiler

web/build_kernels.py takes `extensions` from here, to build the same sources for WebAssembly.
"""

import os
import platform
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext

KERNELS = Path("cubelet_core/raster/kernels")
SMALL_MODULES = (
    "cubelet_core.placement",
    "cubelet_core.animation._kernels",
    "cubelet_core.navigation._kernels",
    "cubelet_core.particles._kernels",
    "cubelet_core.physics._kernels",
    "cubelet_core.raster._processor",
    "cubelet_core.display.terminal._kernels",
)
FLAGS = [
    "-O3",
    "-g0",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-ffp-contract=fast",  # GCC's default. Clang would fuse only within an expression, and be 5% slower.
    "-fno-strict-aliasing",
    "-fwrapv",
    "-Wno-psabi",
]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,  # every index is checked once, on the way in
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "infer_types": False,  # inference would take the vector types for scalars
    "auto_pickle": False,
}
X86_VARIANTS = {
    "_avx2": ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt"],
    "_avx512": [
        "-mavx512f",
        "-mavx512dq",
        "-mavx512bw",
        "-mavx512vl",
        "-mfma",
        "-mbmi",
        "-mbmi2",
        "-mpopcnt",
    ],
}
ZIG_TARGETS = {
    "win_amd64": "x86_64-windows-gnu",
    "manylinux_2_17_x86_64": "x86_64-linux-gnu.2.17",
    "manylinux_2_17_aarch64": "aarch64-linux-gnu.2.17",
}
# Left alone, Zig may compile for this machine's processor, and trap on undefined behaviour.
ZIG_FLAGS = ["-shared", "-s", "-mcpu=baseline", "-fno-sanitize=all", "-DNDEBUG"]
TARGET = os.environ.get("CUBELET_TARGET", "win_amd64" if sysconfig.get_platform() == "win-amd64" else "")
TARGET_PYTHON = Path(os.environ.get("CUBELET_TARGET_PYTHON", sys.base_prefix))
IS_STABLE_ABI = os.environ.get("CUBELET_STABLE_ABI") == "1"


def extensions(*, is_x86: bool, build_dir: str = "build") -> list[Extension]:
    """The modules, with the C that Cython writes for each into `build_dir`."""
    modules = [
        Extension(
            f"cubelet_core.raster.{name}",
            [f"cubelet_core/raster/{name}.pyx"],
            include_dirs=[str(KERNELS)],
            depends=sorted(map(str, KERNELS.iterdir())),
            extra_compile_args=FLAGS + flags,
        )
        for name, flags in ({"_baseline": []} | (X86_VARIANTS if is_x86 else {})).items()
    ]
    modules += [
        Extension(name, [f"{name.replace('.', '/')}.pyx"], extra_compile_args=FLAGS) for name in SMALL_MODULES
    ]
    includes = [str(KERNELS), str(written_layouts().parent)]
    return cythonize(modules, build_dir=build_dir, include_path=includes, compiler_directives=DIRECTIVES)


def written_layouts() -> Path:
    """The records that the kernels share with Python and the shaders. An unchanged file causes no rebuild."""
    path = Path("build/generated/layouts.pxi")
    layouts = runpy.run_path("cubelet_core/raster/layouts.py")["cython_source"]()
    if not path.is_file() or path.read_text("utf-8") != layouts:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(layouts, "utf-8")
    return path


def target_headers() -> Path:
    return min(TARGET_PYTHON.glob("include/**/Python.h")).parent


def target_version() -> str:
    """The target's Python as tags spell it, such as "312"."""
    header = (target_headers() / "patchlevel.h").read_text("utf-8")
    return "3" + re.findall(r"#define PY_MINOR_VERSION\s+(\d+)", header)[0]


class ZigBuild(build_ext):
    """Compiles and links each module in one call of Zig, which has a cache of its own."""

    def get_ext_filename(self, fullname: str) -> str:
        if TARGET == "win_amd64":
            suffix = ".pyd" if IS_STABLE_ABI else f".cp{target_version()}-{TARGET}.pyd"
        else:
            triple = ZIG_TARGETS[TARGET].partition(".")[0]
            suffix = ".abi3.so" if IS_STABLE_ABI else f".cpython-{target_version()}-{triple}.so"
        return str(Path(*fullname.split("."))) + suffix

    def build_extension(self, ext: Extension) -> None:
        # On Windows the linker leaves an import library beside the module, which the wheel must not carry.
        linked = Path(self.build_temp, self.get_ext_filename(ext.name))
        module = Path(self.get_ext_fullpath(ext.name))
        for path in (linked, module):
            path.parent.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-m", "ziglang", "cc", "-target", ZIG_TARGETS[TARGET], *ZIG_FLAGS]
        command += [f"-I{folder}" for folder in (target_headers(), *ext.include_dirs)]
        command += [f"-D{name}={value}" for name, value in ext.define_macros]
        command += [*ext.extra_compile_args, *ext.sources, "-o", str(linked)]
        if TARGET == "win_amd64":
            library = "python3" if IS_STABLE_ABI else f"python{target_version()}"
            # Python's headers see that pointers have 64 bits only under MSVC.
            command += ["-DMS_WIN64=", str(TARGET_PYTHON / "libs" / f"{library}.lib")]
        subprocess.run(command, check=True)
        shutil.copy(linked, module)


class TargetWheel(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        if IS_STABLE_ABI:
            return "cp311", "abi3", TARGET
        return f"cp{target_version()}", f"cp{target_version()}", TARGET


def main() -> None:
    if TARGET and TARGET not in ZIG_TARGETS:
        sys.exit(f"CUBELET_TARGET is {TARGET!r}. Choose from {', '.join(ZIG_TARGETS)}.")
    machine = ZIG_TARGETS[TARGET] if TARGET else platform.machine().lower()
    is_x86 = machine.startswith(("x86_64", "amd64")) and "arm64" not in os.environ.get("ARCHFLAGS", "")
    modules = extensions(is_x86=is_x86)
    # A folder for each kind of build, or a wheel would carry the modules of earlier ones.
    kind = (TARGET or "native") + ("-abi3" if IS_STABLE_ABI else f"-{target_version()}" if TARGET else "")
    options = {"build": {"build_base": f"build/{kind}"}, "build_ext": {"parallel": True}}
    if IS_STABLE_ABI:
        options["bdist_wheel"] = {"py_limited_api": "cp311"}
        for module in modules:
            module.py_limited_api = True
            module.define_macros = [("Py_LIMITED_API", "0x030B0000")]
    commands = {"build_ext": ZigBuild, "bdist_wheel": TargetWheel} if TARGET else {}
    setup(ext_modules=modules, options=options, cmdclass=commands)


if __name__ == "__main__":
    main()

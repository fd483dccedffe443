"""Builds the compiled modules. The rasterizer's are built for any processor, AVX2 and AVX-512.

web/build_kernels.py takes `extensions` from here, to build the same sources for WebAssembly.
"""

import os
import platform
import runpy
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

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
    "_avx2": ["-mavx2", "-mfma", "-mbmi", "-mbmi2"],
    "_avx512": ["-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mfma", "-mbmi", "-mbmi2"],
}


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


if __name__ == "__main__":
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    setup(
        ext_modules=extensions(is_x86=is_x86 and "arm64" not in os.environ.get("ARCHFLAGS", "")),
        options={"build_ext": {"parallel": True}},
    )

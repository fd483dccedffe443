"""Builds the compiled modules. The rasterizer's are built for any processor, AVX2 and AVX-512."""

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

# The records that the kernels share with Python and the shaders. An unchanged file causes no rebuild.
LAYOUTS = Path("build/generated/layouts.pxi")
layouts = runpy.run_path("cubelet_core/raster/layouts.py")["cython_source"]()
if not LAYOUTS.is_file() or LAYOUTS.read_text("utf-8") != layouts:
    LAYOUTS.parent.mkdir(parents=True, exist_ok=True)
    LAYOUTS.write_text(layouts, "utf-8")

variants = {"_baseline": []}
if platform.machine().lower() in ("x86_64", "amd64") and "arm64" not in os.environ.get("ARCHFLAGS", ""):
    variants["_avx2"] = ["-mavx2", "-mfma", "-mbmi", "-mbmi2"]
    variants["_avx512"] = ["-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mfma", "-mbmi", "-mbmi2"]

extensions = [
    Extension(
        f"cubelet_core.raster.{name}",
        [f"cubelet_core/raster/{name}.pyx"],
        include_dirs=[str(KERNELS)],
        depends=sorted(map(str, KERNELS.iterdir())),
        extra_compile_args=FLAGS + flags,
    )
    for name, flags in variants.items()
]
extensions += [
    Extension(name, [f"{name.replace('.', '/')}.pyx"], extra_compile_args=FLAGS) for name in SMALL_MODULES
]
setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build",
        include_path=[str(KERNELS), str(LAYOUTS.parent)],
        compiler_directives=DIRECTIVES,
    ),
    options={"build_ext": {"parallel": True}},
)

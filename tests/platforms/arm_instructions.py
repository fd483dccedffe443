"""The rasterizer's vector code must become NEON, and not loops over lanes. `make test-arm` runs this.

The wheel's modules are stripped of their functions' names, so this compiles the same source to assembly.
"""

import re
import runpy
import shutil
import subprocess
import sys
from contextlib import chdir

import pytest

from tests.platforms.cross import ROOT

# Vertices, coverage, and the stages of shading.
STAGES = (
    *("run_job", "set_up_edges", "draw_tile", "interpolate_batch", "aim_batch", "fetch"),
    *("apply_normal_map", "apply_lights", "apply_environment", "tone_mapped"),
)
# What quads.h asks for by name: sign bits, root, rounding, minimum, maximum and byte shuffles.
ASKED_FOR = ("addv", "fsqrt", "frintm", "fminnm", "fmaxnm", "tbl")
# The rest is arithmetic on values that all lanes share.
LEAST_SHARE = 0.9

_FUNCTION = re.compile(r"^__pyx_f_\w+?_baseline_(\w+)[\w.]*:(.*?)^\s+\.size", re.MULTILINE | re.DOTALL)
_ARITHMETIC = re.compile(
    r"^\s+f(?:add|sub|mul|div|ml[as]|n?madd|n?msub|sqrt|min\w*|max\w*|rint\w|cvt[zmn]s|cm\w+)\s+([vsw])\d",
    re.MULTILINE,
)


@pytest.fixture(scope="module")
def setup():
    return runpy.run_path(str(ROOT / "setup.py"))


@pytest.fixture
def clang(setup):
    flags = [flag for flag in setup["ZIG_FLAGS"] if flag not in ("-shared", "-s")]
    target = setup["ZIG_TARGETS"]["manylinux_2_17_aarch64"]
    return [sys.executable, "-m", "ziglang", "cc", "-target", target, *flags]


@pytest.fixture
def gcc():
    """What `pip install .` uses on ARM Linux."""
    if not shutil.which("aarch64-linux-gnu-gcc"):
        pytest.skip("Debian's gcc-aarch64-linux-gnu and libc6-dev-arm64-cross are not installed")
    return ["aarch64-linux-gnu-gcc", "-DNDEBUG"]


def compiled_functions(setup, compiler, folder):
    """Each function's assembly, with that of the copies which the compiler made of it."""
    with chdir(ROOT):
        (module,) = (each for each in setup["extensions"](is_x86=False) if each.name.endswith("_baseline"))
        includes = [f"-I{path}" for path in (setup["target_headers"](), *module.include_dirs)]
        command = [*compiler, "-S", "-fPIC", *module.extra_compile_args, *includes, *module.sources]
        subprocess.run([*command, "-o", folder / "kernels.s"], check=True)
    functions = {}
    for name, body in _FUNCTION.findall((folder / "kernels.s").read_text()):
        functions[name] = functions.get(name, "") + body
    return functions


def scalar_stages(functions):
    """The stages in which too few of the float instructions work on vectors, with their share."""
    registers = {stage: _ARITHMETIC.findall(functions[stage]) for stage in STAGES}
    shares = {stage: kinds.count("v") / len(kinds) for stage, kinds in registers.items()}
    return {stage: share for stage, share in shares.items() if share < LEAST_SHARE}


def absent_instructions(functions):
    code = "".join(functions.values())
    return [
        name for name in ASKED_FOR if not re.search(rf"^\s+{name}\s.*\bv\d+\.(4s|16b)", code, re.MULTILINE)
    ]


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
def test_every_stage_is_neon(setup, compiler, request, tmp_path):
    functions = compiled_functions(setup, request.getfixturevalue(compiler), tmp_path)
    assert scalar_stages(functions) == {}
    assert absent_instructions(functions) == []


def test_a_build_without_neon_fails_every_check(setup, clang, tmp_path):
    without = [flag.replace("-mcpu=baseline", "-mcpu=baseline-neon") for flag in clang]
    functions = compiled_functions(setup, without, tmp_path)
    assert tuple(scalar_stages(functions)) == STAGES
    assert tuple(absent_instructions(functions)) == ASKED_FOR

"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all, each in a process of its own."""

import subprocess
import sys

NAMES = (
    "render",
    "scaling",
    "animation",
    "particles",
    "entities",
    "spawning",
    "assets",
    "headless",
    "many",
    "robots",
    "batch",
    "physics",
    "floors",
    "characters",
    "navigation",
    "voxels",
    "collision",
    "terminal",
    "interface",
    "game",
    "network",
)

for name in sys.argv[1:] or NAMES:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)

"""Whole `cubelet render` processes: how batches gain from jobs, and how soon one picture is there."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import scenes.samples
from benchmarks.timing import print_table

ASSETS = Path(scenes.samples.__file__).parent / "assets"
CORPUS = Path(__file__).parents[2] / "shared" / "corpus"
COPIES = 12  # of the samples' models, where there is no corpus
RENDER = ("-m", "cubelet", "render")


def race(commands: dict[str, tuple[object, ...]], rounds: int) -> dict[str, float]:
    """Median seconds. The commands take turns, so that a slow spell of the machine hits them all."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, words in commands.items():
            start = time.perf_counter()
            run = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True)
            times[name].append(time.perf_counter() - start)
            if run.returncode and " rendered, " not in run.stderr:  # the corpus has faulty files on purpose
                sys.exit(run.stderr)
    return {name: statistics.median(taken) for name, taken in times.items()}


def sources(scratch: Path) -> list[Path]:
    if CORPUS.is_dir():
        return [CORPUS / "gltf", CORPUS / "voxel"]
    return [shutil.copytree(ASSETS, scratch / f"copy{number}") for number in range(COPIES)]


def jobs(folders: list[Path], out: Path) -> Iterator[list[object]]:
    batch = (*RENDER, *folders, "-o", out, "--size", "256x256", "--antialias")
    times = race(
        {
            "One job": (*batch, "--force", "--jobs", 1),
            "Two jobs": (*batch, "--force", "--jobs", 2),
            "Again, with all done": batch,
        },
        rounds=3,
    )
    count = len(list(out.rglob("*.png")))
    yield from ([name, count, taken, f"{times['One job'] / taken:.2f}x"] for name, taken in times.items())


def one_picture(out: Path) -> Iterator[list[object]]:
    times = race(
        {
            "Python, importing NumPy and Pillow": ("-c", "import numpy, PIL.Image"),
            "`cubelet render tree.glb`": (*RENDER, ASSETS / "models" / "tree.glb", "-o", out),
            "`cubelet render boat.vox`": (*RENDER, ASSETS / "voxels" / "boat.vox", "-o", out),
        },
        rounds=7,
    )
    least = next(iter(times.values()))
    yield from ([name, taken, f"{taken / least:.2f}x"] for name, taken in times.items())


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # An installed package has its bytecode, whatever this shell says.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")
        race({"compiling": (*RENDER, ASSETS, "-o", scratch / "warm")}, rounds=1)
        rows = jobs(sources(scratch), scratch / "out")
        print_table("Anti-aliased thumbnails at 256x256", ["Run", "Pictures", "Seconds", "Gain"], rows)
        print_table(
            "One picture, as a whole process", ["Process", "Seconds", "Cost"], one_picture(scratch / "a.png")
        )


if __name__ == "__main__":
    main()

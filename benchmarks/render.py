"""`App.render()` with a moving camera, beside the other CPU renderers. Pictures go to out/bench/."""

import statistics
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks import workloads
from benchmarks.peers.llvmpipe import Llvmpipe
from benchmarks.peers.tiny_renderer import TinyRenderer
from benchmarks.peers.tinydisplay import Tinydisplay
from benchmarks.timing import print_table, race
from benchmarks.workloads import Workload
from cubelet_core.assets.images import save_image

Times = dict[str, float]  # milliseconds a frame, by renderer
Run = dict[tuple[str, str], Times]  # by workload and size

RUNS, ROUNDS = 5, 3
SIZES = ((320, 240), (1280, 720))
PICTURES = Path("out/bench")
OURS = {"Cubelet": ("color",), "With depth and ids": ("color", "depth", "ids")}
FAST_PEERS = {"llvmpipe": Llvmpipe, "tinydisplay": Tinydisplay}
TABLES = {
    "Reference workloads": (workloads.SYNTHETIC, {"TinyRenderer": TinyRenderer} | FAST_PEERS),
    "Moving entities and real models": (workloads.OTHERS, FAST_PEERS),
}


def compare(name: str, workload: Workload, peers: dict[str, type]) -> Times:
    batches, opened = workload.batches(), {}
    for peer, kind in peers.items():
        try:
            opened[peer] = kind(workload, batches)
        except Exception as error:  # a missing package or driver loses one column, not the run
            print(f"{peer} cannot run here: {error}", file=sys.stderr)
    renderers: dict[str, Callable[[int], np.ndarray]] = {
        label: partial(workload.render, outputs=outputs) for label, outputs in OURS.items()
    }
    renderers |= {peer: renderer.render for peer, renderer in opened.items()}
    times = race(renderers, ROUNDS)
    for renderer in ("Cubelet", *opened):
        color = renderers[renderer](0)[..., :3]
        pixels = np.dstack([color, np.full(color.shape[:2], 255, np.uint8)])
        save_image(PICTURES / "{}-{}x{}-{}.png".format(name, *workload.app.size, renderer), pixels)
    for renderer in opened.values():
        renderer.close()
    return times


def whole_run() -> Run:
    run = {}
    for scenes, peers in TABLES.values():
        for name, build in scenes.items():
            workload = build()
            for workload.app.size in SIZES:
                run[name, "{}x{}".format(*workload.app.size)] = compare(name, workload, peers)
            workload.app.close()
    return run


def leads(repeats: list[Times], ours: str, peers: Iterable[str]) -> list[float]:
    """Over the fastest of these peers, in each run that has any of them."""
    return [
        min(theirs) / times[ours]
        for times in repeats
        if (theirs := [times[peer] for peer in peers if peer in times])
    ]


def lead(repeats: list[Times], ours: str, peers: Iterable[str]) -> str:
    """The median, and the range."""
    each = leads(repeats, ours, peers)
    return f"{statistics.median(each):.1f}x ({min(each):.1f} to {max(each):.1f})" if each else "-"


def summary(runs: list[Run]) -> Iterator[list[object]]:
    """The least and the greatest lead of all workloads and sizes: of their medians, and of single runs."""
    for name, peers in {
        "The faster of llvmpipe and tinydisplay": FAST_PEERS,
        "TinyRenderer": ["TinyRenderer"],
    }.items():
        cells = [each for cell in runs[0] if (each := leads([run[cell] for run in runs], "Cubelet", peers))]
        if cells:
            spans = list(map(statistics.median, cells)), list(chain(*cells))
            yield [name, *(f"{min(span):.1f}x to {max(span):.1f}x" for span in spans)]


def medians(repeats: list[Times]) -> Times:
    return {renderer: statistics.median(times[renderer] for times in repeats) for renderer in repeats[0]}


def rows(runs: list[Run], names: list[str], peers: list[str]) -> Iterator[list[object]]:
    for cell in runs[0]:
        if cell[0] in names:
            repeats = [run[cell] for run in runs]
            times = [medians(repeats).get(renderer, "-") for renderer in (*OURS, *peers)]
            yield [*cell, *times, *(lead(repeats, ours, peers) for ours in OURS)]


def main(count: int = RUNS) -> None:
    # Each run has a process of its own, since where its memory lands moves all of its times.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        runs = [pool.submit(whole_run).result() for _ in range(count)]
    for title, (scenes, peers) in TABLES.items():
        header = ["Workload", "Size", *OURS, *peers, "Lead (range)", "Lead with depth and ids"]
        print_table(f"{title}: ms a frame", header, rows(runs, list(scenes), list(peers)))
    print_table("The lead over all workloads", ["Over", "Medians of the runs", "Single runs"], summary(runs))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""`App.render()` with a moving camera, beside the other CPU renderers. Pictures go to out/bench/."""

import math
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks import workloads
from benchmarks.chart import bar_chart
from benchmarks.peers.llvmpipe import Llvmpipe
from benchmarks.peers.tiny_renderer import TinyRenderer
from benchmarks.peers.tinydisplay import Tinydisplay
from benchmarks.timing import print_table, race
from benchmarks.workloads import Workload
from cubelet_core.assets.images import save_image

SIZES = ((320, 240), (1280, 720))
PICTURES = Path("out/bench")


def compare(name: str, workload: Workload, peers: dict[str, type]) -> dict[str, float]:
    batches, opened = workload.batches(), {}
    for peer, kind in peers.items():
        try:
            opened[peer] = kind(workload, batches)
        except Exception as error:  # a missing package or driver loses one column, not the run
            print(f"{peer} cannot run here: {error}", file=sys.stderr)
    renderers = {"Cubelet": workload.render} | {peer: renderer.render for peer, renderer in opened.items()}
    times = race(renderers)
    for renderer, render in renderers.items():
        pixels = np.dstack([render(0)[..., :3], np.full(workload.app.size[::-1], 255, np.uint8)])
        save_image(PICTURES / "{}-{}x{}-{}.png".format(name, *workload.app.size, renderer), pixels)
    for renderer in opened.values():
        renderer.close()
    return times


def table(
    title: str, scenes: dict[str, Callable[[], Workload]], peers: dict[str, type]
) -> dict[str, dict[str, float]]:
    """Returns the milliseconds of each renderer, by workload and size."""
    leads, measured = [], {}

    def rows() -> Iterator[list[object]]:
        for name, build in scenes.items():
            workload = build()
            for workload.app.size in SIZES:
                times = compare(name, workload, peers)
                measured["{} {}x{}".format(name, *workload.app.size)] = dict(times)
                ours = times.pop("Cubelet")
                leads.append(min(times.values(), default=math.nan) / ours)
                others = [f"{times[p]:.3g} ({times[p] / ours:.1f}x)" if p in times else "-" for p in peers]
                yield [name, "{}x{}".format(*workload.app.size), ours, *others]
            workload.app.close()

    print_table(f"{title}: ms a frame (and times Cubelet's)", ["Workload", "Size", "Cubelet", *peers], rows())
    mean = math.prod(leads) ** (1 / len(leads))
    print(f"\nLead over the fastest peer: {min(leads):.2f}x at least, {mean:.2f}x on the geometric mean.")
    return measured


def main() -> None:
    fast = {"llvmpipe": Llvmpipe, "tinydisplay": Tinydisplay}
    measured = table("Reference workloads", workloads.SYNTHETIC, {"TinyRenderer": TinyRenderer} | fast)
    measured |= table("Moving entities and real models", workloads.OTHERS, fast)
    (PICTURES / "chart.svg").write_text(bar_chart(measured), encoding="utf-8")


if __name__ == "__main__":
    main()

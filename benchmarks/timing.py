"""Timing that is fair on a busy machine, and the tables that show it."""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

ROUNDS = 7
ROUND_SECONDS = 0.15


def race(contestants: dict[str, Callable[[int], object]], rounds: int = ROUNDS) -> dict[str, float]:
    """Median milliseconds a call. They take turns, so that a slow spell of the machine hits them all.

    Each is called with a frame number that keeps rising.
    """
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for call in contestants.values():
        call(0)  # compiling and uploading are not part of a frame
    for _ in range(rounds):
        for name, call in contestants.items():
            call(len(times[name]))  # its caches and threads have gone cold meanwhile
            end = time.perf_counter() + ROUND_SECONDS
            while (start := time.perf_counter()) < end:
                call(len(times[name]))
                times[name].append(time.perf_counter() - start)
    return {name: 1000 * statistics.median(taken) for name, taken in times.items()}


def resident_bytes() -> int:
    """The process's memory. Linux only."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time as the rows are measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(
            f"| {' | '.join(f'{cell:.3g}' if isinstance(cell, float) else str(cell) for cell in row)} |",
            flush=True,
        )

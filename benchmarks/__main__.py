"""Runs benchmarks, each in a process of its own, and prints their tables."""

import argparse
import subprocess
import sys
import time

from benchmarks import page


def run(name: str) -> str | None:
    """What the benchmark printed, which is also shown as it comes; or None if it failed."""
    command = [sys.executable, "-X", "utf8", "-m", f"benchmarks.{name}"]
    lines = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stdout
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    return None if process.returncode else "".join(lines)


def main() -> int:
    names = list(page.blocks(page.PAGE.read_text("utf-8")))
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(names)} (default: all)")
    parser.add_argument("--write", action="store_true", help="put the tables into docs/performance.md")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in names]:
        parser.error(f"docs/performance.md has no benchmark {unknown[0]!r}")
    failed, skipped = [], []
    for name in arguments.names or names:
        start = time.perf_counter()
        printed = run(name)
        print(f"\n{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
        if printed is None:
            failed.append(name)
        elif not (tables := page.tables_in(printed)):
            skipped.append(name)
        elif arguments.write:
            page.write(name, tables)
    for outcome, listed in (("Skipped", skipped), ("Failed", failed)):
        if listed:
            print(f"{outcome}, so the page keeps its old tables: {' '.join(listed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

"""The performance page, which holds each benchmark's tables between two markers, and its chart."""

import re
from pathlib import Path

from benchmarks.chart import COLORS, bar_chart

PAGE = Path(__file__).parents[1] / "docs/performance.md"
CHART = PAGE.parent / "images/speed.svg"
_BLOCK = re.compile(r"^<!-- benchmark (\w+) -->\n(.*?)^<!-- end -->$", re.DOTALL | re.MULTILINE)
_TABLE = re.compile(r"^### .*\n\n(?:\|.*\n)+", re.MULTILINE)


def blocks(text: str) -> dict[str, str]:
    """What the page holds for each benchmark, in the page's order."""
    return dict(_BLOCK.findall(text))


def tables_in(printed: str) -> list[str]:
    """Those of `print_table`, without whatever libraries print between them."""
    lines = [line for line in printed.splitlines() if line.startswith(("### ", "|"))]
    return _TABLE.findall("".join(line + ("\n\n" if line[0] == "#" else "\n") for line in lines))


def with_tables(text: str, name: str, tables: list[str]) -> str:
    block = "\n".join([f"<!-- benchmark {name} -->\n", *tables, "<!-- end -->"])
    return _BLOCK.sub(lambda found: block if found[1] == name else found[0], text)


def chart(text: str) -> str:
    """Of the frame times in the tables of `render`."""
    measured = {}
    for table in tables_in(blocks(text)["render"]):
        header, _, *rows = (line[2:-2].split(" | ") for line in table.splitlines()[2:])
        for cells in (dict(zip(header, row, strict=True)) for row in rows):
            if "Workload" in cells:
                times = {name: float(cells[name]) for name in COLORS if cells.get(name, "-") != "-"}
                measured[f"{cells['Workload']} {cells['Size']}"] = times
    return bar_chart(measured)


def write(name: str, tables: list[str]) -> None:
    text = with_tables(PAGE.read_text("utf-8"), name, tables)
    PAGE.write_text(text, "utf-8", newline="\n")
    CHART.write_text(chart(text), "utf-8", newline="\n")

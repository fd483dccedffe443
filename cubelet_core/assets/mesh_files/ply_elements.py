"""A PLY file's elements, as arrays.

trimesh reads an element only if all its rows have lists of the same lengths, and stops at a comment that
is not UTF-8 or at a blank line. So it is given a tidy header, and each element in runs of equal rows.
"""

import io
import re
from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np
from trimesh.exchange.ply import load_ply

from cubelet_core import limits
from cubelet_core.arrays import Array
from cubelet_core.assets.mesh_files.document import Document

Run = dict[str, Array]  # by property: (N, 1) for a number, and (N, K) for a list

_START = re.compile(rb"(\xef\xbb\xbf)?\s*ply\s", re.IGNORECASE)
_END = re.compile(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r|$)", re.IGNORECASE)
_FORMATS = ("ascii", "binary_little_endian", "binary_big_endian")
_TYPES = {
    1: "char uchar int8 uint8",
    2: "short ushort int16 uint16",
    4: "int uint int32 uint32 float float32",
    8: "int64 uint64 double float64",
}
_BYTES = {name: size for size, names in _TYPES.items() for name in names.split()}


class _Element(NamedTuple):
    name: str
    rows: int
    properties: list[list[str]]  # the words of each: its types, and then its name


def split_header(document: Document) -> tuple[list[str], bytes]:
    """The header's lines, and all that follows them."""
    if not _START.match(document.data):
        raise document.error("", "not a PLY file: it does not begin with ply")
    if not (end := _END.search(document.data)):
        raise document.error("", "the file is cut off inside its header")
    return document.text(document.data[: end.start()]).split("\n"), document.data[end.end() :]


def read_elements(document: Document, header: list[str], body: bytes) -> dict[str, list[Run]]:
    format, elements = _declared(document, header)
    runs: list[tuple[_Element, bytes]] = []
    lines = [line for line in body.splitlines() if line.strip()] if format == "ascii" else []
    start = 0
    for element in elements:
        limits.TRIANGLES.check(min(element.rows, len(body)), f"{document.path}: its rows")
        if format == "ascii":
            found = _text_runs(element, lines[start : start + element.rows])
            start += element.rows
        else:
            found = _binary_runs(element, body, start, "big" if "big" in format else "little")
            start += sum(len(data) for _, data in found)
        if (count := sum(rows for rows, _ in found)) < element.rows:
            cause = f"the file is cut off: it has {count:,} of its {element.rows:,} rows"
            raise document.error(f"element {element.name}", cause)
        runs += [(element._replace(rows=rows), data) for rows, data in found]
    tidy = ["ply", f"format {format} 1.0"]
    for number, (element, _) in enumerate(runs):  # under these names, trimesh makes nothing else of them
        document.budget.spend(1024 * len(element.properties), "its elements")
        tidy.append(f"element {number} {element.rows}")
        tidy += [
            f"property {' '.join(words[:-1])} p{index}" for index, words in enumerate(element.properties)
        ]
    content = "\n".join([*tidy, "end_header\n"]).encode() + b"".join(data for _, data in runs)
    loaded = load_ply(io.BytesIO(content), skip_materials=True)["metadata"]["_ply_raw"]
    arrays: defaultdict[str, list[Run]] = defaultdict(list)
    for number, (element, _) in enumerate(runs):
        data, run = loaded[str(number)]["data"], {}
        for index, words in enumerate(element.properties):
            if format == "ascii" and f"p{index}" not in data:
                raise document.error(f"element {element.name}", f"its rows lack {words[-1]}")
            column = data[f"p{index}"]
            run[words[-1]] = (column["f1"] if column.dtype.names else column).reshape(element.rows, -1)
        arrays[element.name].append(run)
    return dict(arrays)


def _declared(document: Document, header: list[str]) -> tuple[str, list[_Element]]:
    """The format, and the elements that hold anything."""
    format, elements = "", list[_Element]()
    for number, line in enumerate(header, 1):
        match line.lower().split():
            case ["format", word, *_] if word in _FORMATS:
                format = word
            case ["element", name, rows] if rows.isdecimal():
                elements.append(_Element(name, int(rows), []))
            case ["property", kind, name] if elements and kind in _BYTES:
                elements[-1].properties.append([kind, name])
            case ["property", "list", count, kind, name] if elements and {count, kind} <= _BYTES.keys():
                elements[-1].properties.append(["list", count, kind, name])
            case ["format" | "element" | "property", *_]:
                raise document.error(f"line {number}", f"{line.strip()!r:.80} is not valid PLY")
    if not format:
        raise document.error("", "its header has no format")
    for element in elements:
        if element.name in ("vertex", "face") and element.rows and not element.properties:
            raise document.error(f"element {element.name}", "its header gives it no property")
    return format, [element for element in elements if element.rows and element.properties]


def _text_runs(element: _Element, lines: list[bytes]) -> list[tuple[int, bytes]]:
    runs: defaultdict[int, list[bytes]] = defaultdict(list)
    if any(words[0] == "list" for words in element.properties):
        for line in lines:
            runs[len(line.split())].append(line)
    else:
        runs[0] = lines
    return [(len(run), b"\n".join([*run, b""])) for run in runs.values()]


def _binary_runs(
    element: _Element, body: bytes, start: int, order: Literal["big", "little"]
) -> list[tuple[int, bytes]]:
    """Only rows that are whole."""
    # For each property: the bytes of its count, which only a list has, and of each number.
    sizes = [
        (_BYTES[words[1]] if words[0] == "list" else 0, _BYTES[words[-2]]) for words in element.properties
    ]

    def measure(at: int) -> tuple[int, list[tuple[int, int]]]:
        """Where the row at a place ends, and where each of its counts begins and ends."""
        counts = []
        for count_bytes, number_bytes in sizes:
            if count_bytes:
                counts.append((at, at + count_bytes))
                number_bytes *= int.from_bytes(body[at : at + count_bytes], order)
            at += count_bytes + number_bytes
        return at, counts

    end, counts = measure(start)
    rows = min(element.rows, (len(body) - start) // (end - start))
    if rows == element.rows or not counts:
        table = np.frombuffer(body, np.uint8, rows * (end - start), start).reshape(rows, end - start)
        columns = (table[:, low - start : high - start] for low, high in counts)
        if all((column == column[0]).all() for column in columns):
            return [(rows, table.tobytes())]
    runs: defaultdict[tuple[int, ...], list[bytes]] = defaultdict(list)
    for _ in range(element.rows):
        end, counts = measure(start)
        if end > len(body):
            break
        runs[(end - start, *(low - start for low, _ in counts))].append(body[start:end])
        start = end
    return [(len(run), b"".join(run)) for run in runs.values()]

"""A PLY file's elements, as the tables that trimesh reads.

trimesh's own mesh is not used: it needs SciPy for edges, and loses colours and normals where it splits
vertices for a texture.
"""

import io
import re
from collections import defaultdict
from itertools import accumulate
from typing import Any, Literal, NamedTuple

import numpy as np
from trimesh.exchange.ply import load_ply

from cubelet_core import limits
from cubelet_core.arrays import Array
from cubelet_core.assets.mesh_files.document import Document
from cubelet_core.errors import AssetError

Run = dict[str, Array]  # rows of one shape, by property: (N, 1) for a number, and (N, K) for a list
Table = dict[str, Any]  # trimesh's record of an element, with its "length", "properties" and "data"

_START = re.compile(rb"(\xef\xbb\xbf)?\s*ply\s", re.IGNORECASE)
_END = re.compile(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r|$)", re.IGNORECASE)
_DECLARATION = re.compile(r"^[ \t]*((?:format|element|property)[ \t].*)", re.MULTILINE)
_FORMAT = re.compile(r"format\s+(ascii|binary_(?:little|big)_endian)")
_ELEMENT = re.compile(r"\nelement\s+(\S+)\s+(\S+).*((?:\nproperty.*)*)")
_LIST = ", ($LIST,)"  # in trimesh's type for a list, between the types of its length and of its numbers


class _Element(NamedTuple):
    name: str
    rows: int
    properties: str  # the header's lines for them, each after a line break


def split_header(document: Document) -> tuple[str, bytes]:
    """The header, and all that follows it."""
    if not _START.match(document.data):
        raise document.error("", "not a PLY file: it does not begin with ply")
    if not (end := _END.search(document.data)):
        raise document.error("", "the file is cut off inside its header")
    return document.text(document.data[: end.start()]), document.data[end.end() :]


def read_elements(document: Document, header: str, body: bytes) -> dict[str, list[Run]]:
    # trimesh stops at a blank line, and at a comment that is not UTF-8 or that comes before the format.
    header = "\n".join(_DECLARATION.findall(header.lower()))
    if not (format := _FORMAT.match(header)):
        raise document.error("", "its header has no format")
    elements = [_Element(name, int(rows), rest) for name, rows, rest in _ELEMENT.findall(header)]
    elements = [element for element in elements if element.rows > 0]
    for element in elements:
        limits.TRIANGLES.check(min(element.rows, len(body)), f"{document.path}: its rows")
        if not element.properties:
            raise document.error(f"element {element.name}", "its header gives it no property")
    if format[1] == "ascii":
        lines = list(filter(bytes.strip, body.splitlines()))
        for element, end in zip(elements, accumulate(each.rows for each in elements), strict=True):
            if end > len(lines):
                raise _cut_off(document, element)
        tables = _tables(document, "ascii", elements, b"\n".join(lines))
    elif (tables := _even_tables(document, format[1], elements, body)) is None:
        elements, body = _evened(document, format[1], elements, body)
        tables = _tables(document, format[1], elements, body)
    runs: defaultdict[str, list[Run]] = defaultdict(list)
    for element, table in zip(elements, tables, strict=True):
        runs[element.name] += _runs(table)
    return dict(runs)


def _tables(document: Document, format: str, elements: list[_Element], body: bytes) -> list[Table]:
    """Under numbers for names, trimesh makes nothing else of the elements."""
    document.budget.spend(1024 * sum(each.properties.count("\n") for each in elements), "its elements")
    declared = "".join(f"element {n} {each.rows}{each.properties}\n" for n, each in enumerate(elements))
    content = f"ply\nformat {format} 1.0\n{declared}end_header\n".encode() + body
    try:
        return list(load_ply(io.BytesIO(content), skip_materials=True)["metadata"]["_ply_raw"].values())
    except KeyError as error:
        raise document.error("", f"its header has a property of the unknown type {error!s:.40}") from None


def _even_tables(document: Document, format: str, elements: list[_Element], body: bytes) -> Any:
    """A binary file's tables, or None. trimesh takes each list to be as long as the first of its property."""
    try:
        tables = _tables(document, format, elements, body)
    except (ValueError, IndexError, OverflowError):
        return None
    columns = [table["data"][name] for table in tables for name in table["properties"]]
    is_even = all(np.ptp(column["f0"]) == 0 for column in columns if column.dtype.names)
    return tables if is_even and len(tables) == len(elements) else None


def _evened(
    document: Document, format: str, elements: list[_Element], body: bytes
) -> tuple[list[_Element], bytes]:
    """A binary file with an element for each shape of row. Blender mixes triangles and quads by default."""
    order: Literal["big", "little"] = "big" if "big" in format else "little"
    layouts = _tables(document, "ascii", [element._replace(rows=0) for element in elements], b"")
    evened, data, end = list[_Element](), list[bytes](), 0
    for element, layout in zip(elements, layouts, strict=True):
        sizes = [
            [np.dtype(each).itemsize for each in kind.split(_LIST)] for kind in layout["properties"].values()
        ]
        runs: defaultdict[tuple[int, ...], list[bytes]] = defaultdict(list)
        step = 1 if max(map(len, sizes)) > 1 else element.rows  # rows without lists are taken all at once
        for _ in range(0, element.rows, step):
            start, lengths = end, []
            for size, *item in sizes:
                if item:
                    lengths.append(int.from_bytes(body[end : end + size], order))
                    end += lengths[-1] * item[0]
                end += size * step
            if end > len(body):
                raise _cut_off(document, element)
            runs[tuple(lengths)].append(body[start:end])
        evened += [element._replace(rows=len(run) * step) for run in runs.values()]
        data += map(b"".join, runs.values())
    return evened, b"".join(data)


def _runs(table: Table) -> list[Run]:
    """In a text file's table, lists of several lengths are a column of objects."""
    data = table["data"]
    columns = {name: data[name] for name in (data if isinstance(data, dict) else table["properties"])}
    columns = {name: column["f1"] if column.dtype.names else column for name, column in columns.items()}
    uneven = [list(map(len, column)) for column in columns.values() if column.dtype == object]
    if not uneven:
        return [{name: column.reshape(table["length"], -1) for name, column in columns.items()}]
    shapes: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for row, lengths in enumerate(zip(*uneven, strict=True)):
        shapes[lengths].append(row)
    return [
        {name: np.stack(column[rows]).reshape(len(rows), -1) for name, column in columns.items()}
        for rows in shapes.values()
    ]


def _cut_off(document: Document, element: _Element) -> AssetError:
    return document.error(f"element {element.name}", f"the file is cut off within its {element.rows:,} rows")

"""An OBJ's text, rearranged into what trimesh reads rightly.

trimesh counts negative indices from the end of the file, and skips lines, points and indented statements.
Where faces differ in their corners, it makes fans of them, which cover concave polygons over.
"""

import re
from collections import defaultdict
from functools import partial
from typing import NamedTuple

_MATERIAL = re.compile(r"\n[ \t]*usemtl(?!\S)(.*)", re.IGNORECASE)
_ELEMENTS = re.compile(r"((?:\n[flp] .*)++)")
_CORNER = re.compile(r"(?<= )\S*-\S*")
_VERTEX_KINDS = ("\nv ", "\nvt ", "\nvn ")  # in the order of a corner's indices


class Form(NamedTuple):
    """What the elements of one run have in common."""

    material: str
    keyword: str  # "f", "l" or "p"
    corners: int
    slashes: int
    skips_uvs: bool


def sorted_text(text: str) -> tuple[str, dict[Form, list[str]]]:
    """All that is no face, line or point; and those in runs, as they are written but for negative indices."""
    rest, counts = [], [0, 0, 0]
    runs: defaultdict[tuple[str, str, int, int, bool], list[str]] = defaultdict(list)
    sections = ["", *_MATERIAL.split(f"\n{text}")]
    for name, section in zip(sections[::2], sections[1::2], strict=True):
        material, blocks = " ".join(name.split()), [*_ELEMENTS.split(_tidied(section)), ""]
        for other, elements in zip(blocks[::2], blocks[1::2], strict=True):
            rest.append(other)
            counts = [count + other.count(kind) for count, kind in zip(counts, _VERTEX_KINDS, strict=True)]
            if "-" in elements:
                elements = _CORNER.sub(partial(_absolute, counts), elements)
            for line in elements.split("\n")[1:]:
                runs[material, line[0], line.count(" "), line.count("/"), "//" in line].append(line)
    return "".join(rest), {Form(*form): lines for form, lines in runs.items()}


def _tidied(text: str) -> str:
    """In lower case, with single spaces, and without comments or continued lines."""
    text = re.sub("#.*", "", text.lower()).replace("\\\n", " ").replace("\t", " ")
    return re.sub("  +", " ", text).replace(" \n", "\n").replace("\n ", "\n").rstrip()


def _absolute(counts: list[int], corner: re.Match[str]) -> str:
    """An index before the first vertex becomes 0, which is refused later."""
    return "/".join(
        str(max(count + 1 - int(index[1:]), 0)) if re.fullmatch(r"-\d{1,18}", index) else index
        for index, count in zip(corner[0].split("/"), counts, strict=False)
    )

"""What `inspect` tells of a voxel model. Everything is in cells, Y up."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cubelet.cli.messages import remark
from cubelet_core.voxel.formats import load_voxels


def voxel_facts(file: Path) -> dict[str, Any]:
    box, warnings = load_voxels(file)
    for warning in warnings:
        remark(f"warning: {warning}")
    occupied = box.cube.occupied_box(box.depth)
    return {
        "size": box.size,
        "depth": box.depth,
        "voxels": box.count,
        "occupied": occupied and {"min": occupied[0], "max": occupied[1]},
        "warnings": warnings,
    }


def voxel_lines(facts: dict[str, Any]) -> Iterator[str]:
    yield f"size      {' x '.join(map(str, facts['size']))}"
    yield f"depth     {facts['depth']}"
    yield f"voxels    {facts['voxels']:,}"
    if occupied := facts["occupied"]:
        yield f"occupied  {occupied['min']} to {occupied['max']}"

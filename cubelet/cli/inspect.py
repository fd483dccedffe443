"""Tell what is where in a scene or a model."""

import argparse
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import numpy as np

from components.geometry import Bounds, Geometry
from components.source_info import SourceInfo
from components.transform import Transform
from cubelet import opening
from cubelet.app import App
from cubelet.cli import options
from cubelet.cli.messages import result
from cubelet.cli.rig_facts import rig_facts, rig_lines
from cubelet.cli.voxel_facts import voxel_facts, voxel_lines
from cubelet_core.arrays import Floats
from cubelet_core.errors import CubeletError
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.pivot import OriginMode, pivot_offset
from cubelet_core.geometry.rotations import decompose
from ecs.clock import Clock
from ecs.warnings import Warnings
from ecs.world import World

Facts = dict[str, Any]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a scene, a model or a sample")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options.add_time(parser)
    options.add_shared(parser)


def execute(arguments: argparse.Namespace) -> int:
    file = Path(arguments.file)
    if opening.is_voxel_model(file):
        facts, lines = voxel_facts(file), voxel_lines
    else:
        with options.load_app(arguments.file, arguments) as app:
            app.step(round(arguments.time / app.world.resource(Clock).timestep))
            app.update()
            if opening.is_model(file):
                facts, lines = _model_facts(app), _model_lines
            else:
                facts, lines = _scene_facts(app), _scene_lines
    if arguments.json:
        print(json.dumps(facts, allow_nan=False))
    else:
        for line in lines(facts):
            result(line)
    return 0


def _scene_facts(app: App) -> Facts:
    entities = [
        _entity_facts(app.world, entity, transform) for entity, transform in app.world.query(Transform)
    ]
    return {"physics": app.physics.engine, "time": app.time, "warnings": app.warnings, "entities": entities}


def _entity_facts(world: World, entity: int, transform: Transform) -> Facts:
    origin, bounds, geometry = (
        world.try_get(entity, SourceInfo),
        world.try_get(entity, Bounds),
        world.try_get(entity, Geometry),
    )
    with np.errstate(all="ignore"):
        position, rotation, scale = decompose(transform.world_from_local)
    return {
        "id": origin and origin.id,
        "entity": entity,
        "name": world.name(entity),
        "parent": world.parent(entity),
        "position": _numbers(position),
        "rotation": _numbers(rotation),
        "scale": _numbers(scale),
        "bounds": _box(bounds.aabb if bounds else None),
        "triangles": geometry.model.triangle_count if geometry else 0,
    }


def _model_facts(app: App) -> Facts:
    model = next(app.world.query(Geometry))[1].model
    try:
        named, warnings = (rig_facts(model), list(model.rig.warnings)) if model.rig else ({}, [])
    except CubeletError as error:
        named, warnings = {}, [f"{error}; so its nodes and clips are not listed"]
    for warning in warnings:
        app.world.ensure_resource(Warnings).add(warning)
    clouds = [part for part in model.parts if part.mesh.indices.shape[1] == 1]
    points = sum(len(part.mesh.indices) * len(part.model_from_mesh) for part in clouds)
    return {
        "bounds": _box(model.tight_bounds),
        "triangles": model.triangle_count,
        **({"points": points} if points else {}),
        "parts": len(model.parts),
        "offsets": {mode: _numbers(pivot_offset(model.bounds, mode)) for mode in get_args(OriginMode)},
        "warnings": app.warnings,
        **named,
    }


def _scene_lines(facts: Facts) -> Iterator[str]:
    yield f"{len(facts['entities'])} entities at {facts['time']:.4g} s, on {facts['physics']}"
    rows: list[tuple[str, ...]] = [("entity", "id", "name", "position", "triangles", "bounds")]
    for entity in facts["entities"]:
        numbers = ("" if entity[key] is None else str(entity[key]) for key in ("entity", "id"))
        triangles = f"{entity['triangles']:,}" if entity["bounds"] else ""
        rows.append(
            (*numbers, entity["name"], _shown(entity["position"]), triangles, _span(entity["bounds"]))
        )
    widths = [min(max(map(len, column)), 40) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _model_lines(facts: Facts) -> Iterator[str]:
    yield f"triangles  {facts['triangles']:,} in {facts['parts']} parts"
    if "points" in facts:
        yield f"points     {facts['points']:,}"
    yield f"bounds     {_span(facts['bounds']) or 'none'}"
    if box := facts["bounds"]:
        yield f"size       {_shown(np.subtract(box['max'], box['min']).tolist())}"
    if "nodes" in facts:
        yield from rig_lines(facts)
    if box:
        yield ""
        yield f"{'originMode':20}{'offset':36}underside, relative to the entity"
        for mode, offset in facts["offsets"].items():
            yield f"{mode:20}{_shown(offset):36}{box['min'][1] + offset[1]:+.4g}"


def _numbers(values: Floats) -> list[float | None]:
    """JSON has no NaN or infinity."""
    return [value + 0.0 if math.isfinite(value) else None for value in values.tolist()]


def _box(box: Aabb | None) -> Facts | None:
    return {"min": _numbers(box.min), "max": _numbers(box.max)} if box and box.is_finite else None


def _span(box: Facts | None) -> str:
    return f"{_shown(box['min'])} to {_shown(box['max'])}" if box else ""


def _shown(values: list[float | None]) -> str:
    noise = 1e-6 * max(abs(value or 0) for value in values)
    return "(" + ", ".join("?" if v is None else f"{v if abs(v) > noise else 0:.5g}" for v in values) + ")"

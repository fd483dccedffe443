"""Report every fault in scenes and models, with its place."""

import argparse

from components.meshes import LOD, MeshRenderer
from cubelet.cli import options
from cubelet.cli.messages import causes, result
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.errors import CubeletError
from ecs.warnings import Warnings
from ecs.world import World
from systems.lod import variant_paths


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="scenes, models or samples")
    options.add_shared(parser)


def execute(arguments: argparse.Namespace) -> int:
    status = 0
    for file in arguments.files:
        faults, warnings = _check(file, arguments)
        for fault in faults:
            result(f"error: {fault}")
        if faults:
            status = 1
            result(f"{file}: {_counted(len(faults), 'fault')}")
        else:
            result(f"{file}: ok" + (f", with {_counted(warnings, 'warning')}" if warnings else ""))
    return status


def _check(file: str, arguments: argparse.Namespace) -> tuple[list[str], int]:
    """The faults, and the number of warnings. It goes as far as a picture, so that every file is read."""
    try:
        app = options.load_app(file, arguments)
    except CubeletError as error:
        return list(causes(error)), 0
    faults: list[str] = []
    with app:
        for stage in (app.physics.sync, app.render, lambda: _read_variants(app.world)):
            try:
                stage()
            except CubeletError as error:
                faults += causes(error)
        return [*app.world.resource(Warnings).faults, *faults], len(app.warnings)


def _read_variants(world: World) -> None:
    library = world.resource(AssetLibrary)
    for _, lod, renderer in world.query(LOD, MeshRenderer):
        for path in filter(library.find, variant_paths(lod, renderer)):
            library.model(path)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"

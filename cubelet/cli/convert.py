"""Convert a scene between JSON and TOML."""

import argparse
from pathlib import Path

from cubelet import opening
from cubelet.cli import options
from cubelet.cli.messages import result
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.errors import AssetError
from ecs.world import World
from scenes.document import SUFFIXES


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN")
    parser.add_argument("target", metavar="OUT", type=Path, help="its suffix gives the format")
    options.add_shared(parser)


def execute(arguments: argparse.Namespace) -> int:
    from scenes.write import convert_scene

    source = opening.locate(arguments.source)
    if source.suffix.lower() not in SUFFIXES:
        raise AssetError(f"{source}: convert takes a scene ({', '.join(SUFFIXES)})")
    world = World()
    world.set_resource(AssetLibrary(source.parent, arguments.assets))
    convert_scene(source, arguments.target, world)
    result(str(arguments.target))
    return 0

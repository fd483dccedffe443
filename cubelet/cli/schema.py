"""Print the JSON Schema of scenes, which gives editors completion."""

import argparse
import json

from cubelet.cli import own_components
from scenes.schema import scene_schema


def configure(parser: argparse.ArgumentParser) -> None:
    own_components.add_option(parser)


def execute(arguments: argparse.Namespace) -> int:
    print(json.dumps(scene_schema(own_components.classes(arguments)), indent=2))
    return 0

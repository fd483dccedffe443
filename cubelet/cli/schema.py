"""Print the JSON Schema of scenes, which gives editors completion."""

import argparse
import json

from scenes.schema import scene_schema


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes no options."""


def execute(arguments: argparse.Namespace) -> int:
    print(json.dumps(scene_schema(), indent=2))
    return 0

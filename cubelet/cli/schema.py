"""Print the JSON Schema of scenes, which gives editors completion."""

import argparse
import json

from scenes.catalog import Catalog
from scenes.schema import scene_schema


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def execute(arguments: argparse.Namespace) -> int:
    print(json.dumps(scene_schema(Catalog()), indent=2))
    return 0

"""Play in the world of a server."""

import argparse
from pathlib import Path

from cubelet.cli import options
from cubelet.cli.run import play_on_display


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("address", help="as `cubelet serve` prints it")
    parser.add_argument("--name", default="", help="what the others see (default: Player and a number)")
    parser.add_argument("-o", "--output", type=Path, metavar="PICTURE", help="save the last frame")
    options.add_playing(parser)
    options.add_looks(parser)
    options.add_stereo(parser)
    options.add_listening(parser)
    options.add_shared(parser, with_files=False)


def execute(arguments: argparse.Namespace) -> int:
    from cubelet.network.client.client import join

    options.check_listening(arguments)
    stereo = options.stereo(arguments)
    given = {name: getattr(arguments, name) for name in ("size", "physics", "camera", "renderer", "threads")}
    with join(arguments.address, arguments.name, **given) as app:
        app.stereo = stereo
        play_on_display(app, arguments, picture=arguments.output)
    return 0

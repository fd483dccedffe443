"""Play a scene, or show a model."""

import argparse
import itertools
from pathlib import Path

from cubelet.cli import options
from cubelet.cli.messages import remark
from cubelet_core.errors import DisplayError
from scenes import samples


def configure(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(samples.sample_scenes())
    parser.add_argument(
        "file", nargs="?", default=samples.DEFAULT, help=f"a scene, a model, or a sample: {names}"
    )
    parser.add_argument("--display", type=str.lower, choices=("window", "none"), help="default: a window")
    parser.add_argument("--frames", type=options.count, metavar="N", help="stop after this many")
    parser.add_argument(
        "--fps", type=options.amount, default=60, metavar="N", help="default 60; 0 is uncapped"
    )
    options.add_shared(parser)


def execute(arguments: argparse.Namespace) -> int:
    with options.load_app(arguments.file, arguments) as app:
        try:
            app.run(arguments.display or "window", frames=arguments.frames, fps=arguments.fps)
        except DisplayError as error:
            if arguments.display:
                raise
            app.step(arguments.frames or 0)
            app.render().save(picture := _unused_name())
            remark(f"{error}. Wrote a picture to {picture} instead; `cubelet render` has more options.")
    return 0


def _unused_name() -> Path:
    names = itertools.chain(["cubelet.png"], (f"cubelet-{number}.png" for number in itertools.count(2)))
    return next(path for path in map(Path, names) if not path.exists())

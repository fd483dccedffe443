"""Write pictures of scenes and models."""

import argparse
import io
import os
import sys
from pathlib import Path

import numpy as np

from cubelet.cli import options
from cubelet.cli.messages import remark, report_error, result
from cubelet_core.arrays import Array
from cubelet_core.display.interface import Texts
from cubelet_core.display.terminal.modes import choose_mode
from cubelet_core.errors import CubeletError
from cubelet_core.files import write_file
from cubelet_core.frame import Frame


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="scenes, models or samples")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="PATH",
        help=".png, .jpg or .webp; a folder for several files; - prints the picture as text",
    )
    options.add_time(parser)
    parser.add_argument("--depth", type=Path, metavar="X.npy", help="also write the depths, in metres")
    parser.add_argument("--ids", type=Path, metavar="X.npy", help="also write the entity of each pixel")
    options.add_looks(parser)
    options.add_shared(parser)


def execute(arguments: argparse.Namespace) -> int:
    files, output = arguments.files, Path(arguments.output)
    if len(files) > 1 and (arguments.depth or arguments.ids):
        arguments.parser.error("--depth and --ids go with one FILE")
    if len(files) > 1 and arguments.output == "-":
        arguments.parser.error("-o - goes with one FILE")
    into_folder = output.is_dir() or arguments.output.endswith(("/", os.sep))
    if len(files) > 1 and output.suffix and not into_folder:
        arguments.parser.error("with several files, -o names a folder")
    pictures = [output / name for name in _names(files)] if into_folder or len(files) > 1 else [output]
    status = 0
    for file, picture in zip(files, pictures, strict=True):
        try:
            _render(file, picture, arguments)
        except CubeletError as error:  # one bad file loses no other
            report_error(error)
            status = 1
    return status


def _render(file: str, picture: Path, arguments: argparse.Namespace) -> None:
    as_text = arguments.output == "-"
    with options.load_app(file, arguments) as app:
        app.overlays, app.hud.is_coarse = arguments.overlay, as_text
        options.simulate(app, arguments.time)
        frame = app.render()
    texts = app.hud.texts() if "times" in app.overlays else {}
    if as_text:
        _print(frame, texts, arguments)
    else:
        _labelled(frame, texts).save(picture)
        result(str(picture))
    for path, array in ((arguments.depth, frame.depth), (arguments.ids, frame.ids)):
        if path:
            write_file(path, _npy(array))
            (remark if as_text else result)(str(path))


def _print(frame: Frame, texts: Texts, arguments: argparse.Namespace) -> None:
    from cubelet_core.display.terminal.printing import picture_as_text

    sys.stdout.buffer.write(picture_as_text(frame, choose_mode(arguments.style, arguments.colors), texts))


def _labelled(frame: Frame, texts: Texts) -> Frame:
    if not texts:
        return frame
    from cubelet_core.display.labels import labelled

    return labelled(frame, texts)


def _names(files: list[str]) -> list[str]:
    """A picture's name for each file, numbered where two would be the same."""
    names: dict[str, str] = {}
    for stem in (Path(file).stem for file in files):
        name, number = f"{stem}.png", 1
        while name.casefold() in names:
            number += 1
            name = f"{stem}-{number}.png"
        names[name.casefold()] = name
    return list(names.values())


def _npy(array: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()

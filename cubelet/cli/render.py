"""Write pictures and videos of scenes and models."""

import argparse
import os
from functools import partial
from pathlib import Path
from typing import get_args

from cubelet.app import App
from cubelet.batch import RenderRecord, Shot, render_batch, render_file, save_film
from cubelet.batch.dependencies import check_outputs
from cubelet.batch.frames import labelled, load, render_frames
from cubelet.batch.job import format_of, save_array
from cubelet.batch.labels.layout import INDEX_FILES
from cubelet.batch.shot import ArrayName, Format, LabelFormat
from cubelet.cli import options
from cubelet.cli.messages import remark, result, warnings_held_back
from cubelet_core.display.terminal.modes import choose_mode
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import Frame


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="scenes, models, samples or folders")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="PATH",
        help=".png, .jpg, .webp, .gif or .mp4; a folder for a batch; - prints the picture as text",
    )
    options.add_time(parser)
    add = parser.add_argument
    add("--depth", type=Path, metavar="X.npy", help="also write the depths, in metres")
    add("--ids", type=Path, metavar="X.npy", help="also write the entity of each pixel")
    add(
        "--arrays",
        type=_names,
        action="extend",
        default=[],
        metavar="NAME,...",
        help=f"write .npy files beside each picture: {', '.join(get_args(ArrayName))}",
    )
    add("--antialias", action="store_true", help="smooth the edges")
    add("--ui", action="store_true", help="draw the scene's interface too")
    add("--background", metavar="COLOR", help="a CSS colour, such as white or 336699, or transparent")
    options.add_model_options(parser)
    options.add_looks(parser)
    options.add_stereo(parser)
    options.add_shared(parser)

    add = parser.add_argument_group("views and videos").add_argument
    add("--views", type=int, default=1, metavar="N", help="from N sides, evenly spaced")
    add(
        "--turntable", action="store_true", help="a video that goes once round (in 4 s, or in the --duration)"
    )
    add("--duration", type=options.amount, default=0.0, metavar="S", help="a video of S simulated seconds")
    add("--fps", type=options.amount, default=30.0, metavar="N", help="of a video (default 30)")

    add = parser.add_argument_group("datasets").add_argument
    formats = ", ".join(get_args(LabelFormat))
    add(
        "--labels",
        type=_names,
        action="extend",
        default=[],
        metavar="FORMAT,...",
        help=f"of objects: {formats}",
    )
    add(
        "--objects",
        action="append",
        default=[],
        metavar="PATTERN",
        help="label only the entities with such names, as in 'Crate*'; it can be repeated",
    )

    add = parser.add_argument_group("batches").add_argument
    add("--format", type=str.lower, choices=get_args(Format), help="of the pictures (default png)")
    add("--jobs", type=_positive, metavar="N", help="processes (default: one per processor)")
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster, in place of processes")
    add("--timeout", type=options.amount, metavar="S", help="fail a file that takes over S seconds")
    add("--force", action="store_true", help="also render what an earlier run finished")


def execute(arguments: argparse.Namespace) -> int:
    files, output, refuse = arguments.files, Path(arguments.output), arguments.parser.error
    is_many, as_text = len(files) > 1 or os.path.isdir(files[0]), arguments.output == "-"  # noqa: PTH112
    names_folder = not as_text and (os.path.isdir(output) or arguments.output.endswith(("/", os.sep)))  # noqa: PTH112
    is_batch = (
        is_many or names_folder or bool(arguments.scheduler and not as_text) or "bop" in arguments.labels
    )
    has_arrays = arguments.depth or arguments.ids
    is_sequence = arguments.views > 1 or arguments.turntable or arguments.duration
    if has_arrays and (is_many or is_sequence):
        refuse("--depth and --ids go with one picture of one FILE; otherwise use --arrays depth,ids")
    if as_text and (is_many or is_sequence):
        refuse("-o - goes with one picture of one FILE")
    if (as_text or has_arrays) and (arguments.arrays or arguments.scheduler):
        refuse("--arrays and --scheduler do not go with --depth, --ids or -o -")
    if (as_text or has_arrays) and arguments.labels:
        refuse("--labels does not go with --depth, --ids or -o -")
    if is_batch and output.suffix and not names_folder:
        refuse("with several files, a folder, a scheduler or --labels bop, -o names a folder")
    if arguments.timeout == 0:
        refuse("--timeout must be more than 0 seconds")
    if arguments.timeout and (has_arrays or not is_batch):
        refuse("--timeout goes with a batch: let -o name a folder, and use --arrays for depth and ids")
    if arguments.jobs and arguments.scheduler:
        refuse("--jobs does not go with --scheduler: the cluster has its own workers")

    format = (arguments.format or "png") if is_batch or as_text else format_of(output)
    if arguments.format not in (None, format):
        refuse(f"--format {arguments.format} contradicts the name {output.name}")
    shot = _shot(arguments, format)
    if as_text or has_arrays:
        _one_frame(
            files[0], output / f"{Path(files[0]).stem}.{format}" if is_batch else output, shot, arguments
        )
    elif is_batch:
        return _batch(files, output, shot, arguments)
    else:
        for name in render_file(files[0], output, shot, threads=arguments.threads).outputs:
            result(str(output.parent / name))
    return 0


def _shot(arguments: argparse.Namespace, format: Format) -> Shot:
    as_given = "size physics assets camera renderer time views duration turntable fps antialias background ui"
    try:
        return Shot(
            **{name: getattr(arguments, name) for name in as_given.split()},
            format=format,
            clip=arguments.clip,
            up=arguments.up,
            stereo=arguments.stereo,
            eye_distance=arguments.eye_distance,
            convergence=arguments.convergence,
            use=arguments.use,
            arrays=tuple(dict.fromkeys(arguments.arrays)),
            labels=tuple(sorted(set(arguments.labels))),
            objects=tuple(arguments.objects),
            overlays=tuple(sorted(set(arguments.overlay))),
        )
    except InvalidValueError as error:
        arguments.parser.error(str(error))
        raise


def _one_frame(file: str, picture: Path, shot: Shot, arguments: argparse.Namespace) -> None:
    as_text = arguments.output == "-"
    outputs = (None if as_text else picture, arguments.depth, arguments.ids)
    check_outputs(filter(None, outputs), file, shot)
    with load(file, shot, arguments.threads) as app:
        app.hud.is_coarse = as_text
        ((_, _, frame),) = render_frames(app, shot)
    if as_text:
        _print(app, frame, arguments)
    else:
        shown = labelled(app, frame, shot)
        save_film(picture, [shown]) if shot.is_animated else shown.save(picture)
        result(str(picture))
    for path, array in ((arguments.depth, frame.depth), (arguments.ids, frame.ids)):
        if path:
            save_array(path, array)
            (remark if as_text else result)(str(path))


def _print(app: App, frame: Frame, arguments: argparse.Namespace) -> None:
    from cubelet_core.display.terminal.printing import picture_as_text, print_picture

    mode, texts = choose_mode(arguments.style, arguments.colors), app.hud.texts()
    system = app.ui.system if arguments.ui else None
    interface = partial(system.show, frame=frame) if system else None
    print_picture(picture_as_text(frame, mode, texts if "times" in app.overlays else {}, interface))


def _batch(files: list[str], folder: Path, shot: Shot, arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    def show(record: RenderRecord, total: int) -> None:
        if not record.skipped and (record.warnings or record.errors):
            bar.clear()
            name = Path(record.source).name
            for warning in record.warnings:
                remark(f"warning: {warning}" if name in warning else f"warning: {record.source}: {warning}")
            for cause in record.errors:
                remark(f"error: {cause}")
        bar.total = total
        bar.update()

    # The bar shows only in a terminal.
    with warnings_held_back(), tqdm(unit="file", leave=False, disable=None) as bar:
        ways = {
            name: getattr(arguments, name) for name in ("jobs", "scheduler", "threads", "timeout", "force")
        }
        records = render_batch(files, folder, shot, on_record=show, **ways)
    skipped, failed = (
        sum(record.skipped for record in records),
        sum(bool(record.errors) for record in records),
    )
    rendered = sum(bool(record.outputs) and not record.skipped for record in records)
    remark(f"{rendered:,} rendered, {skipped:,} already done, {failed:,} failed")
    for name in (name for record in records if not record.skipped for name in record.outputs):
        result(str(folder / name))
    for name in shot.labels:
        result(str(folder / INDEX_FILES[name]))
    return int(failed > 0)


def _names(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _positive(text: str) -> int:
    if not text.strip().isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, not {text!r}")
    return int(text)

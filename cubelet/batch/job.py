"""Renders one file and writes what the shot asks for. This is what a worker runs."""

import io
import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple, cast, get_args

import numpy as np

from cubelet.app import App
from cubelet.batch.dependencies import check_outputs
from cubelet.batch.frames import array_of, labelled, load, render_frames
from cubelet.batch.labels.layout import label_files
from cubelet.batch.records import Picture, RenderRecord, version_from
from cubelet.batch.shot import Format, Shot
from cubelet.batch.videos import writing_video
from cubelet_core.arrays import Array, Bytes
from cubelet_core.assets.images import save_png
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.errors import AssetError, CubeletError, InvalidValueError, PhysicsError, SceneError
from cubelet_core.files import Stamp, noting_reads, stamp_of, write_file


class Job(NamedTuple):
    source: str
    folder: Path
    name: str  # within the folder, with forward slashes and without a suffix
    shot: Shot
    threads: int | None = 1
    timeout: float | None = None  # seconds

    def outputs(self, suffix: str | None = None) -> set[str]:
        """The names of its files, but for BOP's depths and masks. `suffix` is the format's, as spelled."""
        numbers = product(range(self.shot.views), range(self.shot.frames))
        names = {name for view, number in numbers for name in self.files(view, number, suffix).values()}
        return names.union(label_files(self.name, self.shot))

    def files(self, view: int, number: int, suffix: str | None) -> dict[str, str]:
        """The names of one frame's files, for "color" and for each array."""
        files = {kind: self.name + ending for kind, ending in self.shot.endings(view, number).items()}
        if suffix:
            files["color"] = files["color"].removesuffix(f".{self.shot.format}") + suffix
        return files

    def failed(self, *causes: str) -> RenderRecord:
        """A system's message may name only an entity, which is too little in a batch."""
        name = Path(self.source).name
        errors = [cause if name in cause else f"{self.source}: {cause}" for cause in causes]
        return RenderRecord(self.source, self.name, errors)


def render_file(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    shot: Shot | None = None,
    *,
    threads: int | None = None,
) -> RenderRecord:
    """Picture a scene, sample or model, in this process. The suffix of `output` gives the format.

    Where the shot makes several files, their numbers go before that suffix.
    """
    path = Path(output)
    shot = replace(shot or Shot(), format=format_of(path))
    if "bop" in shot.labels:
        raise InvalidValueError("a BOP dataset is a folder, which render_batch makes")
    job = Job(os.fspath(source), path.parent, path.stem, shot, threads)
    check_outputs((job.folder / name for name in job.outputs(path.suffix)), job.source, shot)
    return _make(job, path.suffix)


def format_of(path: Path) -> Format:
    if path.suffix[1:].lower() not in get_args(Format):
        raise AssetError(f"{path}: a picture's name must end in .png, .jpg, .jpeg, .webp, .gif or .mp4")
    return cast(Format, path.suffix[1:].lower())


def attempt(job: Job) -> RenderRecord:
    try:
        return _make(job, f".{job.shot.format}")
    except (SceneError, PhysicsError) as error:
        return job.failed(*(error.faults if isinstance(error, SceneError) else str(error).split("\n")))
    except CubeletError as error:
        return job.failed(str(error))


def save_array(path: Path, array: Array) -> None:
    buffer = io.BytesIO()
    np.save(buffer, array)
    write_file(path, buffer.getvalue())


def _make(job: Job, suffix: str) -> RenderRecord:
    """`suffix` is the format's, as the user spelled it."""
    shot, record = job.shot, RenderRecord(job.source, job.name)
    read: dict[Path, Stamp] = {}
    videos: dict[int, Callable[[Bytes], None]] = {}
    with noting_reads(read), load(job.source, shot, job.threads) as app, ExitStack() as writers:
        labeller = None
        if shot.labels:
            from cubelet.batch.labels.labeller import Labeller

            labeller = Labeller(app.world, job.folder, job.name, shot)
        for view, number, frame in render_frames(app, shot):
            files = job.files(view, number, suffix)
            if labeller:
                labeller.add(frame, files["color"])
            if shot.is_animated:
                if view not in videos:
                    video = writing_video(job.folder / files["color"], shot.fps, job.threads)
                    videos[view] = writers.enter_context(video)
                videos[view](labelled(app, frame, job.shot).color)
            elif "bop" in shot.labels and shot.format == "png":  # its loaders expect three channels
                save_png(job.folder / files["color"], labelled(app, frame, job.shot).color[..., :3])
            else:
                labelled(app, frame, job.shot).save(job.folder / files["color"])
            for kind in shot.arrays:
                save_array(job.folder / files[kind], array_of(frame, kind))
            record.pictures.append(Picture.of(frame, files, view, number, app))
            record.names |= {entity: app.world.name(entity) for entity in frame.boxes}
    record.warnings, record.is_whole = app.warnings, not _lacks_a_file(app)
    record.inputs = {str(path): version_from(stamp) for path, stamp in read.items()}
    written = [name for picture in record.pictures for name in picture.files.values()]
    written += labeller.finish(written) if labeller else ()
    record.outputs = {name: version_from(stamp_of(job.folder / name)) for name in written}
    return record


def _lacks_a_file(app: App) -> bool:
    """A model looks for its textures by itself, so only its warning tells."""
    return bool(app.world.resource(AssetLibrary).missing) or any(
        "no such file" in line for line in app.warnings
    )

"""A batch: works out what is left to do, hands it out, and keeps the manifest."""

import json
import math
import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from dataclasses import asdict, replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cubelet.batch.dependencies import conflicts
from cubelet.batch.job import Job, attempt
from cubelet.batch.labels import layout
from cubelet.batch.manifest import Manifest, holding, remove_partial_files
from cubelet.batch.records import RenderRecord
from cubelet.batch.shot import Shot
from cubelet.batch.sources import find_sources
from cubelet_core.errors import InvalidValueError

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from distributed import Client

PathLike = str | os.PathLike[str]


def render_batch(
    sources: PathLike | Iterable[PathLike],
    folder: PathLike,
    shot: Shot | None = None,
    *,
    jobs: int | None = None,
    scheduler: "str | Client | None" = None,
    executor: "Executor | Client | None" = None,
    threads: int | None = None,
    timeout: float | None = None,
    force: bool = False,
    on_record: Callable[[RenderRecord, int], object] = lambda record, total: None,
) -> list[RenderRecord]:
    """Picture files, samples and all that folders hold, into `folder`. Gives a record for each, in order.

    A file that fails has `errors` in its record, and stops no other. What an earlier run finished is
    skipped, unless `force`. The work goes to `jobs` processes (by default one per processor), or to the
    Dask cluster that `scheduler` gives, as an address or a `Client`, or to an `executor` of your own.
    `threads` draw in each job; by default one. A file fails if it takes over `timeout` seconds (by default
    there is no limit), or if one of its outputs would replace a file that any of the sources uses.
    `on_record(record, total)` is called as each file is settled.
    """
    from cubelet.batch.pools import choose_pool

    if timeout is not None:
        if not isinstance(timeout, Real) or not 0 < float(timeout) < math.inf:
            raise InvalidValueError(f"timeout must be more than 0 seconds, not {timeout!r}")
        timeout = float(timeout)
    pool = choose_pool(jobs, scheduler, executor, has_timeout=timeout is not None)
    out, shot = Path(folder).absolute(), shot or Shot()
    if shot.assets is not None:
        shot = replace(shot, assets=str(Path(shot.assets).resolve()))
    found = find_sources([sources] if isinstance(sources, str | os.PathLike) else sources)
    if not found:
        raise InvalidValueError("a batch needs at least one file")
    # One file can be rendered in this process, since a crash would lose no other.
    is_alone = len(found) == 1 and all(option is None for option in (jobs, scheduler, executor, timeout))
    threads = threads or (None if is_alone else 1)
    settings, manifest = _settings(shot), Manifest(out)

    with holding(out):
        others = manifest.read()
        layout.check_folder(out, shot)
        # An earlier batch's index must also lose the pictures that this one replaces.
        formats = {*shot.labels, *(name for old in others for name in old.shot.get("labels", ()))}
        names = [source.name for source in found]
        if "bop" in shot.labels:
            names = layout.scene_names((source.path for source in found), others)
        wanted = [
            Job(each.path, out, name, shot, threads, timeout) for each, name in zip(found, names, strict=True)
        ]
        earlier = {(old.source, old.name): old for old in others if old.shot == settings and not force}
        settled: dict[str, RenderRecord] = {}
        for job, source in zip(wanted, found, strict=True):
            if source.fault:
                settled[job.name] = job.failed(source.fault)
            elif (old := earlier.get((job.source, job.name))) and old.is_current():
                settled[job.name], old.skipped = old, True
        settled |= _refused([job for job in wanted if job.name not in settled], wanted, shot)
        left = [job for job in wanted if job.name not in settled]
        others = [old for old in others if not old.skipped]
        # From here on the manifest must not vouch for a file that may be overwritten.
        manifest.replace([*_apart_from(left, others), *settled.values()])
        optional = {source.path for source in found if source.is_optional}
        try:
            for record in settled.values():
                on_record(_excused(record, optional), len(wanted))
            with closing(_here(left) if is_alone else pool.run(left)) as records:
                for record in records:
                    record.shot, settled[record.name] = settings, _excused(record, optional)
                    manifest.append(record)
                    on_record(record, len(wanted))
        finally:
            remove_partial_files(_folders(out, wanted, shot))
        in_order = [settled[job.name] for job in wanted]
        listed = [*(old for old in others if old.is_intact(out)), *in_order]
        manifest.replace(listed)
        if formats:
            from cubelet.batch.labels.indexes import write_indexes

            write_indexes(out, listed, formats)
    return in_order


def _excused(record: RenderRecord, optional: set[str]) -> RenderRecord:
    """The same record. If its source is `optional`, its errors become warnings."""
    if record.source in optional:
        record.warnings += [f"{error}; it is left out" for error in record.errors]
        record.errors = []
    return record


def _folders(out: Path, jobs: list[Job], shot: Shot) -> set[Path]:
    """All that the jobs write to."""
    folders = {out} | {(out / job.name).parent for job in jobs}
    if "bop" in shot.labels:
        folders |= {out / layout.MESHES, out / "models", *out.glob("train/*/"), *out.glob("train/*/*/")}
    return folders


def _refused(jobs: list[Job], batch: list[Job], shot: Shot) -> dict[str, RenderRecord]:
    """Failed records, by name, for the `jobs` that would replace a file which the `batch` uses.

    This is decided before anything is written, so neither the order nor the number of workers matters.
    """
    outputs = (job.folder / name for job in jobs for name in job.outputs())
    if not (causes := conflicts(outputs, (job.source for job in batch), shot)):
        return {}
    return {
        job.name: job.failed(*map(causes.__getitem__, sorted(used)))
        for job in jobs
        if (used := {path for name in job.outputs() if (path := job.folder / name) in causes})
    }


def _here(jobs: list[Job]) -> Generator[RenderRecord, None, None]:
    yield from map(attempt, jobs)


def _settings(shot: Shot) -> dict[str, Any]:
    """All that decides the pixels besides the files, as it will be when read back from the manifest."""
    from importlib.metadata import PackageNotFoundError, version

    fields = asdict(shot) | {"size": list(map(int, shot.size))}
    # These are left out where unused, so that a manifest without them still matches.
    for name in ("clip", "use", "up", "labels", "objects", "stereo", "eye_distance", "convergence"):
        if fields[name] in (None, (), []):
            del fields[name]
    if not shot.ui:
        del fields["ui"]
    with suppress(PackageNotFoundError):
        fields["cubelet"] = version("cubelet")
    settings: dict[str, Any] = json.loads(json.dumps(fields, default=float))
    return settings


def _apart_from(jobs: list[Job], records: list[RenderRecord]) -> list[RenderRecord]:
    if not records:
        return []
    planned = {name for job in jobs for name in job.outputs()}
    return [record for record in records if planned.isdisjoint(record.outputs)]

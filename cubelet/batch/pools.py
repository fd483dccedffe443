"""Hands jobs to a `concurrent.futures` executor, and finds out which one killed a worker."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, NamedTuple, cast

from cubelet.batch import cluster, processes
from cubelet.batch.job import Job, attempt
from cubelet.batch.records import RenderRecord
from cubelet_core.errors import BatchError, InvalidValueError
from cubelet_core.raster.rasterizer import usable_processors
from ecs.warnings import announce

if TYPE_CHECKING:
    from distributed import Client

_MAX_JOBS = 256
_AHEAD_ELSEWHERE = 1024  # jobs under way in an executor whose size is not ours to know
_WAIT_SECONDS = 0.25  # on Windows, Ctrl-C takes effect only when a wait ends


class Pool(NamedTuple):
    open: Callable[[], AbstractContextManager[Executor]]
    attempt: Callable[[Job], RenderRecord]  # what the executor runs
    ahead: int  # how many jobs are handed out at a time
    is_death: Callable[[BaseException], bool] = lambda error: isinstance(error, BrokenExecutor)
    is_borrowed: bool = False  # so it goes on after the batch, and must be told to drop the rest

    def run(self, jobs: list[Job]) -> Generator[RenderRecord, None, None]:
        """A record for each job, as they finish.

        Every job that is lost when a worker dies is a suspect. Each is then tried alone.
        """
        suspects: list[Job] = []
        yield from self._run(deque(jobs), self.ahead, suspects.append)
        if suspects:
            announce("a worker died; what was under way is tried again, a file at a time")
        culprits: list[Job] = []
        yield from self._run(deque(suspects), 1, culprits.append)
        for job in culprits:
            yield job.failed(f"{job.source}: its worker died, twice: it crashed, or ran out of memory")

    def _run(
        self, waiting: deque[Job], ahead: int, lost: Callable[[Job], object]
    ) -> Generator[RenderRecord, None, None]:
        while waiting:
            with self.open() as executor:
                yield from self._until_broken(executor, waiting, ahead, lost)

    def _until_broken(
        self, executor: Executor, waiting: deque[Job], ahead: int, lost: Callable[[Job], object]
    ) -> Generator[RenderRecord, None, None]:
        running: dict[Future[RenderRecord], Job] = {}
        is_broken, at_first = False, len(waiting)
        try:
            while running or (waiting and not is_broken):
                try:
                    while waiting and len(running) < ahead and not is_broken:
                        future = executor.submit(self.attempt, waiting[0])
                        running[future] = waiting.popleft()
                except BrokenExecutor as error:
                    if len(waiting) == at_first:
                        raise BatchError(f"the executor takes no more work: {error}") from None
                    is_broken = True
                for future in wait(running, _WAIT_SECONDS, FIRST_COMPLETED).done:
                    job, failure = running.pop(future), _failure(future)
                    if failure is None:
                        yield future.result()
                    elif self.is_death(failure):
                        lost(job)
                    elif isinstance(failure, BatchError):
                        raise failure
                    else:
                        yield job.failed(f"{type(failure).__name__}: {failure}")
        finally:
            for future in running if self.is_borrowed else ():
                future.cancel()


def choose_pool(
    jobs: int | None,
    scheduler: "str | Client | None",
    executor: "Executor | Client | None",
    *,
    has_timeout: bool,
) -> Pool:
    """Nothing is started yet."""
    if sum(choice is not None for choice in (jobs, scheduler, executor)) > 1:
        raise InvalidValueError("give one of jobs, scheduler and executor")
    task = processes.attempt_in_subprocess if has_timeout else attempt
    if isinstance(scheduler, str):
        return Pool(lambda: cluster.connected(scheduler), task, _AHEAD_ELSEWHERE, cluster.is_death)
    if cluster.is_client(client := executor if scheduler is None else scheduler):
        return Pool(
            lambda: cluster.executor_of(client), task, _AHEAD_ELSEWHERE, cluster.is_death, is_borrowed=True
        )
    if scheduler is not None:
        raise InvalidValueError(f"scheduler must be an address or a Dask Client, not {scheduler!r}")
    if executor is not None:
        return Pool(lambda: nullcontext(cast(Executor, executor)), task, _AHEAD_ELSEWHERE, is_borrowed=True)
    if jobs is not None and not (isinstance(jobs, int) and 1 <= jobs <= _MAX_JOBS):
        raise InvalidValueError(f"jobs must be from 1 to {_MAX_JOBS}, not {jobs!r}")
    count = jobs or min(usable_processors(), _MAX_JOBS)
    workers = processes.LocalWorkers(count)
    return Pool(workers.started, workers.attempt, count + 1)  # one more, so that none waits for its next


def _failure(future: Future[RenderRecord]) -> BaseException | None:
    try:
        failure = future.exception()
    except CancelledError as error:
        failure = error
    if isinstance(failure, CancelledError):
        raise BatchError("the work was cancelled, or its scheduler is gone; run again to finish it")
    return failure

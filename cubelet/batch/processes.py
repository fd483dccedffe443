"""Worker processes. Each takes one job at a time, so killing one loses no other job.

`multiprocessing` cannot serve here: its pools cannot stop one job, and a Dask worker may not use it.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from typing import IO, cast

from cubelet.batch.job import Job
from cubelet.batch.records import RenderRecord
from cubelet_core.errors import BatchError

_ONE_BLAS_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# On Windows, Ctrl-C does not reach a process that has a group of its own.
_FLAGS: int = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)


class Worker:
    """A process that runs `cubelet.batch.worker`. On Linux it ends with the thread that started it."""

    def __init__(self) -> None:
        environment = os.environ | _ONE_BLAS_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        command = [sys.executable, "-P", "-m", "cubelet.batch.worker"]
        try:
            with _interrupts_blocked():
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=environment,
                    creationflags=_FLAGS,
                )
        except OSError as error:
            raise BatchError(f"cannot start a worker: {error}") from None
        self._jobs = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self._timed_out = False

    @property
    def is_alive(self) -> bool:
        return not self._timed_out and self._process.poll() is None

    def attempt(self, job: Job) -> RenderRecord:
        """Raises `BrokenExecutor` if the process dies for any reason but the job's timeout."""
        try:
            pickle.dump(job, self._jobs)
            self._jobs.flush()
            pickle.load(self._replies)  # The job has begun, so start-up does not count towards the timeout.
            with self._killed_after(job.timeout):
                record: RenderRecord = pickle.load(self._replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.kill()
            if self._timed_out:
                return job.failed(f"timed out after {job.timeout:g} s")
            raise BrokenExecutor("the worker died") from None
        return record

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        self._replies.close()
        with suppress(OSError):  # Closing flushes a job that the process never took.
            self._jobs.close()

    @contextmanager
    def _killed_after(self, seconds: float | None) -> Iterator[None]:
        if seconds is None:
            yield
            return
        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), self._time_out)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def _time_out(self) -> None:
        self._timed_out = True
        self._process.kill()


class LocalWorkers:
    """A thread pool in which each thread waits on a worker of its own, and replaces it when it dies."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._by_thread: dict[int, Worker] = {}
        self._lock = threading.Lock()
        self._is_open = False

    @contextmanager
    def started(self) -> Iterator[Executor]:
        threads, self._is_open = ThreadPoolExecutor(self._count), True
        try:
            yield threads
        finally:
            with self._lock:
                self._is_open = False
            for worker in self._by_thread.values():
                worker.kill()
            threads.shutdown(cancel_futures=True)
            while self._by_thread:
                self._by_thread.popitem()[1].close()

    def attempt(self, job: Job) -> RenderRecord:
        thread = threading.get_ident()
        with self._lock:
            if not self._is_open:
                raise BrokenExecutor("the batch has ended")
            worker = self._by_thread.get(thread)
            if worker is None or not worker.is_alive:
                if worker:
                    worker.close()
                worker = self._by_thread[thread] = Worker()
        return worker.attempt(job)


def attempt_in_subprocess(job: Job) -> RenderRecord:
    """Enforces the job's timeout in any executor, without killing a process that is not ours."""
    with closing(Worker()) as worker:
        return worker.attempt(job)


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """A child inherits the mask, so that Ctrl-C prints no traceback even while it is still importing."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)

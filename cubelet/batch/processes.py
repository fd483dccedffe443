"""Workers on this machine. They keep to one processor each, and end when their batch does."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from cubelet_core.errors import BatchError

T = TypeVar("T")

_MARK = "CUBELET_WORKER"
# BLAS reads these when NumPy is imported, which is before any initializer runs.
_ENVIRONMENT = dict.fromkeys(
    (_MARK, "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_starting = threading.Lock()


@contextmanager
def started(count: int) -> Iterator[Executor]:
    """Up to `count` processes. They are spawned: a fork would copy the caller's threads half-way."""
    lifeline, held = multiprocessing.Pipe(duplex=False)
    executor = _Workers(count, multiprocessing.get_context("spawn"), _prepare, (lifeline,))
    try:
        yield executor
    finally:
        held.close()  # without waiting for a long film
        executor.shutdown()
        lifeline.close()


def refuse_inside_worker() -> None:
    """A spawned worker imports the caller's script. Its batch would wait for the first one for ever."""
    with _starting:
        if _MARK in os.environ:
            raise BatchError('a script must call render_batch under `if __name__ == "__main__":`')


class _Workers(ProcessPoolExecutor):
    def submit(self, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        """This is where a process is started, if none is idle."""
        with _starting, _environment(), _interrupts_held():
            return super().submit(function, *arguments, **keywords)


@contextmanager
def _environment() -> Iterator[None]:
    before = {name: os.environ[name] for name in _ENVIRONMENT if name in os.environ}
    os.environ.update(_ENVIRONMENT)
    try:
        yield
    finally:
        for name in _ENVIRONMENT:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A child inherits this, so that Ctrl-C prints no traceback even while it is still importing."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.getLogger("cubelet").disabled = True  # warnings travel in the records
    threading.Thread(target=_end_with, args=(lifeline,), daemon=True).start()


def _end_with(lifeline: Connection) -> None:
    """Its other end closes when the batch ends, also if the caller was killed."""
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(0)

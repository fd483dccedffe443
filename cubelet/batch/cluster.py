"""Workers in a Dask cluster."""

import gc
import logging
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from typing import Any

from cubelet_core.errors import BatchError
from ecs.warnings import announce

_CONNECT_SECONDS = 10


@contextmanager
def connected(address: str) -> Iterator[Executor]:
    try:
        import distributed
    except ImportError:
        raise BatchError("a scheduler needs Dask; run: pip install 'cubelet[cluster]'") from None
    if not address.strip():  # for which Dask would start a cluster of its own
        raise BatchError("the scheduler's address is empty")
    connect: Any = distributed.Client  # which has no annotations
    # A client that failed to connect lives on in a cycle. If it were collected while this one starts its
    # thread, the two would wait for one lock.
    gc.collect()
    try:
        client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise BatchError(f"{address}: cannot reach a Dask scheduler: {error}") from None
    try:
        with executor_of(client) as executor:
            yield executor
    finally:
        # Closing while it tries to reconnect makes it log a traceback.
        chatter = logging.getLogger("distributed.client")
        was_disabled, chatter.disabled = chatter.disabled, True
        client.close()
        chatter.disabled = was_disabled


def is_client(value: object) -> bool:
    """Whether this is a Dask `Client`. Asking does not import Dask."""
    return hasattr(value, "get_executor")


@contextmanager
def executor_of(client: Any) -> Iterator[Executor]:
    """The client stays open."""
    from distributed.client import ClosedClientError
    from distributed.comm.core import CommClosedError

    if client.status == "closed":
        raise BatchError("the Dask client is closed")
    try:
        if not client.nthreads():
            announce("the scheduler has no workers yet; waiting for one")
        yield client.get_executor(pure=False)  # else a rerun could be answered from the cluster's memory
    except (ClosedClientError, CommClosedError):
        raise BatchError("the Dask scheduler is gone; run again to finish the work") from None


def is_death(error: BaseException) -> bool:
    from distributed import KilledWorker

    return isinstance(error, KilledWorker | BrokenExecutor)

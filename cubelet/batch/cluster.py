"""Workers in a Dask cluster."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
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
    try:
        client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise BatchError(f"{address}: cannot reach a Dask scheduler: {error}") from None
    try:
        if not client.nthreads():
            announce("the scheduler has no workers yet; waiting for one")
        yield client.get_executor(pure=False)  # else a rerun could be answered from the cluster's memory
    except (distributed.client.ClosedClientError, distributed.comm.core.CommClosedError):
        raise BatchError(f"{address}: the scheduler is gone; run again to finish the work") from None
    finally:
        # Closing while it tries to reconnect makes it log a traceback.
        chatter = logging.getLogger("distributed.client")
        was_disabled, chatter.disabled = chatter.disabled, True
        client.close()
        chatter.disabled = was_disabled


def is_death(error: BaseException) -> bool:
    from distributed import KilledWorker

    return isinstance(error, KilledWorker)

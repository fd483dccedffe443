"""The program of a worker process.

It reads pickled jobs from standard input. For each it writes None as it begins, and then the record.
"""

import ctypes
import logging
import os
import pickle
import signal
import sys
import threading
from queue import SimpleQueue
from typing import BinaryIO

from cubelet.batch.job import Job, attempt

_PR_SET_PDEATHSIG = 1


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    logging.getLogger("cubelet").disabled = True  # Warnings travel in the records.
    if sys.platform == "linux":
        # No Python thread can end this process while a physics engine holds the GIL, but the kernel can.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    # What a library prints must not get among the replies.
    # Nor may it touch the jobs' pipe: on Windows, a DLL that looks at it as it loads waits for our read.
    null = os.open(os.devnull, os.O_RDWR)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(null, 0)
    os.dup2(null, 1)

    def reply(value: object) -> None:
        pickle.dump(value, replies)
        replies.flush()

    jobs: SimpleQueue[Job] = SimpleQueue()
    threading.Thread(target=_receive, args=(requests, jobs), daemon=True).start()
    try:
        while job := jobs.get():
            reply(None)
            try:
                record = attempt(job)
            except Exception as error:
                record = job.failed(f"{type(error).__name__}: {error}")
            reply(record)
    except OSError:  # The parent is gone.
        os._exit(0)


def _receive(requests: BinaryIO, jobs: SimpleQueue[Job]) -> None:
    """Standard input closes when the parent ends, also if it was killed. The job in hand is then dropped."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()

"""One batch at a time in a folder. The lock adds no file, and the system frees it after a kill."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from ecs.warnings import announce

_WAITING = "waiting for another batch that writes to this folder"

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _ALREADY_EXISTS, _RETRY_SECONDS = 183, 0.1

    def lock_folder(folder: Path) -> Callable[[], object]:
        """Returns what unlocks it. Windows locks no folders, so the lock is a mutex's being there."""
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateMutexW.restype, kernel.CloseHandle.argtypes = wintypes.HANDLE, [wintypes.HANDLE]
        status, has_waited = folder.stat(), False
        name = rf"Global\cubelet-batch-{status.st_dev}-{status.st_ino}"
        while True:
            if handle := kernel.CreateMutexW(None, False, name):  # another user's gives no handle
                if ctypes.get_last_error() != _ALREADY_EXISTS:
                    return partial(kernel.CloseHandle, handle)
                kernel.CloseHandle(handle)
            if not has_waited:
                announce(_WAITING)
            has_waited = True
            time.sleep(_RETRY_SECONDS)

else:

    def lock_folder(folder: Path) -> Callable[[], object]:
        """Returns what unlocks it."""
        import fcntl

        handle = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):  # some network file systems have no locks
                try:
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    announce(_WAITING)
                    fcntl.flock(handle, fcntl.LOCK_EX)
        except BaseException:
            os.close(handle)
            raise
        return partial(os.close, handle)

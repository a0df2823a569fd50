"""Locks between processes. The system releases them when their holder ends, however it ends."""

import contextlib
import fcntl
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from copilot.folders import private_opener

_POLL_SECONDS = 0.02


def try_lock(descriptor: int) -> bool:
    """Lock an open file or folder until it is closed. False if another holds it."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextlib.contextmanager
def locked(path: Path, while_waiting: Callable[[float], None] = lambda _: None) -> Iterator[None]:
    """Hold the lock file `path`. `while_waiting` is told the seconds so far, again and again, and may raise."""
    descriptor = private_opener(os.fspath(path), os.O_WRONLY | os.O_CREAT)
    try:
        started = time.monotonic()
        while not try_lock(descriptor):
            while_waiting(time.monotonic() - started)
            time.sleep(_POLL_SECONDS)
        yield
    finally:
        os.close(descriptor)

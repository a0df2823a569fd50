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


@contextlib.contextmanager
def locked_tree(root: Path, while_waiting: Callable[[float], None]) -> Iterator[None]:
    """Keep out whoever else locks `root`, a folder inside it or a folder above it. No file is left anywhere.

    Each holder takes its own folder alone and shares those above, from the top down, so none can deadlock.
    """
    started = time.monotonic()
    with contextlib.ExitStack() as held:
        for folder in [*reversed(root.parents), root]:
            try:
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            except PermissionError:
                continue  # a folder that we may only pass through is no root of ours
            held.callback(os.close, descriptor)
            while _is_taken(descriptor, fcntl.LOCK_EX if folder == root else fcntl.LOCK_SH):
                while_waiting(time.monotonic() - started)
                time.sleep(_POLL_SECONDS)
        yield


def _is_taken(descriptor: int, kind: int) -> bool:
    """Lock a folder, unless another holds it."""
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)  # any other error: a network file system that locks no folders
    return False

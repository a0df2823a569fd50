"""The terminal's modes, which are saved and restored here alone, and the right to ask on it."""

import contextlib
import fcntl
import os
import signal
import termios
import tty
from collections.abc import Iterator
from pathlib import Path

from copilot.cancel import CancelToken
from copilot.folders import make_private, private_opener

_POLL_SECONDS = 0.05


@contextlib.contextmanager
def _without(descriptor: int, flags: dict[int, int]) -> Iterator[None]:
    """Turn off `flags`, given by field, for the block. A background job leaves the terminal alone."""
    if not is_foreground(descriptor):
        yield
        return
    saved, mode = termios.tcgetattr(descriptor), termios.tcgetattr(descriptor)
    for field, bits in flags.items():
        mode[field] &= ~bits
    if not mode[tty.LFLAG] & termios.ICANON:
        mode[tty.CC][termios.VMIN], mode[tty.CC][termios.VTIME] = 1, 0
    termios.tcsetattr(descriptor, termios.TCSANOW, mode)
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):  # the terminal has closed
            termios.tcsetattr(descriptor, termios.TCSANOW, saved)


def without_echo(descriptor: int) -> contextlib.AbstractContextManager[None]:
    return _without(descriptor, {tty.LFLAG: termios.ECHO})


def keeping_enter(descriptor: int) -> contextlib.AbstractContextManager[None]:
    """Enter stays a carriage return, so that an editor that reads it later can tell it from Ctrl-J."""
    return _without(descriptor, {tty.IFLAG: termios.ICRNL})


def raw(descriptor: int) -> contextlib.AbstractContextManager[None]:
    """Bytes pass both ways unchanged."""
    return _without(
        descriptor,
        {
            tty.IFLAG: termios.ICRNL | termios.INLCR | termios.IGNCR | termios.IXON,
            tty.OFLAG: termios.OPOST,
            tty.LFLAG: termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG,
        },
    )


def is_foreground(descriptor: int) -> bool:
    try:
        return os.tcgetpgrp(descriptor) == os.getpgrp()
    except OSError:
        return False


def wait_until_shown(descriptor: int) -> None:
    with contextlib.suppress(termios.error):
        termios.tcdrain(descriptor)


def suspend() -> None:
    """Stop this job, as Ctrl-Z does. Returns when it goes on."""
    os.kill(0, signal.SIGTSTP)


def open_for_asking() -> int | None:
    """The controlling terminal. None if there is none, or if asking would stop this background job."""
    try:
        descriptor = os.open("/dev/tty", os.O_RDWR)
    except OSError:
        return None
    if is_foreground(descriptor):
        return descriptor
    os.close(descriptor)
    return None


@contextlib.contextmanager
def turn_to_ask(lock_file: Path, cancel: CancelToken) -> Iterator[None]:
    """Parallel runs ask one at a time, or a `y` could approve another's diff.

    Only the runs of one job share the foreground. So each job locks a byte of its own, and a suspended job holds up
    no other.
    """
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # a read-only home is no reason not to ask
            make_private(lock_file.parent)
            file = stack.enter_context(open(lock_file, "a", opener=private_opener))
            while not _try_lock_byte(file.fileno(), os.getpgrp()):
                cancel.sleep(_POLL_SECONDS)
        yield


def _try_lock_byte(descriptor: int, offset: int) -> bool:
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, offset)
    except (BlockingIOError, PermissionError):
        return False
    return True

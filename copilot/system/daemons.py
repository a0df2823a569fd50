"""Starting and signalling a background process that outlives its starter."""

import contextlib
import os
import signal
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from copilot.system.signals import held_back

if TYPE_CHECKING:
    import asyncio

_MANY_FILES = 10_240  # the most that every macOS allows


def start(argv: list[str], environment: Mapping[str, str], descriptors: tuple[int, ...]) -> int:
    """Start a process that holds none of our pipes, terminal or directory, only `descriptors`. Returns its id."""
    import subprocess

    # It inherits the blocked signals, so a request to retire waits until it calls `on_retire`.
    with held_back():
        process = subprocess.Popen(
            argv,
            env=environment,
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=descriptors,
            start_new_session=True,
        )
    return process.pid


def heed_stop_signals() -> None:
    """In the new process: let SIGTERM and SIGINT end it, whatever its starter blocked or ignored."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGHUP})


def allow_many_files() -> None:
    """In the new process: lift its starter's limit on open files, which is 256 on macOS. Each call takes two."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _MANY_FILES)), hard))


def on_retire(loop: "asyncio.AbstractEventLoop", retire: Callable[[], None]) -> None:
    loop.add_signal_handler(signal.SIGHUP, retire)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGHUP})


def ask_to_retire(pid: int) -> None:
    _send(pid, signal.SIGHUP)


def kill(pid: int) -> None:
    """End a process, even one that is stopped or stuck."""
    _send(pid, signal.SIGKILL)


def _send(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


def network_namespace() -> int:
    """Tells apart processes that see different networks, as under Linux's `unshare -n`. 0 on other systems."""
    try:
        return os.stat("/proc/self/ns/net").st_ino
    except OSError:
        return 0

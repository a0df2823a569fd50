"""Ctrl-C, SIGTERM and SIGHUP. Only the main thread may use this."""

import contextlib
import os
import select
import signal
from collections.abc import Callable, Iterator

from copilot.errors import Interrupted

_WORDS = {signal.SIGINT: "Interrupted.", signal.SIGTERM: "Terminated.", signal.SIGHUP: "The terminal has closed."}
_READER_SECONDS = 1  # that a full pipe may hold up the end


def _install(handle: Callable[[Interrupted], None]) -> None:
    """A signal that our starter ignores, as nohup does, stays ignored."""

    def handler(number: int, _: object) -> None:
        _leave_if_output_stalls(128 + number)
        handle(Interrupted(_WORDS[signal.Signals(number)], 128 + number))

    for number in _WORDS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, handler)


def _leave_if_output_stalls(exit_code: int) -> None:
    """Python takes up a write again after a signal, so a reader that takes nothing would keep us for ever."""

    def look(*_: object) -> None:
        if not all(select.select([], [stream], [], _READER_SECONDS / 4)[1] for stream in (1, 2)):
            os._exit(exit_code)

    signal.signal(signal.SIGALRM, look)
    signal.setitimer(signal.ITIMER_REAL, _READER_SECONDS, _READER_SECONDS)


class Stopped(BaseException):
    """A signal, on its way up through code that catches every `Exception`."""

    def __init__(self, reason: Interrupted) -> None:
        super().__init__(reason)
        self.reason = reason


def raise_on_stop() -> None:
    """From now on these signals raise `Stopped`, which unwinds, so that the terminal is restored."""

    def stop(reason: Interrupted) -> None:
        raise Stopped(reason)

    _install(stop)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _WORDS)  # the entry point holds them back until now


def call_on_stop(cancel: Callable[[Interrupted], None]) -> None:
    """From now on these signals call `cancel`. A third ends the process on the spot."""
    count = 0

    def stop(reason: Interrupted) -> None:
        nonlocal count
        count += 1
        if count > 2:
            os._exit(reason.exit_code)
        cancel(reason)

    _install(stop)


@contextlib.contextmanager
def calling_on_stop(cancel: Callable[[Interrupted], None]) -> Iterator[None]:
    """`call_on_stop`, for the block alone."""
    replaced = {number: signal.getsignal(number) for number in _WORDS}
    call_on_stop(cancel)
    try:
        yield
    finally:
        for number, handler in replaced.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def held_back() -> Iterator[None]:
    """These signals take effect only after the block."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _WORDS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)

"""Ctrl-C, SIGTERM and SIGHUP. Only the main thread may use this."""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator

from copilot.errors import Interrupted

_WORDS = {signal.SIGINT: "Interrupted.", signal.SIGTERM: "Terminated.", signal.SIGHUP: "The terminal has closed."}


def _install(handle: Callable[[Interrupted], None]) -> dict[signal.Signals, object]:
    """Returns the handlers that were replaced. A signal that our starter ignores, as nohup does, stays ignored."""

    def handler(number: int, _: object) -> None:
        handle(Interrupted(_WORDS[signal.Signals(number)], 128 + number))

    heeded = [number for number in _WORDS if signal.getsignal(number) is not signal.SIG_IGN]
    return {number: signal.signal(number, handler) for number in heeded}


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


@contextlib.contextmanager
def calling_on_stop(cancel: Callable[[Interrupted], None]) -> Iterator[None]:
    """Within the block, the first of these signals calls `cancel`. A third ends the process on the spot."""
    count = 0

    def stop(reason: Interrupted) -> None:
        nonlocal count
        count += 1
        if count > 2:
            os._exit(reason.exit_code)
        cancel(reason)

    replaced = _install(stop)
    try:
        yield
    finally:
        for number, handler in replaced.items():
            signal.signal(number, handler)  # type: ignore[arg-type]


@contextlib.contextmanager
def held_back() -> Iterator[None]:
    """These signals take effect only after the block."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _WORDS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)

"""Stopping work that runs on any thread."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from copilot.errors import Interrupted


class CancelToken:
    """`cancel` takes no lock that a waiter could hold, so a signal handler may call it too."""

    def __init__(self) -> None:
        self._reason: Interrupted | None = None
        self._callbacks: dict[object, Callable[[], object]] = {}

    @property
    def is_cancelled(self) -> bool:
        return self._reason is not None

    def cancel(self, reason: Interrupted | None = None) -> None:
        self._reason = self._reason or reason or Interrupted()
        for key in list(self._callbacks):
            self._call_once(key)

    def raise_if_cancelled(self) -> None:
        if self._reason:
            raise self._reason

    @contextlib.contextmanager
    def calling(self, wake: Callable[[], object]) -> Iterator[None]:
        """Within this block, a cancellation calls `wake`, whose job is to end whatever the block waits for."""
        key = object()
        self._callbacks[key] = wake
        try:
            if self.is_cancelled:
                self._call_once(key)
            yield
        finally:
            self._callbacks.pop(key, None)

    def sleep(self, seconds: float) -> None:
        """Wait, or raise as soon as the token is cancelled."""
        bell = threading.Lock()
        bell.acquire()
        with self.calling(bell.release):
            bell.acquire(timeout=seconds)
        self.raise_if_cancelled()

    def _call_once(self, key: object) -> None:
        if wake := self._callbacks.pop(key, None):
            wake()


class Background:
    """Work on a thread of its own. Any threads may wait for its end, and each may give up without ending the work."""

    def __init__(self, work: Callable[[], object]) -> None:
        self._end = CancelToken()
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
        finally:
            self._end.cancel()

    def wait(self, cancel: CancelToken) -> None:
        woken = threading.Event()
        with self._end.calling(woken.set), cancel.calling(woken.set):
            woken.wait()
        cancel.raise_if_cancelled()

"""Stopping work that runs on any thread, and waiting for work in a way that can be stopped."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from copilot.errors import Interrupted

_Result = TypeVar("_Result")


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

    def wait(self, seconds: float | None = None) -> None:
        """Until the token is cancelled, or for `seconds` at most."""
        bell = threading.Lock()
        bell.acquire()
        with self.calling(bell.release):
            bell.acquire(timeout=-1 if seconds is None else seconds)

    def sleep(self, seconds: float) -> None:
        """Wait, or raise as soon as the token is cancelled."""
        self.wait(seconds)
        self.raise_if_cancelled()

    def _call_once(self, key: object) -> None:
        if wake := self._callbacks.pop(key, None):
            wake()


class Background(Generic[_Result]):
    """Work on a thread of its own. Any threads may wait for it, and each may give up without ending the work."""

    def __init__(self, work: Callable[[], _Result]) -> None:
        self._end = CancelToken()
        self._error: BaseException | None = None
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[], _Result]) -> None:
        try:
            self._result = work()
        except BaseException as error:
            self._error = error
        self._end.cancel()

    def result(self, cancel: CancelToken) -> _Result:
        """What the work returns or raises."""
        either = CancelToken()  # not an Event, whose lock a signal handler could find taken
        with self._end.calling(either.cancel), cancel.calling(either.cancel):
            either.wait()
        cancel.raise_if_cancelled()
        if self._error:
            raise self._error
        return self._result

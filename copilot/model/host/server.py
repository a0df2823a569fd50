"""The host: turns a request into a stream of reply events, and does nothing else."""

import asyncio
import contextlib
import gc
import json
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

from copilot.events import Json
from copilot.model.host import registry
from copilot.model.protocol import ModelError
from copilot.model.target import Target
from copilot.text import json_line

IDLE_SECONDS = 600
_MAX_REQUEST_BYTES = 1 << 30


async def _converse(connection: socket.socket) -> None:
    """Answer one request. If the caller hangs up first, the provider's stream is closed, since it costs money."""
    reader, writer = await asyncio.open_unix_connection(sock=connection, limit=_MAX_REQUEST_BYTES)
    with contextlib.closing(writer), contextlib.suppress(OSError, ValueError):
        request = json.loads(await reader.readline())
        answer = asyncio.create_task(_answer(request, lambda event: writer.write(json_line(event))))
        try:
            await reader.read()
        finally:
            answer.cancel()


async def _answer(request: Json, send: Callable[[Json], None]) -> None:
    from copilot.model import provider

    try:
        await provider.ACTIONS[request["action"]](Target(**request["target"]), send, **request["arguments"])
    except ModelError as error:
        send({"type": "error", "message": str(error), "kind": error.kind, "wait": error.wait})
    except Exception as error:  # the caller must hear something, or it would wait for ever
        send({"type": "error", "message": f"The model host failed with {type(error).__name__}.", "kind": "fatal"})


@cache
def _own_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_exception_handler(lambda *_: None)
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def connect_in_process() -> socket.socket:
    """A connection to this same code, run on a thread of the caller's."""
    ours, theirs = socket.socketpair()
    asyncio.run_coroutine_threadsafe(_converse(theirs), _own_loop())
    return ours


class _Server:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._path = Path(listener.getsockname())
        self._calls: set[asyncio.Task[None]] = set()
        self._idle_seconds: float = IDLE_SECONDS
        self._timer: asyncio.TimerHandle | None = None

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, self._leave)
        loop.add_signal_handler(signal.SIGHUP, self._retire)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        self._listener.setblocking(False)
        while True:
            self._watch_idleness()
            connection, _ = await loop.sock_accept(self._listener)
            self._calls.add(call := asyncio.create_task(_converse(connection)))
            call.add_done_callback(self._ended)
            with contextlib.suppress(OSError):
                os.utime(self._path)  # tells which host was used last

    def _ended(self, call: "asyncio.Task[None]") -> None:
        self._calls.discard(call)
        self._watch_idleness()

    def _retire(self) -> None:
        self._idle_seconds = 1  # enough for a turn's next request to arrive
        self._watch_idleness()

    def _watch_idleness(self) -> None:
        if self._timer:
            self._timer.cancel()
        if not self._calls:
            self._timer = asyncio.get_running_loop().call_later(self._idle_seconds, self._leave)

    def _leave(self) -> None:
        registry.remove_files(self._path)
        os._exit(0)  # a caller who connected just now sees that, and starts another host


def main() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGHUP})  # until the callers who wait for us are served
    listener = socket.socket(fileno=int(sys.argv[1]))
    registry.retire_others(Path(listener.getsockname()))
    gc.disable()
    import copilot.model.provider  # noqa: F401

    gc.freeze()  # or each full collection would walk all of litellm
    gc.enable()
    asyncio.run(_Server(listener).serve())


if __name__ == "__main__":
    main()

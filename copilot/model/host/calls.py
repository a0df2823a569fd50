"""Answering one request: the code that runs in a host, or on a thread of a caller who has none."""

import asyncio
import contextlib
import json
import os
import socket
import threading
import traceback
from collections.abc import Callable, Coroutine
from functools import cache

import orjson

from copilot.events import Json
from copilot.model.host import imports
from copilot.model.protocol import ErrorKind, ModelError
from copilot.model.secrecy import without_keys
from copilot.model.target import Target
from copilot.text import json_line, one_line

Send = Callable[[Json], None]
Answer = Callable[[Json, Send], Coroutine[None, None, None]]

_MAX_REQUEST_BYTES = 1 << 30
_CANCEL_AGAIN_SECONDS = 0.5
_starting_loop = threading.Lock()


async def converse(connection: socket.socket, respond: Answer) -> None:
    """Answer one request. If the caller hangs up first, the provider's stream is closed, since it costs money."""
    reader, writer = await asyncio.open_unix_connection(sock=connection, limit=_MAX_REQUEST_BYTES)
    with contextlib.closing(writer), contextlib.suppress(OSError, ValueError):
        # The first line holds variables, whose undecodable bytes only `json` can carry.
        request = json.loads(await reader.readline()) | {"arguments": await reader.readline()}
        responding = asyncio.create_task(respond(request, lambda event: writer.write(json_line(event))))
        responding.add_done_callback(lambda _: writer.close())  # so that no caller waits for an event that never comes
        try:
            await reader.read()
        finally:
            # One cancellation may be lost: before Python 3.12, `wait_for` drops one that comes along with its result.
            while responding.cancel():
                await asyncio.wait([responding], timeout=_CANCEL_AGAIN_SECONDS)


async def answer(request: Json, send: Send) -> None:
    target = Target("")
    try:
        target = Target(**request["target"])
        await imports.provider().ACTIONS[request["action"]](target, send, **orjson.loads(request["arguments"]))
    except ModelError as error:
        send({"type": "error", "message": str(error), "kind": error.kind, "wait": error.wait})
    except Exception as error:
        if target.is_logged:
            send({"type": "host_error", "traceback": traceback.format_exc()})
        send({"type": "error", "message": _in_words(error, target), "kind": ErrorKind.FATAL})


def _in_words(error: Exception, target: Target) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    said = one_line(without_keys(f"{type(error).__name__}: {error}", target), 300).rstrip(".")
    if isinstance(error, ImportError):
        cure = "Install copilot again."
    else:
        cure = "Run `copilot host stop` and try again. If it comes back, report it with --log FILE."
    return f"The model host failed with {said} ({os.path.basename(place.filename)}, line {place.lineno}). {cure}"


def connect_in_process() -> socket.socket:
    """A connection to this same code, run on a thread of the caller's."""
    with _starting_loop:  # litellm's clients belong to one loop, so two threads must not start one each
        loop = _own_loop()
    ours, theirs = socket.socketpair()
    asyncio.run_coroutine_threadsafe(converse(theirs, answer), loop)
    return ours


@cache
def _own_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_exception_handler(lambda *_: None)
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop

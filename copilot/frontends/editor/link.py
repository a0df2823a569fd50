"""One session's way to the editor, for the threads that work the conversation."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any, TypeVar

import acp
from acp import _jsonrpc, _transport, schema

from copilot.errors import Interrupted

_T = TypeVar("_T")
_CHUNKS = (schema.AgentMessageChunk, schema.AgentThoughtChunk)


def _decode_message(line: str | bytes) -> dict[str, Any] | None:
    try:
        return _jsonrpc.decode_message(line)
    except (RecursionError, ValueError):  # nested too deep, or a number with thousands of digits
        raise acp.RequestError.parse_error() from None


# The SDK answers only plain syntax errors. Any other failure to parse would end its reading, and so the server.
_transport.decode_message = _decode_message  # type: ignore[attr-defined, assignment]


class Link:
    """Made on the event loop. `flush` is for that loop too, and the other methods are for any thread."""

    def __init__(self, client: acp.Client, cwd: Path, *, offers_buffers: bool) -> None:
        self.cwd = cwd  # as the editor spells it, which may be through a link
        self.offers_buffers = offers_buffers
        self.session_id = ""
        self._client = client
        self._loop = asyncio.get_running_loop()
        self._outbox: list[Any] = []
        self._sending = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._awaited: set[Future[Any]] = set()
        self.is_cancelled = False

    def send(self, update: Any) -> None:
        """Updates go out in order, and nobody waits for them."""
        self._loop.call_soon_threadsafe(self._enqueue, update)

    def _enqueue(self, update: Any) -> None:
        if not self._outbox:
            self._tasks.add(task := asyncio.create_task(self.flush()))
            task.add_done_callback(self._tasks.discard)
        elif isinstance(update, _CHUNKS) and type(self._outbox[-1]) is type(update):
            # Text that comes faster than the editor takes it goes as one piece.
            self._outbox[-1].content.text += update.content.text  # type: ignore[union-attr]
            return
        self._outbox.append(update)

    async def flush(self) -> None:
        async with self._sending:
            updates, self._outbox = self._outbox, []
            with contextlib.suppress(ConnectionError):  # the server ends when it finds the editor gone
                for update in updates:
                    await self._client.session_update(session_id=self.session_id, update=update)

    def permission(self, call: schema.ToolCallUpdate, options: list[schema.PermissionOption]) -> str | None:
        """The id of the option that the user chose, if they chose one."""
        answer = self._ask(
            lambda: self._client.request_permission(session_id=self.session_id, tool_call=call, options=options)
        )
        return answer.outcome.option_id if answer and isinstance(answer.outcome, schema.AllowedOutcome) else None

    def buffer(self, path: str) -> str | None:
        """The file as the editor has it, if it can say."""
        answer = self._ask(lambda: self._client.read_text_file(session_id=self.session_id, path=str(self.cwd / path)))
        return answer.content if answer else None

    def _ask(self, request: Callable[[], Awaitable[_T]]) -> _T | None:
        """The editor's answer, or None if that is an error or makes no sense."""

        async def after_the_updates() -> _T:
            await self.flush()
            return await request()

        self._awaited.add(future := asyncio.run_coroutine_threadsafe(after_the_updates(), self._loop))
        try:
            if self.is_cancelled:
                future.cancel()
            return future.result()
        except (CancelledError, ConnectionError):
            raise Interrupted from None
        except (acp.RequestError, ValueError):
            return None
        finally:
            self._awaited.discard(future)

    def cancel(self) -> None:
        """End every wait for an answer, and any other until `is_cancelled` is cleared."""
        self.is_cancelled = True
        for future in list(self._awaited):
            future.cancel()

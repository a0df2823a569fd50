"""The protocol's methods, each handed to the session that it names."""

import asyncio
import contextlib
import logging
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

import acp
from acp import RequestError, schema

from copilot import __version__
from copilot.agent import sessions
from copilot.errors import CopilotError, ExitCode, UsageError
from copilot.failures import as_failure
from copilot.folders import existing_folder
from copilot.frontends.editor.link import Link
from copilot.frontends.editor.session import EditorSession
from copilot.frontends.options import Options
from copilot.system import signals
from copilot.text import well_formed

_PAGE = 100  # sessions in one answer to `session/list`
_INVALID_PARAMS, _INTERNAL_ERROR, _NOT_FOUND = -32602, -32603, -32002
_NO_MCP = "copilot starts no MCP servers, so the model has only its four tools."


@contextlib.contextmanager
def _as_protocol_errors() -> Iterator[None]:
    try:
        yield
    except sessions.NoSuchSession as error:
        raise RequestError(_NOT_FOUND, well_formed(str(error))) from None
    except RequestError:
        raise
    except Exception as error:
        failure = as_failure(error)
        code = _INVALID_PARAMS if failure.exit_code == ExitCode.USAGE else _INTERNAL_ERROR
        raise RequestError(code, well_formed(str(failure))) from None


def _folder(given: str) -> Path:
    if not os.path.isabs(given) or "\0" in given:
        raise UsageError(f"A session's folders must be absolute paths, and {given!r} is not.")
    return existing_folder(given, "the session's cwd")


class Server:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._sessions: dict[str, EditorSession] = {}
        self._offers_buffers = False

    def on_connect(self, conn: acp.Client) -> None:
        self._client = conn

    async def initialize(
        self, protocol_version: int, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        files = client_capabilities.fs if client_capabilities else None
        self._offers_buffers = bool(files and files.read_text_file)
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_info=schema.Implementation(name="copilot", version=__version__),
            auth_methods=[],
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
                session_capabilities=schema.SessionCapabilities(
                    list=schema.SessionListCapabilities(), close=schema.SessionCloseCapabilities()
                ),
            ),
        )

    async def new_session(self, cwd: str, mcp_servers: list[Any] | None = None, **_: Any) -> schema.NewSessionResponse:
        with _as_protocol_errors():
            session = await self._open(cwd, None)
        session.introduce([_NO_MCP] if mcp_servers else [])
        return schema.NewSessionResponse(session_id=session.id, modes=session.modes)

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: list[Any] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        with _as_protocol_errors():
            session = self._sessions.get(session_id)
            if not session or session.root != _folder(cwd):
                session = await self._open(cwd, session_id)
        await session.replay()
        session.introduce([_NO_MCP] if mcp_servers else [])
        return schema.LoadSessionResponse(modes=session.modes)

    async def _open(self, cwd: str, session_id: str | None) -> EditorSession:
        link = Link(self._client, Path(cwd), offers_buffers=self._offers_buffers)
        options = self._options._replace(directory=_folder(cwd))
        session = await asyncio.to_thread(EditorSession, options, link, session_id)
        self._sessions[session.id] = session
        return session

    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> schema.ListSessionsResponse:
        with _as_protocol_errors():
            if cursor and not (cursor.isascii() and cursor.isdigit()):
                raise UsageError("That cursor did not come from this server. List again without one.")
            root, start = _folder(cwd) if cwd else None, int(cursor or 0)
            found = await asyncio.to_thread(lambda: list(sessions.summaries(root, start, start + _PAGE + 1)))
        listed = [
            schema.SessionInfo(
                session_id=summary.id,
                cwd=cwd or well_formed(summary.root),
                title=well_formed(summary.title),
                updated_at=datetime.fromtimestamp(summary.modified, UTC).isoformat(timespec="seconds"),
            )
            for summary in found[:_PAGE]
        ]
        return schema.ListSessionsResponse(sessions=listed, next_cursor=str(start + _PAGE) if found[_PAGE:] else None)

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> schema.SetSessionModeResponse:
        with _as_protocol_errors():
            self._session(session_id).set_mode(mode_id)
        return schema.SetSessionModeResponse()

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> schema.PromptResponse:
        with _as_protocol_errors():
            return schema.PromptResponse(stop_reason=await self._session(session_id).prompt(prompt))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self._sessions.get(session_id):
            session.cancel()

    async def close_session(self, session_id: str, **_: Any) -> schema.CloseSessionResponse:
        session = self._session(session_id)
        del self._sessions[session_id]
        await session.close()
        return schema.CloseSessionResponse()

    async def close(self) -> None:
        await asyncio.gather(*(session.close() for session in self._sessions.values()))

    def _session(self, session_id: str) -> EditorSession:
        if session_id not in self._sessions:
            cure = "Start one with session/new, or open a saved one with session/load."
            raise RequestError(_NOT_FOUND, f"There is no open session {session_id!a}. {cure}")
        return self._sessions[session_id]


async def _serve(options: Options) -> int:
    loop, server = asyncio.get_running_loop(), Server(options)
    # The SDK answers "method not found" for the parts of its interface that are left out.
    serving = asyncio.create_task(acp.run_agent(cast(acp.Agent, server)))
    exit_codes = []

    def stop(reason: CopilotError) -> None:
        exit_codes.append(reason.exit_code)
        loop.call_soon_threadsafe(serving.cancel)

    signals.call_on_stop(stop)
    try:
        with contextlib.suppress(asyncio.CancelledError, ConnectionError):
            await serving
    finally:
        await server.close()
    return exit_codes[0] if exit_codes else ExitCode.OK


def serve(options: Options) -> int:
    """Until the editor closes our stdin."""
    logging.disable(logging.ERROR)  # the SDK would log a traceback for each malformed message
    try:
        # Not `asyncio.run`, which at the end waits for threads that may be busy with a download.
        return asyncio.new_event_loop().run_until_complete(_serve(options))
    except ValueError:  # asyncio takes only pipes, sockets and terminals
        raise UsageError("`copilot acp` is for an editor to start, with pipes as its stdin and stdout.") from None

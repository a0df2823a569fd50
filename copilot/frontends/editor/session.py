"""One of the editor's sessions: a conversation, worked on a thread of its own."""

import asyncio
import contextlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Literal

from acp import schema

from copilot.cancel import CancelToken
from copilot.conversation import Conversation, Setup
from copilot.errors import CopilotError, Interrupted, Refusal, UsageError
from copilot.events import Decision, Done, Event, Notice, Proposal, Status, Verdict
from copilot.frontends import commands
from copilot.frontends.editor.link import Link
from copilot.frontends.editor.prompts import prompt_from
from copilot.frontends.editor.updates import Updates
from copilot.frontends.options import Options
from copilot.frontends.setup import open_model
from copilot.text import with_lf
from copilot.workspace.disk import read_regular

StopReason = Literal["end_turn", "max_tokens", "max_turn_requests", "cancelled"]

_MODES = [
    schema.SessionMode(id="ask", name="Ask", description="Each edit waits for your approval"),
    schema.SessionMode(id="read-only", name="Read-only", description="The model cannot edit"),
    schema.SessionMode(id="plan", name="Plan", description="The model reads and plans, with edits off"),
    schema.SessionMode(id="yes", name="Yes", description="Edits are written without asking"),
]
_OPTIONS = [
    schema.PermissionOption(option_id="yes", name="Apply", kind="allow_once"),
    schema.PermissionOption(option_id="turn", name="Apply, and the rest of this turn", kind="allow_always"),
    schema.PermissionOption(option_id="no", name="Decline", kind="reject_once"),
]
_VERDICTS: dict[str | None, Verdict] = {"yes": Verdict.APPROVED, "turn": Verdict.APPROVED_FOR_TURN}
_CLOSING_SECONDS = 5  # for a write that is under way
_ANNOUNCING_SECONDS = 0.05


class EditorSession:
    def __init__(self, options: Options, link: Link, saved_id: str | None) -> None:
        self.root = options.root
        self._link = link
        self._updates = Updates(link.cwd)
        setup = Setup(
            self.root,
            options.settings,
            self._ask,
            partial(open_model, may_ask=False),
            options.added_folders,
            interactive=True,
            unsaved_text=self._unsaved_text if link.offers_buffers else None,
        )
        self._conversation = Conversation(setup, saved_id)
        self._conversation.reserve()  # some editors start a new server between making a session and using it
        self.id = link.session_id = saved_id or self._conversation.session_id
        self._worker = ThreadPoolExecutor(1)
        self._work: asyncio.Future[StopReason] | None = None
        self._is_planning = False
        self._remarks: list[str] = []

    @property
    def modes(self) -> schema.SessionModeState:
        return schema.SessionModeState(current_mode_id=self._mode, available_modes=_MODES)

    @property
    def _mode(self) -> str:
        settings = self._conversation.settings
        if settings.read_only:
            return "plan" if self._is_planning else "read-only"
        return "yes" if settings.yes else "ask"

    def set_mode(self, mode: str) -> None:
        if mode not in (known := [mode.id for mode in _MODES]):
            raise UsageError(f"There is no mode {mode!r}. The modes are {', '.join(known)}.")
        self._is_planning = mode == "plan"
        self._conversation.set_mode(read_only=mode in ("read-only", "plan"), yes=mode == "yes")

    def introduce(self, remarks: list[str]) -> None:
        """List the commands, once the editor has had our answer and so knows the session."""
        found, faults = commands.available(self._conversation)
        self._remarks = remarks + faults
        asyncio.get_running_loop().call_later(_ANNOUNCING_SECONDS, self._link.send, self._updates.commands(found))

    async def replay(self) -> None:
        for update in self._updates.replay(self._conversation.transcript()):
            self._link.send(update)
        await asyncio.sleep(0)  # lets them reach the outbox
        await self._link.flush()

    async def prompt(self, blocks: list[Any]) -> StopReason:
        if self._work and not self._work.done():
            raise UsageError("This session is in the middle of a turn. Wait for it to end, or cancel it.")
        self._conversation.begin()
        self._link.is_cancelled = False
        self._work = asyncio.get_running_loop().run_in_executor(self._worker, self._turn, blocks)
        try:
            return await asyncio.shield(self._work)
        except asyncio.CancelledError:  # the editor withdrew the request, or has gone
            self.cancel()
            raise
        finally:
            await self._link.flush()

    def cancel(self) -> None:
        self._conversation.cancel()
        self._link.cancel()

    async def close(self) -> None:
        self.cancel()
        if self._work:
            await asyncio.wait([self._work], timeout=_CLOSING_SECONDS)
        self._conversation.close()
        self._worker.shutdown(wait=False)

    # The rest runs on the worker's thread, or on a tool's.

    def _turn(self, blocks: list[Any]) -> StopReason:
        mode = self._mode
        try:
            prompt, remarks = prompt_from(blocks, self._conversation)
            self._show(map(Notice, [*self._remarks, *remarks]))
            self._remarks = []
            if mode == "plan" and not commands.invocation(prompt.text):
                prompt = prompt._replace(text=commands.PLAN.format(prompt.text), typed=prompt.text)
            last = self._show(commands.run(self._conversation, prompt))
        except Interrupted:
            return "cancelled"
        finally:
            self._show_state(earlier_mode=mode)
        return self._stop_reason(last) if isinstance(last, Done) else "end_turn"

    def _show(self, events: Iterable[Event]) -> Event | None:
        """Returns the last event."""
        event = None
        for event in events:
            for update in self._updates.of(event):
                self._link.send(update)
        return event

    def _show_state(self, earlier_mode: str) -> None:
        for update in self._updates.closing(self._conversation.meter):
            self._link.send(update)
        if self._mode != earlier_mode:
            self._link.send(schema.CurrentModeUpdate(session_update="current_mode_update", current_mode_id=self._mode))

    def _stop_reason(self, done: Done) -> StopReason:
        if done.interrupted or self._link.is_cancelled:
            return "cancelled"
        if done.status is Status.ERROR:
            raise CopilotError(done.error)
        if done.status is Status.LIMIT:
            self._show([Notice(done.error or "")])
            return "max_tokens" if done.cut_off else "max_turn_requests"
        return "end_turn"

    def _ask(self, proposal: Proposal, cancel: CancelToken) -> Decision:
        self._show([proposal])
        with cancel.calling(self._link.cancel):
            chosen = self._link.permission(self._updates.question(proposal), _OPTIONS)
        return Decision(_VERDICTS.get(chosen, Verdict.DECLINED))

    def _unsaved_text(self, path: str) -> str | None:
        """The editor's buffer, unless that only repeats the disk."""
        text = self._link.buffer(path)
        if text is None:
            return None
        # Some editors answer by reading the file as UTF-8, whatever it is in.
        with contextlib.suppress(OSError, Refusal):
            saved = read_regular(self.root / path)
            readings = (with_lf(saved.decode("utf-8-sig", errors)) for errors in ("replace", "ignore"))
            if with_lf(text.removeprefix("\ufeff")) in readings:
                return None
        return text

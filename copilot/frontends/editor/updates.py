"""A conversation's events as the protocol's updates."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from acp import schema

from copilot.conversation import Meter
from copilot.events import (
    Checked,
    Event,
    FileDiff,
    Notice,
    Proposal,
    Retry,
    Said,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
)
from copilot.frontends.commands import Command
from copilot.frontends.view import call_subject
from copilot.text import counted, fenced, printable, shorten, well_formed, with_lf
from copilot.tools import PATCH_TOOL

_Kind = Literal["read", "search", "edit", "execute", "other"]
_KINDS: dict[str, _Kind] = {"read_file": "read", "list_dir": "search", "grep": "search", PATCH_TOOL: "edit"}
_SHOWN_RESULT_CHARS = 4000


class Updates:
    """One session's translator."""

    def __init__(self, cwd: Path) -> None:
        self._cwd = cwd
        self._open_calls: set[str] = set()
        self._own_calls = 0  # checks and diffs are shown as calls, which need ids

    def of(self, event: Event | Said) -> Iterator[Any]:
        match event:
            case Said(text):
                yield schema.UserMessageChunk(session_update="user_message_chunk", content=_text(text))
            case Text(text):
                yield schema.AgentMessageChunk(session_update="agent_message_chunk", content=_text(text))
            case Thinking(text):
                yield schema.AgentThoughtChunk(session_update="agent_thought_chunk", content=_text(text))
            case Notice(text) | Retry(text):
                yield from self.of(Text(f"\n\n> {_as_markdown_text(text)}\n\n"))
            case ToolCall():
                yield self._call(event)
            case ToolResult():
                yield self._result(event)
            case Proposal(call_ids=[*_, call_id]):
                yield _progress(call_id, content=self._diffs(event), locations=self._locations(event))
            case Proposal():
                yield self._own_call("Changes", "other", "completed", self._diffs(event))
            case Checked(passed, verdict, output):
                yield self._own_call(verdict, "execute", "completed" if passed else "failed", [_code(output)])

    def replay(self, transcript: Iterable[Event | Said]) -> Iterator[Any]:
        for event in transcript:
            yield from self.of(event)
        yield from self._abandoned_calls()

    def closing(self, meter: Meter) -> Iterator[Any]:
        """What follows a turn, however it ended."""
        yield from self._abandoned_calls()
        if meter.window:
            spent = meter.usage.cost_usd
            cost = None if spent is None else schema.Cost(amount=spent, currency="USD")
            yield schema.UsageUpdate(session_update="usage_update", used=meter.tokens, size=meter.window, cost=cost)

    def commands(self, commands: dict[str, Command]) -> schema.AvailableCommandsUpdate:
        listed = [
            schema.AvailableCommand(
                name=name,
                description=well_formed(meaning),
                input=schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=hint)) if hint else None,
            )
            for name, (hint, meaning, _) in commands.items()
        ]
        return schema.AvailableCommandsUpdate(session_update="available_commands_update", available_commands=listed)

    def question(self, proposal: Proposal) -> schema.ToolCallUpdate:
        files = proposal.files
        subject = printable(files[0].path) if len(files) == 1 else counted(len(files), "file")
        return schema.ToolCallUpdate(
            tool_call_id=proposal.call_ids[-1],
            title=f"Apply to {subject}?",
            kind="edit",
            content=self._diffs(proposal),
            locations=self._locations(proposal),
        )

    def _call(self, call: ToolCall) -> schema.ToolCallStart:
        self._open_calls.add(call.id)
        return schema.ToolCallStart(
            session_update="tool_call",
            tool_call_id=call.id,
            title=printable(f"{call.name} {call_subject(call.arguments)}".rstrip()),
            kind=_KINDS.get(call.name, "other"),
            status="pending" if call.name == PATCH_TOOL else "in_progress",
        )

    def _result(self, result: ToolResult) -> schema.ToolCallProgress:
        self._open_calls.discard(result.id)
        fields: dict[str, Any] = {"status": "failed" if result.is_error else "completed"}
        if result.is_error or result.name != PATCH_TOOL:  # a patch that was written keeps its diff on show
            fields["content"] = [_code(shorten(result.content, _SHOWN_RESULT_CHARS))]
        if result.paths and result.name != PATCH_TOOL:
            fields["locations"] = [schema.ToolCallLocation(path=self._absolute(path)) for path in result.paths]
        return _progress(result.id, **fields)

    def _abandoned_calls(self) -> Iterator[schema.ToolCallProgress]:
        while self._open_calls:
            yield _progress(self._open_calls.pop(), status="failed")

    def _own_call(
        self, title: str, kind: _Kind, status: Literal["completed", "failed"], content: list[Any]
    ) -> schema.ToolCallStart:
        self._own_calls += 1
        call_id = f"copilot-{id(self):x}-{self._own_calls}"
        return schema.ToolCallStart(
            session_update="tool_call",
            tool_call_id=call_id,
            title=printable(title),
            kind=kind,
            status=status,
            content=content,
        )

    def _diffs(self, proposal: Proposal) -> list[Any]:
        """Each file before and after, behind all that an editor's diff would not show."""
        remarks = [f"Warning: {warning}" for warning in proposal.warnings]
        diffs = []
        for file in proposal.files:
            remarks += _remarks_on(file)
            if file.old_text is not None or file.new_text is not None:
                old_text = None if file.old_text is None else well_formed(file.old_text)
                new_text = well_formed(file.new_text or "")
                path = self._absolute(file.path)
                diffs.append(
                    schema.FileEditToolCallContent(type="diff", path=path, old_text=old_text, new_text=new_text)
                )
        return [_code("\n".join(remarks)), *diffs] if remarks else diffs

    def _locations(self, proposal: Proposal) -> list[schema.ToolCallLocation]:
        return [
            schema.ToolCallLocation(path=self._absolute(file.path), line=_first_line(file)) for file in proposal.files
        ]

    def _absolute(self, path: str) -> str:
        return well_formed(str(self._cwd / path))


def _remarks_on(file: FileDiff) -> Iterator[str]:
    if file.notes or file.new_text is None:
        yield f"{file.action} {file.path}" + (f" ({'; '.join(file.notes)})" if file.notes else "")
    for line in map(with_lf, file.lines):
        if line.startswith("+") and printable(line) != line:
            yield f"{file.path} gains invisible characters: {shorten(line[1:].strip(), 300)}"


def _first_line(file: FileDiff) -> int | None:
    header = re.match(r"@@ -\S+ \+(\d+)", file.lines[0]) if file.lines else None
    return int(header[1]) if header else None


def _progress(call_id: str, **fields: Any) -> schema.ToolCallProgress:
    return schema.ToolCallProgress(session_update="tool_call_update", tool_call_id=call_id, **fields)


def _text(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(type="text", text=well_formed(text))


def _code(text: str) -> schema.ContentToolCallContent:
    """Editors render text as Markdown, so outside text goes in a fence that it cannot close."""
    return schema.ContentToolCallContent(type="content", content=_text(fenced(printable(text))))


def _as_markdown_text(text: str) -> str:
    return re.sub(r"[\\*_<\[`]", r"\\\g<0>", printable(" ".join(text.split())))

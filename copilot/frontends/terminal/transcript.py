"""A conversation so far, shown again or written to a file."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from copilot.agent.messages import AssistantMessage, Message, Note, UserMessage
from copilot.events import Text, ToolCall
from copilot.frontends.view import call_subject
from copilot.text import counted, one_line

if TYPE_CHECKING:
    from copilot.frontends.terminal.view import TerminalView

_REPLAYED_MESSAGES = 12


def _spoken(messages: Sequence[Message]) -> list[UserMessage | AssistantMessage]:
    """What the user and the model said to each other."""
    return [m for m in messages if isinstance(m, AssistantMessage) or (isinstance(m, UserMessage) and not m.auto)]


def _summaries(messages: Sequence[Message]) -> list[str]:
    return [message.content for message in messages if isinstance(message, Note) and message.summary]


def replay(messages: Sequence[Message], view: "TerminalView") -> None:
    """Show where a resumed conversation left off."""
    spoken = _spoken(messages)
    if not spoken:  # as after /compact
        for summary in _summaries(messages):
            view.say(summary)
    if len(spoken) > _REPLAYED_MESSAGES:
        view.say(f"({counted(len(spoken) - _REPLAYED_MESSAGES, 'earlier message')})")
    for message in spoken[-_REPLAYED_MESSAGES:]:
        if isinstance(message, UserMessage):
            # The first release did not store what was typed apart from the files before it.
            view.echo(one_line(message.typed or message.content.rpartition("</file>")[2], 300))
            continue
        if message.content:
            view.show(Text(message.content))
        for call in message.calls:
            view.show(ToolCall(call.id, call.name, call.arguments))
        view.pause()


def as_markdown(messages: Sequence[Message]) -> str:
    return "\n\n".join(_blocks(messages)) + "\n"


def _blocks(messages: Sequence[Message]) -> Iterator[str]:
    for summary in _summaries(messages):
        yield from ("## Earlier messages", summary)
    speaker = ""
    for message in _spoken(messages):
        if isinstance(message, UserMessage):
            speaker = "You"
            yield from (f"## {speaker}", message.as_typed)
            continue
        if speaker != (message.model or "Model"):
            speaker = message.model or "Model"
            yield f"## {speaker}"
        if message.content:
            yield message.content.rstrip()
        if message.calls:
            yield "\n".join(f"- `{call.name}` {call_subject(call.arguments)}".rstrip() for call in message.calls)


def write_privately(path: Path, text: str) -> None:
    """A file that is there already is replaced whole, or not at all."""
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".copilot-")
    try:
        with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
            file.write(text)
        os.replace(temporary, path)
    except OSError:
        os.unlink(temporary)
        raise

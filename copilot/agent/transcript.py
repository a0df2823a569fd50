"""Stored messages as the events that a front end shows, for going on with a saved conversation."""

from collections.abc import Iterable, Iterator

from copilot.agent.messages import AssistantMessage, Message, ToolMessage, UserMessage
from copilot.events import Event, Outcome, Said, Text, Thinking, ToolCall, ToolResult


def transcript(messages: Iterable[Message]) -> Iterator[Event | Said]:
    tool_names: dict[str, str] = {}
    for message in messages:
        match message:
            case UserMessage(auto=False):
                yield Said(message.as_typed)
            case AssistantMessage():
                if thinking := message.private.get("reasoning_content"):
                    yield Thinking(thinking)
                if message.content:
                    yield Text(message.content)
                for call in message.calls:
                    tool_names[call.id] = call.name
                    yield ToolCall(call.id, call.name, call.arguments)
            case ToolMessage() if message.id in tool_names:
                outcome = Outcome.ERROR if message.failed else Outcome.OK
                yield ToolResult(message.id, tool_names[message.id], outcome, message.content, "")

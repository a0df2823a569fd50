"""What a conversation is made of. docs/architecture.md describes how each message is stored."""

import json
from collections.abc import Mapping

from copilot.events import Json
from copilot.named_tuple import NamedTuple
from copilot.text import tokens_in, well_formed

_IMAGE_TOKENS = 1500
_MESSAGE_TOKENS, _CALL_TOKENS = 8, 20


class Call(NamedTuple):
    id: str
    name: str
    arguments: Json  # empty if there is a fault
    private: Json = {}  # noqa: RUF012
    fault: str | None = None  # why it cannot be run; not stored

    @property
    def arguments_text(self) -> str:
        text = json.dumps(self.arguments, ensure_ascii=False)
        # A lone surrogate is valid only as an escape.
        return text if text.isascii() or well_formed(text) == text else json.dumps(self.arguments)


class UserMessage(NamedTuple):
    content: str  # the user's words, after what they attached
    context: str = ""  # what we put before them: the head start
    hint: str = ""  # our words after them
    images: tuple[str, ...] = ()  # data URLs
    typed: str = ""  # what the user typed, where that differs from `content`
    turn: str = ""  # the id of the turn that it opens
    auto: bool = False  # the words are all ours
    steering: bool = False  # it joined a turn that was under way

    @property
    def as_typed(self) -> str:
        return self.typed or self.content


class Note(NamedTuple):
    """Something that the model should know, told along with the user's next message."""

    content: str
    summary: bool = False  # it stands for all that compaction took away


class AssistantMessage(NamedTuple):
    content: str
    model: str = ""
    calls: tuple[Call, ...] = ()
    private: Json = {}  # noqa: RUF012 (thinking and signatures, which go back to `model` alone)


class ToolMessage(NamedTuple):
    content: str
    id: str
    failed: bool = False
    images: tuple[str, ...] = ()
    instructions: Mapping[str, str] = {}  # those of the folders that the call was the first to enter, by path


Message = UserMessage | Note | AssistantMessage | ToolMessage
_ROLES: dict[str, type[Message]] = {
    "user": UserMessage,
    "note": Note,
    "assistant": AssistantMessage,
    "tool": ToolMessage,
}
_ROLE_OF = {kind: role for role, kind in _ROLES.items()}


def opens_turn(message: Message) -> bool:
    return isinstance(message, UserMessage) and not (message.auto or message.steering)


def tokens_of(message: Message) -> int:
    texts, tokens = [message.content], _MESSAGE_TOKENS
    match message:
        case UserMessage():
            texts += [message.context, message.hint]
            tokens += _IMAGE_TOKENS * len(message.images)
        case AssistantMessage():
            texts += [call.arguments_text for call in message.calls]
            texts.append(message.private.get("reasoning_content", ""))
            tokens += _CALL_TOKENS * len(message.calls)
        case ToolMessage():
            texts += message.instructions.values()
            tokens += _IMAGE_TOKENS * len(message.images)
    return tokens + sum(map(tokens_in, texts))


def to_record(message: Message) -> Json:
    record = {name: value for name, value in message._asdict().items() if value}
    if isinstance(message, AssistantMessage) and message.calls:
        record["calls"] = [
            {"id": call.id, "name": call.name, "arguments": call.arguments_text, "private": call.private}
            for call in message.calls
        ]
    return {"role": _ROLE_OF[type(message)], "content": message.content} | record


def from_record(record: Json) -> Message:
    """Raises ValueError, LookupError or TypeError if the record is damaged."""
    kind = _ROLES[record["role"]]
    fields = {name: record[name] for name in kind._fields if name in record}
    if "images" in fields:
        fields["images"] = tuple(map(str.strip, fields["images"]))
    if "calls" in fields:
        fields["calls"] = tuple(map(_call_from_record, fields["calls"]))
    for name, value in fields.items():
        _require(value, type(kind._field_defaults.get(name, "")))
    for text in (*fields.get("instructions", {}).values(), fields.get("private", {}).get("reasoning_content", "")):
        _require(text, str)
    return kind(**fields)


def _call_from_record(record: Json) -> Call:
    call = Call(record["id"], record["name"], json.loads(record["arguments"]), record.get("private", {}))
    for value, kind in zip(call, (str, str, dict, dict), strict=False):
        _require(value, kind)
    return call


def _require(value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}")

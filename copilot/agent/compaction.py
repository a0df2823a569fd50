"""Making a history fit its window. Each stage runs once, so compaction always ends."""

from collections.abc import Callable, Generator

from copilot.agent.history import History
from copilot.agent.messages import AssistantMessage, Message, Note, ToolMessage, UserMessage, opens_turn, tokens_of
from copilot.events import Event, Notice, Waiting
from copilot.model.protocol import NONE, ErrorKind, ModelError, Reply, Request
from copilot.text import one_line, weight_of

Aside = Callable[[Request], Generator[Event, None, Reply]]

_DROPPED = "[Removed to save space. Call the tool again if you need it.]"
_NO_IMAGE = "[An image was removed here, since the service refused it. Tell the user that you could not see it.]"
_INSTRUCTION = (
    "Summarise this coding conversation for the assistant who will carry on with it. Keep the user's goals and rules, "
    "decisions, files read or changed, findings with exact names, and what remains to do. Be brief."
)
_SPEAKERS = {UserMessage: "user", Note: "note", AssistantMessage: "assistant", ToolMessage: "tool"}
_SHORT_RESULT = 200  # characters; dropping one saves nothing


def compact(
    history: History, fixed: int, limit: int, aside: Aside, *, everything: bool = False, focus: str = ""
) -> Generator[Event, None, bool]:
    """Shrink to about half of `limit` tokens, so that the provider's cache holds for a while. True if it shrank.

    With `everything`, all that has been said is summarised, whatever its size.
    """
    before = history.tokens(fixed)
    estimate = _size(history.messages)
    # The provider's count shows how far off our estimate is for this text.
    room = max(int((limit - fixed) * min(estimate / max(before - fixed, 1), 1)), 200)
    messages = _without_old_results(history.messages, room // 2)
    how = "dropped old tool results"
    if everything or _size(messages) > room * 3 // 4:
        old, kept = (messages, []) if everything else _split(messages, room // 4)
        if _size(old) > (0 if everything else room // 8):
            yield Waiting("Summarising")
            summary = yield from _summary(old, room, aside, focus)
            messages = [Note(f"Summary of the conversation so far:\n{summary}", summary=True), *kept]
            how = "summarised earlier work"
    if _size(messages) > room:
        messages = _with_results_cut(messages, _size(messages) - room * 3 // 4)
    if _size(messages) >= estimate:
        return False
    history.replace(_unsigned(messages))
    yield Notice(f"Compacted the conversation from about {before:,} to {history.tokens(fixed):,} tokens: {how}.")
    return True


def without_images(messages: list[Message]) -> list[Message]:
    return [
        message._replace(content=f"{message.content}\n{_NO_IMAGE}", images=())
        if isinstance(message, UserMessage | ToolMessage) and message.images
        else message
        for message in messages
    ]


def _unsigned(messages: list[Message]) -> list[Message]:
    """Claude's thinking blocks are signed together with all that came before them, which has now changed."""
    return [
        message._replace(private={key: value for key, value in message.private.items() if key != "thinking_blocks"})
        if isinstance(message, AssistantMessage)
        else message
        for message in messages
    ]


def _size(messages: list[Message]) -> int:
    return sum(map(tokens_of, messages))


def _round_starts(messages: list[Message]) -> list[int]:
    return [index for index, message in enumerate(messages) if not isinstance(message, ToolMessage)]


def _without_old_results(messages: list[Message], goal: int) -> list[Message]:
    messages, size = list(messages), _size(messages)
    last_round = max(_round_starts(messages), default=0)
    for index, message in enumerate(messages[:last_round]):
        if size <= goal:
            break
        if isinstance(message, ToolMessage) and (len(message.content) > _SHORT_RESULT or message.images):
            messages[index] = message._replace(content=_DROPPED, images=())
        elif isinstance(message, UserMessage):
            messages[index] = message._replace(context="")
        size -= tokens_of(message) - tokens_of(messages[index])
    return messages


def _split(messages: list[Message], tail_tokens: int) -> tuple[list[Message], list[Message]]:
    """What to summarise, and what to keep: the user's words in the latest turn, and the last whole rounds."""
    starts = set(_round_starts(messages))
    tail, size = max(starts, default=0), 0
    for index in reversed(range(len(messages))):
        size += tokens_of(messages[index])
        if size > tail_tokens:
            break
        if index in starts:
            tail = index
    turn = max((index for index, message in enumerate(messages) if opens_turn(message)), default=tail)
    old: list[Message] = []
    kept: list[Message] = []
    for index, message in enumerate(messages):
        is_latest_words = index >= turn and isinstance(message, UserMessage) and not message.auto
        (kept if index >= tail or is_latest_words else old).append(message)
    return old, kept


def _summary(messages: list[Message], room: int, aside: Aside, focus: str) -> Generator[Event, None, str]:
    # The history may be many times the window, so each message gets a share of what the model can read.
    share = max(room * 2 // len(messages), 200)
    lines, asked = [], []
    for message in messages:
        text, allowed = message.content, share
        if isinstance(message, AssistantMessage):
            text += " ".join(f"{call.name}({call.arguments_text})" for call in message.calls)
        elif isinstance(message, UserMessage | Note):
            allowed *= 4
            asked.append(f"The user asked: {one_line(text)}")
        lines.append(f"{_SPEAKERS[type(message)]}: {_ends(text, allowed)}")
    request = [
        {"role": "system", "content": f"{_INSTRUCTION} Above all, keep: {focus}" if focus else _INSTRUCTION},
        {"role": "user", "content": _ends("\n".join(lines), room * 2)},
    ]
    try:
        summary = (yield from aside(Request(request, [], NONE))).text
    except ModelError as error:
        if error.kind not in (ErrorKind.OVERFLOW, ErrorKind.TOO_LARGE):
            raise
        summary = ""
    return _ends(summary.strip() or "\n".join(asked) or "(none)", room)


def _with_results_cut(messages: list[Message], excess: int) -> list[Message]:
    """For when the last round alone is too large: its results shrink, or the head start goes."""
    results: list[Message] = [message for message in messages if isinstance(message, ToolMessage)]
    kept = max(1 - excess / max(_size(results), 1), 0)

    def cut(message: Message) -> Message:
        if isinstance(message, ToolMessage):
            return message._replace(content=_ends(message.content, max(int(weight_of(message.content) * kept), 300)))
        return message._replace(context="") if isinstance(message, UserMessage) else message

    return list(map(cut, messages))


def _ends(text: str, limit: int) -> str:
    """The start and the end of `text`, together of about the weight `limit`."""
    weight = weight_of(text)
    if weight <= limit + 40:
        return text
    half = max(limit * len(text) // weight // 2, 1)
    return f"{text[:half]}\n[Cut here to save space.]\n{text[-half:]}"

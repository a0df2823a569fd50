"""Our messages in the form that litellm takes."""

import json

from copilot.agent.messages import AssistantMessage, Call, Message, Note, ToolMessage, UserMessage
from copilot.events import Json
from copilot.text import short_digest, tagged

_INTERRUPTED = "Error: interrupted. The call may or may not have taken effect."
_UNSEEN_IMAGE = "[An image was here, which this model cannot see.]"
# Some providers insist that the assistant speaks before the user does.
_FILLERS = {"user": "(Stopped before replying.)", "tool": "(I have the results.)"}


def portable_id(seed: str) -> str:
    """Nine letters and digits: the only form of id that every provider takes."""
    return short_digest(json.dumps(seed).encode(), 9)


class Wire:
    """Messages for one model: valid for any provider, wherever the conversation was cut off and whoever wrote it."""

    def __init__(self, model: str, *, sees_images: bool) -> None:
        self.reader = (model, sees_images)
        self._messages: list[Json] = []
        self._unanswered: dict[str, str] = {}  # our id of a call: its id on the wire
        self._notes: list[str] = []
        self._images: list[str] = []  # of tool results, which few providers take anywhere but in a user's message

    def add(self, message: Message) -> None:
        match message:
            case ToolMessage():
                self._add_result(message)
            case Note():
                self._notes.append(message.content)
            case UserMessage():
                self._add_user(message)
            case AssistantMessage():
                self._close_round()
                self._add_assistant(message)

    def request(self, system: str) -> list[Json]:
        self._close_round()
        return [{"role": "system", "content": system}, *self._messages]

    def _close_round(self) -> None:
        self._answer_interrupted_calls()
        if self._notes or self._images:
            self._add_user(UserMessage("", auto=True))

    def _answer_interrupted_calls(self) -> None:
        for call_id in list(self._unanswered):
            self._add_result(ToolMessage(_INTERRUPTED, call_id))

    def _add_result(self, message: ToolMessage) -> None:
        if wire_id := self._unanswered.pop(message.id, None):
            rules = [tagged("project_instructions", text, path=path) for path, text in message.instructions.items()]
            self._messages.append(
                {"role": "tool", "tool_call_id": wire_id, "content": "\n\n".join([message.content, *rules])}
            )
            self._images += message.images

    def _add_user(self, message: UserMessage) -> None:
        self._answer_interrupted_calls()
        _, sees_images = self.reader
        images = [*self._images, *message.images]
        caption = "The images that the calls above returned." if self._images else ""
        unseen = _UNSEEN_IMAGE if images and not sees_images else ""
        text = "\n\n".join(
            filter(None, [caption, unseen, *self._notes, message.context, message.content, message.hint])
        )
        parts: list[Json] = [{"type": "image_url", "image_url": {"url": url}} for url in images if sees_images]
        self._notes, self._images = [], []

        previous = self._messages[-1]["role"] if self._messages else "assistant"
        if previous == "user" and (message.auto or message.steering):
            earlier = self._messages.pop()["content"]
            if isinstance(earlier, list):
                parts, earlier = earlier[:-1] + parts, earlier[-1]["text"]
            text = f"{earlier}\n\n{text}"
        elif previous != "assistant":
            self._messages.append({"role": "assistant", "content": _FILLERS[previous]})
        text = text or "(empty)"
        self._messages.append({"role": "user", "content": [*parts, {"type": "text", "text": text}] if parts else text})

    def _add_assistant(self, message: AssistantMessage) -> None:
        if not (message.content or message.calls):
            return
        if not self._messages or self._messages[-1]["role"] == "assistant":  # a damaged session has lost a message
            self._messages.append({"role": "user", "content": "(Go on.)"})
        model, _ = self.reader
        is_own = message.model == model
        reply: Json = {"role": "assistant", "content": message.content or None, **(message.private if is_own else {})}
        if message.calls:
            reply["tool_calls"] = [_wire_call(call, is_own=is_own) for call in message.calls]
            for ours, theirs in zip(message.calls, reply["tool_calls"], strict=True):
                self._unanswered[ours.id] = theirs["id"]
        self._messages.append(reply)


def _wire_call(call: Call, *, is_own: bool) -> Json:
    common = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments_text}}
    return common | (call.private if is_own else {"id": portable_id(call.id)})

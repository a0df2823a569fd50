"""The messages of a conversation. All text reaches the model and the session through here, and is masked here."""

from collections.abc import Iterable
from typing import TypeVar

from copilot.agent.messages import AssistantMessage, Message, Note, ToolMessage, UserMessage, tokens_of
from copilot.agent.sessions import Session
from copilot.agent.wire import Wire
from copilot.events import Json
from copilot.masking.masker import Masker
from copilot.text import map_strings, well_formed

_M = TypeVar("_M", bound=Message)


class History:
    def __init__(self, session: Session, masker: Masker, messages: Iterable[Message] = ()) -> None:
        self.session = session
        self._masker = masker
        self.call_ids: set[str] = set()
        # An earlier release, or a run with masking off, may have saved secrets, and the model may have repeated them.
        self._restart([self._masked_reply(m) if isinstance(m, AssistantMessage) else self._masked(m) for m in messages])

    def _restart(self, messages: list[Message]) -> None:
        self.messages: list[Message] = []
        self._wire: Wire | None = None
        self._estimate = 0
        self._correction: int | None = None  # the provider's latest count of tokens, less our estimate at that time
        for message in messages:
            self._append(message)

    def _append(self, message: Message) -> None:
        self.messages.append(message)
        self._estimate += tokens_of(message)
        if isinstance(message, AssistantMessage):
            self.call_ids.update(call.id for call in message.calls)
        if self._wire:
            self._wire.add(message)

    def add(self, message: _M) -> _M:
        """Returns the message as it was stored."""
        message = self._masked(message)
        self._append(message)
        self.session.append(message)
        return message

    def replace(self, messages: list[Message]) -> None:
        self._restart([self._masked(message) for message in messages])
        self.session.replace(self.messages)

    def note(self, text: str) -> None:
        self.add(Note(text))

    def nudge(self, text: str) -> None:
        """Add words of ours in the user's place."""
        self.add(UserMessage(text, auto=True))

    def counted(self, tokens: int) -> None:
        """Record the provider's own count of everything so far."""
        self._correction = tokens - self._estimate if tokens else None

    def tokens(self, fixed: int) -> int:
        """About how large the next request is, given the `fixed` tokens of the system prompt and the tools."""
        if self._correction is None:
            return fixed + self._estimate
        # Some servers leave cached tokens out of their count.
        return max(self._estimate + self._correction, (fixed + self._estimate) * 3 // 4)

    def wire(self, system: str, model: str, *, sees_images: bool = True) -> list[Json]:
        if not self._wire or self._wire.reader != (model, sees_images):
            self._wire = Wire(model, sees_images=sees_images)
            for message in self.messages:
                self._wire.add(message)
        return self._wire.request(self._clean(system))

    def _clean(self, text: str) -> str:
        return text and self._masker.mask(well_formed(text))

    def _masked(self, message: _M) -> _M:
        if isinstance(message, AssistantMessage):  # the model's own words, which its signatures may cover
            return message
        changes: Json = {"content": self._clean(message.content)}
        if isinstance(message, UserMessage):
            changes |= {name: self._clean(getattr(message, name)) for name in ("context", "hint", "typed")}
        elif isinstance(message, ToolMessage):
            changes["instructions"] = {path: self._clean(text) for path, text in message.instructions.items()}
        return message._replace(**changes)  # type: ignore[return-value]

    def _masked_reply(self, reply: AssistantMessage) -> AssistantMessage:
        mask = self._masker.mask
        calls = tuple(call._replace(arguments=map_strings(mask, call.arguments)) for call in reply.calls)
        masked = reply._replace(content=mask(reply.content), calls=calls)
        thinking = reply.private.get("reasoning_content", "")
        if masked == reply and mask(thinking) == thinking:
            return reply
        return masked._replace(private={}, calls=tuple(call._replace(private={}) for call in calls))

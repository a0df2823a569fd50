"""Getting the model's next reply to a history, which is made to fit first."""

import contextlib
import json
from collections import deque
from collections.abc import Generator, Iterator

from copilot.agent.calls import checked
from copilot.agent.compaction import compact, without_images
from copilot.agent.history import History
from copilot.agent.messages import AssistantMessage, UserMessage
from copilot.agent.policy import Plan
from copilot.cancel import CancelToken
from copilot.context.prompt import Prompt
from copilot.events import CallPiece, Event, Events, Json, Notice, Retry, Steered, Text, Thinking, Usage
from copilot.model.protocol import ANY, AUTO, NONE, ErrorKind, Model, ModelError, Reply, Request, Traits, reply_room
from copilot.named_tuple import NamedTuple
from copilot.text import tokens_in, well_formed

_REFUSALS = 8  # that one request may recover from


class Preamble(NamedTuple):
    """What every request of a turn starts with."""

    system: str = ""
    tools: list[Json] = []  # noqa: RUF012


class Requester:
    """Lasts as long as its model and history do, and so remembers what their refusals have shown."""

    def __init__(self, model: Model, traits: Traits, history: History, inbox: deque[Prompt]) -> None:
        self.model, self.traits, self.history, self._inbox = model, traits, history, inbox
        self.begin(Preamble(), CancelToken())

    def begin(self, preamble: Preamble, cancel: CancelToken) -> None:
        """Start a turn."""
        self.preamble, self._cancel = preamble, cancel
        self.fixed_tokens = tokens_in(preamble.system + json.dumps(preamble.tools))
        self.usage = Usage()
        self.steps = 0

    @property
    def free_tokens(self) -> int:
        """What a request may hold beside the preamble, leaving room for the reply."""
        return _request_limit(self.traits.window) - self.fixed_tokens

    def request(self, plan: Plan) -> Generator[Event, None, Reply]:
        for prompt in () if plan.is_last else drained(self._inbox):
            self.history.add(user_message(prompt)._replace(steering=True))
            yield Steered(prompt.typed or prompt.text)
        if self.history.tokens(self.fixed_tokens) > _request_limit(self.traits.window):
            yield from self.compact()
        if not self.traits.forces_tools:
            self._demand_in_words(plan)
        for _ in range(_REFUSALS):
            try:
                return (yield from self._reply(plan))
            except ModelError as error:
                yield from self._recover(error, plan)
        return (yield from self._reply(plan))

    def record(self, reply: Reply, plan: Plan) -> AssistantMessage:
        """Store a reply, less the calls that `plan` rules out."""
        calls = checked(reply, self.history.call_ids)
        kept = tuple(call for call in calls if plan.permits(call.name))
        # Text that announces a dropped call is no answer.
        text = well_formed(reply.text) if reply.text.strip() and len(kept) == len(calls) else ""
        message = AssistantMessage(text, self.model.name, kept, reply.private)
        if text or kept:
            self.history.add(message)
            self.history.counted(reply.usage.input_tokens + reply.usage.output_tokens)
        return message

    def aside(self, request: Request) -> Generator[Event, None, Reply]:
        """A reply to a request of our own, which is neither shown nor stored."""
        with contextlib.closing(self.model.stream(request, self._cancel)) as events:
            while True:
                try:
                    event = next(events)
                except StopIteration as end:
                    return self._paid(end.value)
                if isinstance(event, Retry | Notice):
                    yield event

    def compact(self, *, everything: bool = False, focus: str = "") -> Generator[Event, None, bool]:
        limit = _request_limit(self.traits.window)
        return compact(self.history, self.fixed_tokens, limit, self.aside, everything=everything, focus=focus)

    def _reply(self, plan: Plan) -> Generator[Event, None, Reply]:
        system, tools = self.preamble
        if not (plan.offers_tools or self.traits.needs_tools):
            tools = []
        choice = plan.forced or (AUTO if plan.may_call else NONE)
        if plan.forced and not self.traits.forces_tools:
            choice = AUTO
        messages = self.history.wire(system, self.model.name, sees_images=self.traits.sees_images)
        request = Request(messages, tools, choice, plan.reply_schema, self.history.session.id)
        said: list[str] = []
        try:
            with contextlib.closing(self.model.stream(request, self._cancel)) as events:
                while True:
                    event = next(events)
                    if isinstance(event, Retry):
                        said.clear()
                    elif plan.reply_schema and isinstance(event, Text | Thinking | CallPiece):
                        continue  # a policy will make something of it
                    elif isinstance(event, Text):
                        said.append(event.text)
                    yield event
        except StopIteration as end:
            self.steps += 1
            return self._paid(end.value)
        except BaseException:
            if self._cancel.is_cancelled and (text := well_formed("".join(said)).strip()):
                self.history.add(AssistantMessage(f"{text}\n\n(The user stopped this reply.)", self.model.name))
            raise

    def _paid(self, reply: Reply) -> Reply:
        self.usage = self.usage.plus(reply.usage)
        return reply

    def _demand_in_words(self, plan: Plan) -> None:
        if plan.forced:
            self.history.nudge(
                "Call one of the tools now." if plan.forced == ANY else f"Call the {plan.forced} tool now."
            )

    def _recover(self, error: ModelError, plan: Plan) -> Events:
        """Change what the service refused, or raise."""
        if error.kind is ErrorKind.CANNOT_FORCE and plan.forced and self.traits.forces_tools:
            self.traits = self.traits._replace(forces_tools=False)
            self._demand_in_words(plan)
            return
        if error.kind in (ErrorKind.IMAGE_REFUSED, ErrorKind.TOO_LARGE):
            messages = without_images(self.history.messages)
            if messages != self.history.messages:
                self.history.replace(messages)
                yield Notice(f"{error} Going on without the image.")
                return
        if error.kind not in (ErrorKind.OVERFLOW, ErrorKind.TOO_LARGE):
            raise error
        size = self.history.tokens(self.fixed_tokens)
        smaller = min(self.traits.window, size) * 9 // 10
        if not (yield from compact(self.history, self.fixed_tokens, _request_limit(smaller), self.aside)):
            raise ModelError(f"{error} It is about {size:,} tokens. Send less.", ErrorKind.USAGE) from None
        if error.kind is ErrorKind.OVERFLOW:
            self.traits = self.traits._replace(window=smaller)


def drained(inbox: deque[Prompt]) -> Iterator[Prompt]:
    """Take each prompt out. Another thread may be doing the same."""
    with contextlib.suppress(IndexError):
        while True:
            yield inbox.popleft()


def _request_limit(window: int) -> int:
    return window - reply_room(window)


def user_message(prompt: Prompt) -> UserMessage:
    content = "\n\n".join([*prompt.attached, prompt.text])
    typed = prompt.typed or prompt.text
    return UserMessage(content, images=prompt.images, typed="" if typed == content else typed)

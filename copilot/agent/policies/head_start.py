"""The code that a prompt is about, sent along with it."""

from collections.abc import Generator

from copilot.agent.messages import Message, ToolMessage, UserMessage, opens_turn, tokens_of
from copilot.agent.policy import Policy
from copilot.agent.requester import Requester
from copilot.context.finding.query import parse_query
from copilot.context.head_start import first_head_start, later_head_start
from copilot.context.survey import Survey
from copilot.events import Event


class HeadStart(Policy):
    def __init__(self, survey: Survey, requester: Requester) -> None:
        self._survey, self._requester, self._history = survey, requester, requester.history

    def open(self, message: UserMessage) -> Generator[Event, None, UserMessage]:
        # A character for each free token is about a quarter of what is free.
        room = max(self._requester.free_tokens - tokens_of(message), 0)
        earlier = list(filter(opens_turn, self._history.messages))
        if not earlier or self._follows_small_talk(earlier):
            shown = yield from first_head_start(self._survey, room, with_tree=not earlier)
        else:
            shown = yield from later_head_start(self._survey, room, self._texts_sent())
        return message._replace(context=shown)

    def _follows_small_talk(self, earlier: list[Message]) -> bool:
        """The first real question, after a greeting, deserves as much as if it had come first."""
        has_read = any(isinstance(message, ToolMessage) for message in self._history.messages)
        if has_read or self._survey.query.is_small_talk:
            return False
        return all(parse_query(message.content).is_small_talk for message in earlier)

    def _texts_sent(self) -> list[str]:
        messages = self._history.messages
        texts = [message.content for message in messages if isinstance(message, UserMessage | ToolMessage)]
        return texts + [message.context for message in messages if isinstance(message, UserMessage)]

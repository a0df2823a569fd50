"""The code that a prompt is about, sent along with it."""

from collections.abc import Generator

from copilot.agent.history import History
from copilot.agent.messages import ToolMessage, UserMessage, opens_turn, tokens_of
from copilot.agent.policy import Policy
from copilot.agent.requester import Requester
from copilot.cancel import CancelToken
from copilot.context.head_start import first_head_start, later_head_start
from copilot.context.prompt import Prompt
from copilot.events import Event
from copilot.workspace.files import Workspace


class HeadStart(Policy):
    def __init__(
        self, workspace: Workspace, prompt: Prompt, history: History, requester: Requester, cancel: CancelToken
    ) -> None:
        self._workspace, self._prompt, self._requester, self._cancel = workspace, prompt, requester, cancel
        self._history = history

    def open(self, message: UserMessage) -> Generator[Event, None, UserMessage]:
        # A character for each free token is about a quarter of what is free.
        room = max(self._requester.free_tokens - tokens_of(message), 0)
        if any(map(opens_turn, self._history.messages)):
            shown = yield from later_head_start(self._workspace, self._prompt, room, self._cancel, self._texts_sent())
        else:
            shown = yield from first_head_start(self._workspace, self._prompt, room, self._cancel)
        return message._replace(context=shown)

    def _texts_sent(self) -> list[str]:
        messages = self._history.messages
        texts = [message.content for message in messages if isinstance(message, UserMessage | ToolMessage)]
        return texts + [message.context for message in messages if isinstance(message, UserMessage)]

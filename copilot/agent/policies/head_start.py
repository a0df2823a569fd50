"""The code that a prompt is about, sent along with it."""

from collections.abc import Generator

from copilot.agent.history import History
from copilot.agent.messages import UserMessage, opens_turn, tokens_of
from copilot.agent.policy import Policy
from copilot.agent.requester import Requester
from copilot.cancel import CancelToken
from copilot.context.head_start import head_start
from copilot.context.prompt import Prompt
from copilot.events import Event
from copilot.workspace.files import Workspace


class HeadStart(Policy):
    def __init__(
        self, workspace: Workspace, prompt: Prompt, history: History, requester: Requester, cancel: CancelToken
    ) -> None:
        self._workspace, self._prompt, self._requester, self._cancel = workspace, prompt, requester, cancel
        self._is_first = not any(map(opens_turn, history.messages))

    def open(self, message: UserMessage) -> Generator[Event, None, UserMessage]:
        yield from ()
        if not self._is_first:
            return message
        room = max(self._requester.free_tokens - tokens_of(message), 0) * 2
        shown, _ = head_start(self._workspace, self._prompt, room, small=False, with_tree=True)
        return message._replace(context=shown)

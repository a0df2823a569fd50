"""All help for small models, as one policy. It stands in for the usual head start."""

from collections.abc import Generator

from copilot.agent.messages import UserMessage
from copilot.agent.policy import Policy
from copilot.agent.requester import Requester
from copilot.cancel import CancelToken
from copilot.context.head_start import first_head_start
from copilot.context.prompt import Prompt
from copilot.events import Event
from copilot.workspace.files import Workspace


class Assist(Policy):
    def __init__(
        self, workspace: Workspace, prompt: Prompt, requester: Requester, cancel: CancelToken, *, leads: bool
    ) -> None:
        """Unless it `leads`, the user has said what the model must call, and this only shows it the code."""
        self._workspace, self._prompt, self._requester = workspace, prompt, requester

    def open(self, message: UserMessage) -> Generator[Event, None, UserMessage]:
        room = min(self._requester.free_tokens, 3200)
        shown = yield from first_head_start(self._workspace, self._prompt, room, CancelToken())
        return message._replace(context=shown)

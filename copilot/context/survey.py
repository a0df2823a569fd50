"""What is found out about the project for one prompt. None of it depends on the model, so it need not wait for one."""

import re
from collections.abc import Generator
from typing import TYPE_CHECKING

from copilot.cancel import CancelToken
from copilot.context.finding.query import Query, parse_query
from copilot.context.prompt import Prompt
from copilot.context.working_state import WorkingState
from copilot.events import Event
from copilot.workspace.files import Workspace
from copilot.workspace.syntax import language_of

if TYPE_CHECKING:
    from copilot.context.finding.ranking import Ranking

_DIFF_HEADER_CHARS = 5000


class Survey:
    """Each part is worked out once, when it is first asked for."""

    def __init__(self, workspace: Workspace, prompt: Prompt, cancel: CancelToken) -> None:
        self.workspace, self.prompt, self.cancel = workspace, prompt, cancel
        self.query = query_of(prompt)
        self._state: WorkingState | None = None
        self._ranking: Ranking | None = None

    def ahead(self, *, with_state: bool) -> Generator[Event, None, None]:
        """Do now what a head start will ask for."""
        if with_state:
            self.state()
        if not self.query.is_small_talk:
            yield from self.ranking()

    def state(self) -> WorkingState:
        self._state = self._state or WorkingState(self.workspace, is_wanted=not self.query.is_small_talk)
        return self._state

    def ranking(self) -> Generator[Event, None, "Ranking"]:
        from copilot.context.finding.ranking import rank

        self._ranking = self._ranking or (yield from rank(self.workspace, self.query, self.cancel))
        return self._ranking


def query_of(prompt: Prompt) -> Query:
    """The user's words, and the reports and output that come with them. Code and diffs speak for themselves."""
    texts = [re.sub(r"(?<!\S)@\S+", "", prompt.text) if prompt.attached else prompt.text]
    has_code = False
    for attached in prompt.attached:
        if attached.startswith("<folder") or language_of(path_of(attached)):
            has_code = True
        else:
            texts.append(attached.partition("\n")[2].rpartition("\n")[0])
    words = [text for text in texts if not _is_diff(text)]
    query = parse_query("\n".join(words))._replace(has_subject=has_code)
    is_about_diff = len(words) < len(texts) and not (query.names or query.mentions)
    return parse_query("") if is_about_diff else query


def _is_diff(text: str) -> bool:
    """As `git diff`, `git show` or `diff -u` prints it."""
    return text.startswith(("diff ", "--- ", "commit ", "From ", "Index: ")) and "\n+++ " in text[:_DIFF_HEADER_CHARS]


def path_of(attached: str) -> str:
    found = re.match(r'<file path="([^"]*)"', attached)
    return found[1] if found else ""

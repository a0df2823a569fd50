"""What a request shows unasked: the code that the prompt is about, further leads, git's state and a tree."""

import re
from collections.abc import Collection, Generator

from copilot.cancel import CancelToken
from copilot.context.finding.query import Query, parse_query
from copilot.context.prompt import Prompt
from copilot.context.working_state import WorkingState
from copilot.events import Event
from copilot.text import tagged, weight_of
from copilot.workspace.files import Workspace
from copilot.workspace.syntax import language_of
from copilot.workspace.tree import tree

BUDGET, LATER_BUDGET = 24_000, 8000  # characters, by `weight_of`
_LEAST_BUDGET = 500
_TREE_SHARE, _STATE_SHARE = 1 / 16, 1 / 40
_DIFF_HEADER_CHARS = 5000


def prepare_head_start(
    workspace: Workspace, prompt: Prompt, cancel: CancelToken, *, is_long_wait: bool
) -> Generator[Event, None, None]:
    """Use the wait for the model to load the ranking and, if the wait is long, to fill its index and caches."""
    query = query_of(prompt.masked(workspace.masker.apart()))
    if not query.is_small_talk:
        from copilot.context.finding.ranking import rank

        if is_long_wait:
            yield from rank(workspace, query, cancel)


def first_head_start(
    workspace: Workspace, prompt: Prompt, room: int, cancel: CancelToken, *, with_tree: bool = True
) -> Generator[Event, None, str]:
    """For the request that opens a conversation. It weighs `room` at most."""
    budget = min(BUDGET, room)
    if budget < _LEAST_BUDGET:
        return ""
    query = query_of(prompt)
    state = WorkingState(workspace, is_wanted=not query.is_small_talk)
    parts = []
    if with_tree:
        listing = tagged("project_files", tree(workspace, "", 3, max(int(budget * _TREE_SHARE), 300)))
        parts = [listing] if weight_of(listing) < budget * 0.9 else []
    code = []
    if not query.is_small_talk:
        from copilot.context.finding.context import code_for

        left = budget - _weight(parts) - int(budget * _STATE_SHARE) - 2
        skipped, held = _attached_paths(prompt), _lines_of(prompt.attached)
        code = yield from code_for(workspace, query, left, cancel, skipped=skipped, held=held)
    return "\n\n".join(filter(None, [*parts, state.text(int(budget * _STATE_SHARE), cancel), *code]))


def later_head_start(
    workspace: Workspace, prompt: Prompt, room: int, cancel: CancelToken, history: Collection[str]
) -> Generator[Event, None, str]:
    """For a later request: something only if it clearly points at code that the texts of `history` do not hold."""
    query = query_of(prompt)
    if room < _LEAST_BUDGET or not (query.names or query.mentions or len(query.title_terms) > 1):
        return ""
    from copilot.context.finding.context import new_code_for

    held = _lines_of([*history, *prompt.attached])
    budget = min(LATER_BUDGET, room)
    code = yield from new_code_for(workspace, query, budget, cancel, skipped=_attached_paths(prompt), held=held)
    return "\n\n".join(code)


def query_of(prompt: Prompt) -> Query:
    """The user's words, and the reports and output that come with them. Code and diffs speak for themselves."""
    texts = [re.sub(r"(?<!\S)@\S+", "", prompt.text) if prompt.attached else prompt.text]
    has_code = False
    for attached in prompt.attached:
        if attached.startswith("<folder") or language_of(_path_of(attached)):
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


def _path_of(attached: str) -> str:
    found = re.match(r'<file path="([^"]*)"', attached)
    return found[1] if found else ""


def _attached_paths(prompt: Prompt) -> set[str]:
    """Also of the files that are attached in part, since the user has chosen that part."""
    return {*prompt.paths, *map(_path_of, prompt.attached)}


def _lines_of(texts: Collection[str]) -> set[str]:
    return {line for text in texts for line in text.splitlines()}


def _weight(parts: list[str]) -> int:
    return sum(weight_of(part) + 2 for part in parts)

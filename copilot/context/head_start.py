"""What a request shows unasked: the code that the prompt is about, further leads, git's state and a tree."""

import re
from collections.abc import Collection, Generator

from copilot.context.prompt import Prompt
from copilot.context.survey import Survey, path_of
from copilot.events import Event
from copilot.text import tagged, weight_of
from copilot.workspace.tree import tree

BUDGET, LATER_BUDGET = 24_000, 8000  # characters, by `weight_of`
_LEAST_BUDGET = 500
_TREE_SHARE, _STATE_SHARE = 1 / 16, 1 / 40


def first_head_start(survey: Survey, room: int, *, with_tree: bool = True) -> Generator[Event, None, str]:
    """For the request that opens a conversation. It weighs `room` at most."""
    budget = min(BUDGET, room)
    if budget < _LEAST_BUDGET:
        return ""
    workspace, prompt, state = survey.workspace, survey.prompt, survey.state()
    parts = []
    if with_tree:
        listing = tagged("project_files", tree(workspace, "", 3, max(int(budget * _TREE_SHARE), 300)))
        parts = [listing] if weight_of(listing) < budget * 0.9 else []
    code = []
    if not survey.query.is_small_talk:
        from copilot.context.finding.context import code_for

        left = budget - _weight(parts) - int(budget * _STATE_SHARE) - 2
        ranking = yield from survey.ranking()
        code = code_for(workspace, ranking, left, skipped=_attached_paths(prompt), held=_lines_of(prompt.attached))
    return "\n\n".join(filter(None, [*parts, state.text(int(budget * _STATE_SHARE), survey.cancel), *code]))


def later_head_start(survey: Survey, room: int, history: Collection[str]) -> Generator[Event, None, str]:
    """For a later request: something only if it clearly points at code that the texts of `history` do not hold."""
    prompt, query = survey.prompt, survey.query
    if room < _LEAST_BUDGET or not (query.names or query.mentions or len(query.title_terms) > 1):
        return ""
    from copilot.context.finding.context import new_code_for

    held = _lines_of([*history, *prompt.attached])
    budget = min(LATER_BUDGET, room)
    ranking = yield from survey.ranking()
    return "\n\n".join(new_code_for(survey.workspace, ranking, budget, skipped=_attached_paths(prompt), held=held))


def _attached_paths(prompt: Prompt) -> set[str]:
    """Also of the files that are attached in part, since the user has chosen that part, and of a skill that is sent."""
    return {*prompt.paths, *map(path_of, prompt.attached), *re.findall(r'^<skill path="([^"]*)"', prompt.text)}


def _lines_of(texts: Collection[str]) -> set[str]:
    return {line for text in texts for line in text.splitlines()}


def _weight(parts: list[str]) -> int:
    return sum(weight_of(part) + 2 for part in parts)

"""The little code that a small model is shown. On a CPU, every token of it is felt."""

import re
from collections.abc import Generator

from copilot.cancel import CancelToken
from copilot.context.finding.confidence import Confidence
from copilot.context.finding.passages import Passage, passages_of, quoted_path
from copilot.context.finding.query import parse_query
from copilot.context.finding.ranking import Ranking, rank
from copilot.context.prompt import Prompt
from copilot.context.survey import query_of
from copilot.events import Event
from copilot.text import fenced, weight_of
from copilot.workspace.files import Workspace
from copilot.workspace.syntax import language_of

_FOLLOW_UP_TERMS = 3
_NAMED_PIECES, _NAMED_BONUS = 3, 2.0

Found = Generator[Event, None, list[Passage]]


def with_search_words(prompt: Prompt, english: str, earlier: str) -> Prompt:
    """The prompt to search by. One that says little, such as "no, make it 6", is about the `earlier` message."""
    query = query_of(prompt)
    is_follow_up = len(query.title_terms) <= _FOLLOW_UP_TERMS and not (query.names or query.mentions)
    return prompt._replace(
        text=" ".join([prompt.text, "" if english == prompt.text else english, earlier if is_follow_up else ""])
    )


class Excerpts:
    """The best passage comes last, next to the request, where a model heeds it most."""

    def __init__(self, workspace: Workspace, budget: int, cancel: CancelToken) -> None:
        self._workspace, self._budget, self._cancel = workspace, budget, cancel

    def to_read(self, prompt: Prompt) -> Found:
        """Where little is found, it adds the code most like the best, which may set a constant that this only names."""
        passages = yield from self.best(prompt)
        room = self._budget // 2 - sum(weight_of(passage.tagged) for passage in passages)
        if not passages or room <= 0:
            return passages
        words = " ".join(without_numbers(passages[-1].text).split())
        ranking = yield from rank(self._workspace, parse_query(words), self._cancel)
        shown = {*prompt.paths, *(passage.path for passage in passages)}
        others = ranking._replace(pieces=[scored for scored in ranking.pieces if scored.path not in shown], pointers=[])
        return passages_of(self._workspace, others, room)[:1] + passages

    def best(self, prompt: Prompt) -> Found:
        ranking = yield from rank(self._workspace, query_of(prompt), self._cancel)
        if prompt.attached and ranking.confidence < Confidence.SURE:  # what the user attached is what they mean
            return []
        ranking = _named_first(ranking, prompt.text)
        return passages_of(self._workspace, ranking, self._budget, skipped=prompt.paths)[::-1]


def _named_first(ranking: Ranking, text: str) -> Ranking:
    """Favour the definitions that `text` spells exactly. There is room for too few pieces to risk leaving one out."""
    names = set(re.findall(r"\w+", text, re.ASCII)) & set(ranking.query.names.values())
    named = [
        scored._replace(score=ranking.pieces[0].score + _NAMED_BONUS)
        for scored in ranking.pieces
        if scored.piece.definition and scored.piece.definition.name in names
    ][:_NAMED_PIECES]
    pointed_at = [pointer.path for pointer in ranking.pointers]
    files = dict.fromkeys([*pointed_at, *(scored.path for scored in named), *ranking.files])
    return ranking._replace(pieces=named + ranking.pieces, files=list(files))


def as_shown(passage: Passage) -> str:
    """In Markdown, as small models have mostly seen code."""
    return f"{quoted_path(passage.path)}:\n{fenced(without_numbers(passage.text), language_of(passage.path) or '')}"


def without_numbers(text: str) -> str:
    """A small model that quotes numbered lines quotes the numbers too."""
    return re.sub(r"(?m)^\d+\t", "", text)

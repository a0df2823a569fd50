"""A ranking as parts of a request: passages, then the next leads by name."""

import re
from collections.abc import Collection

from copilot.context.finding.confidence import Confidence
from copilot.context.finding.passages import Passage, is_held, passages_of, quoted_path
from copilot.context.finding.places import places_of
from copilot.context.finding.ranking import Ranking
from copilot.text import shorten, tagged, weight_of
from copilot.workspace.files import Workspace

_LEADS_SHARE = 1 / 30
_DOUBTFUL_BUDGET = 2500
_MAX_LEADS = 12
_INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:\.claude/|\.agents/|\.github/prompts/|(?:AGENTS|CLAUDE|copilot-instructions)\.md$)"
)


def code_for(
    workspace: Workspace, ranking: Ranking, budget: int, *, skipped: Collection[str], held: set[str]
) -> list[str]:
    """The parts weigh `budget` at most, with a blank line after each."""
    if ranking.confidence == Confidence.NONE:
        return []
    skipped = {*skipped, *_instructions_in(ranking)}
    for_leads = max(int(budget * _LEADS_SHARE), min(budget // 5, 200))
    room = min(budget, _DOUBTFUL_BUDGET) if ranking.confidence == Confidence.SOME else budget
    passages = passages_of(workspace, ranking, room - for_leads, skipped=skipped, held=held)
    return [*(passage.tagged for passage in passages), *_leads(ranking, passages, skipped, for_leads)]


def new_code_for(
    workspace: Workspace, ranking: Ranking, budget: int, *, skipped: Collection[str], held: set[str]
) -> list[str]:
    """The same, but nothing unless the query surely points at code and the model lacks the best of it."""
    if ranking.confidence < Confidence.SURE:
        return []
    skipped = {*skipped, *_instructions_in(ranking)}
    wanted = [(path, piece) for path, piece, *_ in ranking.pieces[:1]]
    wanted += [(path, ranking.outlines[path].piece_at(first)) for path, first, *_ in ranking.pointers if first]
    if all(
        path in skipped or is_held(ranking.outlines[path].lines, range(piece.first, piece.last + 1), held)
        for path, piece in wanted
    ):
        return []
    return [passage.tagged for passage in passages_of(workspace, ranking, budget, skipped=skipped, held=held)]


def _instructions_in(ranking: Ranking) -> set[str]:
    """Instructions, commands and skills reach the model in their own ways, unless the query names one."""
    return set(filter(_INSTRUCTIONS.search, ranking.files)) - {pointer.path for pointer in ranking.pointers}


def _leads(ranking: Ranking, passages: list[Passage], skipped: Collection[str], budget: int) -> list[str]:
    shown = {passage.path: passage for passage in passages}
    leads = [
        f"{quoted_path(place.path)}:{place.first}-{place.last} {shorten(place.name, 80)}".rstrip()
        for place in places_of(ranking)
        if place.path not in skipped and not (place.path in shown and shown[place.path].shows(place.line, place.line))
    ]
    leads += [quoted_path(path) for path in ranking.files if path not in ranking.outlines and path not in skipped]
    leads = leads[:_MAX_LEADS]
    while leads and weight_of(text := tagged("further_leads", "\n".join(leads))) + 2 > budget:
        leads.pop()
    return [text] if leads else []

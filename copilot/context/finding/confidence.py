"""Whether a text is about this project's code at all. Nearly any text matches something in a large project."""

from enum import IntEnum
from itertools import pairwise

from copilot.context.finding.file_scores import FileScorer
from copilot.context.finding.pieces import Outline, Piece
from copilot.context.finding.query import Query
from copilot.context.finding.terms import terms_in

_RARE_WORD, _RARE_PHRASE = 0.5, 2.0  # sums of rarities, where a term that one file has counts about 1


class Confidence(IntEnum):
    NONE = 0
    SOME = 1
    LIKELY = 2
    SURE = 3  # it names a file or a definition, or spells out a definition's name in words


def confidence_in(query: Query, scorer: FileScorer, best: list[tuple[str, Outline, Piece]]) -> Confidence:
    """Judged by the names in the query, by how much of it is the project's vocabulary, and by the `best` pieces."""
    if any(scorer.definers[key] for key, name in query.names.items() if not (name.isalpha() and name.istitle())):
        return Confidence.SURE
    terms = set(terms_in(query.text))
    familiar = sum(map(scorer.is_in_a_name, terms)) / (len(terms) or 1)
    found = max((_judged(query, scorer, familiar, *place) for place in best), default=Confidence.NONE)
    return Confidence.SOME if query.has_subject and found == Confidence.LIKELY else found


def _judged(query: Query, scorer: FileScorer, familiar: float, path: str, outline: Outline, piece: Piece) -> Confidence:
    title = set(query.title_terms)
    name = terms_in(piece.definition.full_name) if piece.definition else []
    if not set(pairwise(query.title_terms)).isdisjoint(pairwise(name)):
        return Confidence.SURE
    held = set(terms_in(outline.text_of(piece)))
    # A term of the title counts once for being in the piece, and again for being in its name or path.
    labels = title.intersection(name + terms_in(path))
    if not piece.definition:
        labels |= {term for term in title & held if scorer.is_in_a_name(term, path)}
    points = len(labels) + len(labels | title & held)
    rare = sum(scorer.rarities.get(term, 0) for term in query.terms if term in held)
    is_its_name = labels == title and rare >= _RARE_WORD
    if (points >= 4 and familiar >= 0.25) or (points >= 3 and familiar >= 0.7) or rare >= _RARE_PHRASE or is_its_name:
        return Confidence.LIKELY
    is_possible = points >= 3 or (points >= 2 and rare >= _RARE_WORD) or (points and familiar >= 0.5) or title <= held
    return Confidence.SOME if is_possible else Confidence.NONE

"""A ranking as a list of places, for a person or a model to follow."""

from collections import Counter

from copilot.context.finding.piece_scores import WEIGHTS
from copilot.context.finding.pieces import Outline, Piece
from copilot.context.finding.ranking import Ranking, Scored
from copilot.context.finding.terms import terms_in
from copilot.named_tuple import NamedTuple
from copilot.text import one_line

_PLACES_A_FILE = 3
_WORTH_LISTING = 1.5  # how far a further place of a file may score below the best of all


class Place(NamedTuple):
    path: str
    first: int  # lines, counted from 1
    last: int
    name: str  # of the definition, as `Cart.total`; empty between definitions
    line: int  # the one to go to: the line that the query cites, the definition's heading, or the best match
    heading: str


def places_of(ranking: Ranking) -> list[Place]:
    """Best first: the lines that the query opens with, and then the best one to three places of each file."""
    found = _cited(ranking) if ranking.query.opens_with_line else {}
    counts = Counter(path for path, _ in found)
    pieces = sorted(ranking.pieces, key=_own_score, reverse=True)
    for path in ranking.files:
        for scored in _matching(ranking, pieces, path):
            is_minor = counts[path] and _own_score(scored) < _own_score(pieces[0]) - _WORTH_LISTING
            if is_minor or counts[path] >= _PLACES_A_FILE:
                break
            place = _place(ranking, path, scored.piece)
            if found.setdefault((path, place.first), place) is place:
                counts[path] += 1
    return list(found.values())


def _cited(ranking: Ranking) -> dict[tuple[str, int], Place]:
    """By path and own first line. Each is widened to the cited lines, which may be a comment above a definition."""
    found: dict[tuple[str, int], Place] = {}
    for path, first, last, *_ in ranking.pointers:
        if first:
            place = _place(ranking, path, ranking.outlines[path].piece_at(first))
            known = found.get((path, place.first), place._replace(line=first))
            found[path, place.first] = known._replace(first=min(known.first, first), last=max(known.last, first, last))
    return found


def _own_score(scored: Scored) -> float:
    """A file's imports are worth showing to a model, since many changes add one, but they are no place to go to."""
    return scored.score - WEIGHTS.is_top * scored.evidence.is_top


def _matching(ranking: Ranking, pieces: list[Scored], path: str) -> list[Scored]:
    """The pieces of a file that have something of the query or, if only its path has, its first."""
    own = [scored for scored in pieces if scored.path == path]
    matching = [scored for scored in own if scored.evidence.text or scored.evidence.named or scored.evidence.frame]
    is_named = any(pointer.path == path for pointer in ranking.pointers)
    if matching or not (is_named or ranking.query.terms.keys() & terms_in(path)):
        return matching
    return [scored for scored in own if scored.piece.first == 1]


def _place(ranking: Ranking, path: str, piece: Piece) -> Place:
    if found := piece.definition:
        return Place(path, found.first, found.last, found.full_name, found.line, found.heading)
    outline = ranking.outlines[path]
    line = _best_line(outline, piece, ranking.query.terms)
    return Place(path, piece.first, piece.last, "", line, one_line(outline.lines[line - 1], 120))


def _best_line(outline: Outline, piece: Piece, weights: dict[str, float]) -> int:
    def score(number: int) -> float:
        return sum(weights.get(term, 0) for term in dict.fromkeys(terms_in(outline.lines[number - 1])))

    return max(range(piece.first, piece.last + 1), key=score)

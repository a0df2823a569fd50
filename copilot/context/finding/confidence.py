"""Whether a text is about this project's code at all. Nearly any text matches something in a large project."""

from enum import IntEnum

from copilot.context.finding.file_scores import FileScorer
from copilot.context.finding.pieces import Outline, Piece
from copilot.context.finding.query import Query
from copilot.context.finding.terms import terms_in


class Confidence(IntEnum):
    NONE = 0
    SOME = 1
    LIKELY = 2
    SURE = 3  # it names a file or a definition, or spells out a definition's name in words


def confidence_in(query: Query, scorer: FileScorer, best: list[tuple[str, Outline, Piece]]) -> Confidence:
    """Judged by the names in the query, and by how much of its title the `best` pieces have."""
    title = dict.fromkeys(query.title_terms)
    if any(scorer.definers[key] for key, name in query.names.items() if not name.isalpha() or not name.istitle()):
        return Confidence.SURE
    if query.has_subject:
        return Confidence.NONE
    found = Confidence.NONE
    for path, outline, piece in best:
        name = set(terms_in(piece.definition.name if piece.definition else "")[:-1])
        if len(name) > 1 and name <= title.keys():
            return Confidence.SURE
        labels = title.keys() & terms_in(f"{path} {piece.definition.full_name if piece.definition else ''}")
        matched = labels | title.keys() & terms_in(outline.text_of(piece))
        share = (len(matched) + len(labels)) / (len(title) or 1)
        if share >= 0.8 and len(matched) > 1:
            found = Confidence.LIKELY
        elif share >= 0.6 or len(matched) > 2:
            found = max(found, Confidence.SOME)
    return found

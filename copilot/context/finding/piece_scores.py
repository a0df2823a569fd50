"""The second pass: the pieces of the best files, scored from their text as it is now."""

import math
from collections import Counter, defaultdict
from itertools import pairwise

from copilot.context.finding.file_scores import FileScorer, rarity
from copilot.context.finding.kinds import Kind, kind_of
from copilot.context.finding.pieces import Outline, Piece
from copilot.context.finding.pointers import Pointer
from copilot.context.finding.query import Query
from copilot.context.finding.terms import name_key, terms_in
from copilot.named_tuple import NamedTuple
from copilot.workspace.syntax import Definition

_SATURATION, _LENGTH_SHARE = 1.2, 0.6  # BM25's k1 and b
_USUAL_PIECE_TERMS, _USUAL_DEFINITION_TERMS = 80, 160


class PieceEvidence(NamedTuple):
    text: float  # BM25 among these pieces, as a share of the best one's
    definition: float  # the same for the whole definition that it is part of
    name_terms: float  # the same for that definition's name
    title_pairs: float  # it has terms side by side as the title does
    pairs: float  # or as the rest does, such as a quoted message
    named: float  # the query names the definition
    owner_named: float
    frame: float
    size: float
    is_comment: float
    is_top: float  # of its file, where the imports are
    is_loose: float  # outside any function


WEIGHTS = PieceEvidence(
    text=1.6,
    definition=1.9,
    name_terms=1.7,
    title_pairs=0,
    pairs=0.6,
    named=0.9,
    owner_named=1.1,
    frame=1.3,
    size=0.45,
    is_comment=-2.8,
    is_top=1.6,
    is_loose=-0.6,
)


class Counted(NamedTuple):
    """What a piece has of the query."""

    terms: Counter[str]
    length: int
    pairs: list[tuple[str, str]]


class PieceScorer:
    def __init__(self, query: Query, files: FileScorer, outlines: dict[str, Outline], frames: list[Pointer]) -> None:
        self._query, self._files, self._outlines, self._frames = query, files, outlines, frames
        self._pairs = set(pairwise(terms_in(query.text)))
        self._title_pairs = set(pairwise(query.title_terms))
        self.counted = {
            path: [self._count(outline.text_of(piece)) for piece in outline.pieces]
            for path, outline in outlines.items()
        }
        every = [counted for in_file in self.counted.values() for counted in in_file]
        spread = Counter(term for counted in every for term in counted.terms)
        self._weights = {term: weight * rarity(spread[term], len(every)) for term, weight in files.weights.items()}

    def _count(self, text: str) -> Counted:
        terms = terms_in(text)
        wanted = Counter(filter(self._query.terms.__contains__, terms))
        return Counted(wanted, len(terms), sorted(self._pairs.intersection(pairwise(terms))) if len(wanted) > 1 else [])

    def evidence(self) -> dict[str, list[PieceEvidence]]:
        """For each piece of each file."""
        found = {path: self._evidence_in(path) for path in self._outlines}
        every = [piece for pieces in found.values() for piece in pieces]
        of_source = [piece for path, pieces in found.items() if kind_of(path) == Kind.SOURCE for piece in pieces]

        def scale(column: int) -> float:
            best_source, best = (max((piece[column] for piece in some), default=0) for some in (of_source, every))
            return max(best_source, best / 2) or 1

        text, definition, name = map(scale, range(3))
        return {
            path: [PieceEvidence(one[0] / text, one[1] / definition, one[2] / name, *one[3:]) for one in pieces]
            for path, pieces in found.items()
        }

    def _evidence_in(self, path: str) -> list[PieceEvidence]:
        outline = self._outlines[path]
        parts = defaultdict(list)
        for piece, counted in zip(outline.pieces, self.counted[path], strict=True):
            parts[piece.definition].append(counted)
        of_definition = {found: self._of_definition(found, counted) for found, counted in parts.items() if found}
        owners = {definition.owner for definition in of_definition}
        frames = [(depth, frame) for depth, frame in enumerate(self._frames, 1) if frame.path == path]
        found = []
        for piece, counted in zip(outline.pieces, self.counted[path], strict=True):
            text = self._bm25(counted.terms, counted.length / _USUAL_PIECE_TERMS)
            whole, name_terms, named, owner_named = (
                of_definition[piece.definition] if piece.definition else (text, 0, 0, 0)
            )
            found.append(
                PieceEvidence(
                    text=text,
                    definition=whole,
                    name_terms=name_terms,
                    title_pairs=self._pair_score([pair for pair in counted.pairs if pair in self._title_pairs]),
                    pairs=self._pair_score(counted.pairs),
                    named=named,
                    owner_named=owner_named,
                    frame=_frame_score(piece, frames),
                    size=math.log(20 + len(outline.text_of(piece))),
                    is_comment=piece.is_comment,
                    is_top=piece.first == 1,
                    is_loose=not piece.definition or piece.definition.full_name in owners,
                )
            )
        return found

    def _of_definition(self, definition: Definition, parts: list[Counted]) -> tuple[float, float, float, float]:
        terms: Counter[str] = Counter()
        for part in parts:
            terms.update(part.terms)
        in_name = dict.fromkeys(terms_in(definition.full_name))
        return (
            self._bm25(terms, sum(part.length for part in parts) / _USUAL_DEFINITION_TERMS),
            sum(self._weights.get(term, 0) for term in in_name) / math.sqrt(len(in_name) or 1),
            self._naming(definition.name),
            self._naming(definition.owner.rpartition(".")[2]),
        )

    def _naming(self, name: str) -> float:
        key = name_key(name)
        return math.sqrt(self._files.name_weight(key)) * (1 if key in self._query.title_names else 0.3)

    def _bm25(self, counts: Counter[str], relative_length: float) -> float:
        damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * relative_length)
        return sum(self._weights[term] * count / (count + damping) for term, count in counts.items())

    def _pair_score(self, pairs: list[tuple[str, str]]) -> float:
        rarities = self._files.rarities
        return math.log1p(6 * sum(min(rarities.get(first, 0), rarities.get(second, 0)) for first, second in pairs))


def _frame_score(piece: Piece, frames: list[tuple[int, Pointer]]) -> float:
    return next((1 / math.sqrt(depth) for depth, frame in frames if piece.first <= frame.first <= piece.last), 0)

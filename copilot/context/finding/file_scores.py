"""The first pass: every file, scored from the index alone."""

import math
from collections import Counter, defaultdict

from copilot.context.finding.index import Field, Index
from copilot.context.finding.kinds import Kind, kind_of, kinds_asked_for, without_ending
from copilot.context.finding.pointers import Pointer
from copilot.context.finding.query import Query
from copilot.context.finding.terms import terms_in
from copilot.named_tuple import NamedTuple

_MAX_TERMS = 60
_CANDIDATES = 60  # by each kind of evidence
_SATURATION, _LENGTH_SHARE = 1.8, 0.6  # BM25's k1 and b
_LEAST_TOPICALITY = 0.35
# Other files repeat the words of the source that is wanted, unless the title asks for their kind.
_HANDICAPS = {Kind.SOURCE: 0, Kind.OTHER: 0.6, Kind.TEST: 1, Kind.EXAMPLE: 1, Kind.PROSE: 1}


class FileEvidence(NamedTuple):
    text: float  # BM25, as a share of the best source file's
    defined_terms: float  # the same for the terms of the names that it defines
    defined_names: float  # it defines a word of the title
    file_name: float
    folder: float
    named: float
    frame: float  # more for an inner one
    size: float
    handicap: float


WEIGHTS = FileEvidence(
    text=6.5, defined_terms=1, defined_names=2.3, file_name=0.8, folder=1.5, named=6, frame=2.5, size=0.25, handicap=-6
)


def weighed(evidence: tuple[float, ...], weights: tuple[float, ...]) -> float:
    return sum(map(float.__mul__, map(float, evidence), weights))


def rarity(holders: int, total: int) -> float:
    """BM25's inverse document frequency, scaled to lie between 0 and about 1."""
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5)) / math.log(total + 2)


class FileScorer:
    def __init__(self, index: Index, query: Query) -> None:
        self._index, self._query = index, query
        self._kinds_asked_for = kinds_asked_for(query)
        self._total = len(index.entries)
        self._sources = {path for path, entry in index.entries.items() if entry.is_code} or set(index.entries)
        self._in_text = {term: index.counts(term) for term in query.terms}
        self._in_names = {term: index.counts(term, Field.DEFINED_TERM) for term in query.terms}
        self.weights = {term: weight * self._topicality(term) for term, weight in query.terms.items()}
        self.rarities = {term: rarity(len(found), self._total) for term, found in self._in_text.items() if found}
        self.definers = {
            key: index.counts(key, Field.DEFINED_NAME) for key in sorted({*query.names, *query.title_names})
        }

    def _topicality(self, term: str) -> float:
        """A term that the project puts in the names of things is more telling than one that only its comments use."""
        users = len(self._sources.intersection(self._in_text[term]))
        return _LEAST_TOPICALITY + min(sum(self._in_names[term].values()) / (users + 1), 1)

    def is_in_a_name(self, term: str, path: str | None = None) -> bool:
        """Whether a name that `path`, or any file, defines has this term of the query."""
        found = self._in_names.get(term, {})
        return path in found if path else bool(found)

    def evidence(self, pointers: list[Pointer]) -> dict[str, FileEvidence]:
        """For the files that any kind of evidence favours."""
        weights = {term: self.weights[term] * rare**1.3 for term, rare in self.rarities.items()}
        weights = dict(Counter(weights).most_common(_MAX_TERMS))
        columns = [
            self._bm25(weights, self._in_text),
            self._bm25(weights, self._in_names),
            self._defined_names(),
            self._path_scores(Field.FILE_NAME),
            self._path_scores(Field.FOLDER),
            *_pointed_at(pointers),
        ]
        paths = {path for column in columns for path in self._best(column)} | {pointer.path for pointer in pointers}
        return {
            path: FileEvidence._make(
                [*(column.get(path, 0) for column in columns), self._size(path), self._handicap(path)]
            )
            for path in sorted(paths)
        }

    def _best(self, scores: dict[str, float]) -> list[str]:
        order = sorted(sorted(scores), key=scores.__getitem__, reverse=True)
        return order[:_CANDIDATES] + [path for path in order if path in self._sources][:_CANDIDATES]

    def _bm25(self, weights: dict[str, float], counts: dict[str, dict[str, int]]) -> dict[str, float]:
        entries = self._index.entries
        usual = sum(entries[path].length for path in self._sources) / max(len(self._sources), 1) + 1
        fixed, for_length = _SATURATION * (1 - _LENGTH_SHARE), _SATURATION * _LENGTH_SHARE / usual
        scores: dict[str, float] = defaultdict(float)
        for term, weight in weights.items():
            for path, count in counts[term].items():
                scores[path] += weight * count / (count + fixed + for_length * entries[path].length)
        best_source = max((scores[path] for path in self._sources.intersection(scores)), default=0)
        scale = max(best_source, max(scores.values(), default=0) / 3)
        return {path: score / scale for path, score in scores.items()}

    def _defined_names(self) -> dict[str, float]:
        scores: dict[str, float] = defaultdict(float)
        for key in sorted(self._query.title_names):
            for path in self.definers[key]:
                scores[path] += self.name_weight(key)
        return {path: math.log1p(score) for path, score in scores.items()}

    def name_weight(self, key: str) -> float:
        """How surely a name of the query means a definition of that name."""
        if key not in self.definers:
            return 0
        terms = terms_in(self._query.names.get(key, key))
        rare = self.rarities.get(terms[-1], 0.1) if terms else 0.1
        return rare / math.sqrt(len(self.definers[key]) or 1) * (1 if key in self._query.names else 0.6)

    def _path_scores(self, field: Field) -> dict[str, float]:
        scores: dict[str, float] = defaultdict(float)
        for term, weight in self._query.terms.items():
            found = self._index.counts(term, field)
            weight_here = weight / 2 * rarity(len(self._sources.intersection(found)), len(self._sources))
            for path in found:
                scores[path] += weight_here
        if field == Field.FILE_NAME:  # a name that has more words matches more by chance
            for path in scores:
                scores[path] /= math.sqrt(len(terms_in(without_ending(path.rpartition("/")[2]))) or 1)
        return {path: math.log1p(score) for path, score in scores.items()}

    def _size(self, path: str) -> float:
        entry = self._index.entries.get(path)
        return math.log(20 + (entry.length if entry else 0))

    def _handicap(self, path: str) -> float:
        kind = kind_of(path)
        return _HANDICAPS.get(kind, 1.2) * (0.1 if kind in self._kinds_asked_for else 1)


def _pointed_at(pointers: list[Pointer]) -> tuple[dict[str, float], dict[str, float]]:
    named = {pointer.path: 1 / pointer.namesakes for pointer in pointers if not pointer.first}
    frames: dict[str, float] = {}
    for depth, pointer in enumerate([pointer for pointer in pointers if pointer.first], 1):
        frames.setdefault(pointer.path, 1 / depth / pointer.namesakes)
    return named, frames

"""The passages that best match a prompt's words, for models too small to search well themselves."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from copilot.text import bare_lines
from copilot.workspace.syntax import definitions

WHOLE_FILE_CHARS = 900  # a file this short is one passage
_FILES_PARSED = 6
_PASSAGE_LINES, _LOOSE_LINES = 45, 8
_WORTH_SHOWING = 0.7  # of the best passage's score


class Place(NamedTuple):
    path: str
    first: int = 1
    last: int | None = None  # None: the file's end


def stems(text: str) -> list[str]:
    """The parts of words and identifiers, cut so that `retries`, `retry` and `maxRetry` meet."""
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)
    return [re.sub(r"(?<=...)(ing|ies|ed|es|s|y|e)$", "", part.lower())[:6] for part in parts if len(part) > 1]


def ranked(words: list[str], texts: dict[str, str]) -> list[Place]:
    """The best passages of `texts`, by path, scored much as BM25 does."""
    wanted = set(stems(" ".join(words)))
    holding = {path: {stem for stem in wanted if stem in lower} for path, lower in _lowered(texts)}
    spread = Counter(stem for found in holding.values() for stem in found)
    best_files = sorted(texts, key=lambda path: -_weight(path) * sum(1 / spread[stem] for stem in holding[path]))
    passages = {}
    for path in best_files[:_FILES_PARSED]:
        lines = bare_lines(texts[path])
        for first, last in _passages(path, texts[path], len(lines)):
            passages[Place(path, first, last)] = Counter(stems("\n".join([path, *lines[first - 1 : last]])))
    spread = Counter(stem for counts in passages.values() for stem in wanted & counts.keys())

    def score(place: Place) -> float:
        counts = passages[place]
        damping = 0.6 + counts.total() / 150
        return _weight(place.path) * sum(
            math.log(1 + len(passages) / spread[stem]) * counts[stem] / (counts[stem] + damping)
            for stem in wanted & counts.keys()
        )

    order = sorted(passages, key=score, reverse=True)
    return [place for place in order if score(place) > _WORTH_SHOWING * score(order[0])]


def _lowered(texts: dict[str, str]) -> Iterator[tuple[str, str]]:
    return ((path, f"{path}\n{text}".lower()) for path, text in texts.items())


def _weight(path: str) -> float:
    """Tests and prose repeat the words of the code that is wanted."""
    return 0.6 if "test" in path.lower() or path.endswith((".md", ".rst", ".txt")) else 1


def _passages(path: str, text: str, line_count: int) -> Iterator[tuple[int, int]]:
    """Each definition that is short enough, and what lies between them in small pieces."""
    if len(text) <= WHOLE_FILE_CHARS:
        yield 1, line_count
        return
    at = 1
    short = [
        (found.first, found.last) for found in definitions(path, text) if found.last - found.first < _PASSAGE_LINES
    ]
    for first, last in [*short, (line_count + 1, line_count)]:
        if first >= at:
            yield from ((start, min(start + _LOOSE_LINES, first) - 1) for start in range(at, first, _LOOSE_LINES))
            if first <= last:
                yield first, last
            at = last + 1

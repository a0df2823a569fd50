"""A ranking's best lines, numbered as `read_file` numbers them, within a budget."""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from copilot.context.finding.corpus import shown_text
from copilot.context.finding.ranking import Ranking, Scored
from copilot.named_tuple import NamedTuple
from copilot.text import bare_lines, printable, shorten, tagged, weight_of
from copilot.workspace.files import Workspace

GAP = "..."
_MAX_LINE_CHARS = 400
_CITED_LINES, _AROUND_CITED = 5, 4  # how many cited lines are shown, and the lines on either side of each
_CITED_SHARE = 0.6  # of the budget, for cited lines and named files
_WORTH_SHOWING = 6.0  # how far a piece may score below the best
_MAX_PIECES = 400
_FILE_OVERHEAD = 70  # characters round a passage, beside its path


class Passage(NamedTuple):
    path: str
    ranges: list[tuple[int, int]]  # the first and last of each run of lines shown
    text: str  # numbered lines, with `GAP` between the runs
    line_count: int  # of the whole file

    @property
    def tagged(self) -> str:
        part = "" if self.ranges == [(1, self.line_count)] else f"some of {self.line_count} lines"
        return tagged("file", self.text, path=quoted_path(self.path), shown=part)

    def shows(self, first: int, last: int) -> bool:
        return any(start <= first and last <= end for start, end in self.ranges)


def quoted_path(path: str) -> str:
    return printable(path).replace("\n", "\\n").replace('"', '\\"')


def passages_of(
    workspace: Workspace, ranking: Ranking, budget: int, *, skipped: Collection[str] = (), held: Collection[str] = ()
) -> list[Passage]:
    """One for each file shown, best first. Their `tagged` texts, with a blank line after each, weigh `budget` at most.

    `skipped` are paths, and `held` are lines, bare or numbered, that the model already has.
    """
    page = _Page(workspace, ranking, skipped, held)
    for path, numbers in _cited(ranking, budget):
        page.add(path, numbers, int(budget * _CITED_SHARE))
    best = ranking.pieces[:_MAX_PIECES]
    worthy = [scored for scored in best if scored.score > best[0].score - _WORTH_SHOWING]
    worthy.sort(key=lambda scored: -_worth(ranking, scored))
    for path, piece, *_ in best[:1] + worthy:
        page.add(path, range(piece.first, piece.last + 1), budget)
    cited = [pointer.path for pointer in ranking.pointers if pointer.first]
    return [page.passage(path) for path in dict.fromkeys(cited + ranking.files) if page.shown.get(path)]


def _worth(ranking: Ranking, scored: Scored) -> float:
    """How likely a piece is to be wanted, for the room that it takes."""
    return scored.score - math.log(60 + len(ranking.outlines[scored.path].text_of(scored.piece)))


def _cited(ranking: Ranking, budget: int) -> Iterator[tuple[str, Iterable[int]]]:
    """What the query points at: the lines themselves, then short named files, then the code round the lines."""
    frames = [pointer for pointer in ranking.pointers if pointer.first][:_CITED_LINES]
    for path, first, last, *_ in frames:
        yield path, [first]
        yield path, range(max(first - _AROUND_CITED, 1), last + _AROUND_CITED + 1)
    for path, first, *_ in ranking.pointers:
        lines = ranking.outlines[path].lines
        if not first and sum(map(len, lines)) < budget * (0.15 if ranking.query.is_report else _CITED_SHARE):
            yield path, range(1, len(lines) + 1)
    for path, first, *_ in [] if ranking.query.is_report else frames:
        piece = ranking.outlines[path].piece_at(first)
        yield path, range(piece.first, piece.last + 1)


class _Page:
    """The lines chosen so far, and what they weigh."""

    def __init__(self, workspace: Workspace, ranking: Ranking, skipped: Collection[str], held: Collection[str]) -> None:
        self._workspace, self._ranking, self._skipped, self._held = workspace, ranking, skipped, held
        self._lines: dict[str, list[str]] = {}
        self._weight = 0
        self.shown: dict[str, set[int]] = {}

    def add(self, path: str, numbers: Iterable[int], limit: int) -> None:
        """Show these lines, under the headings of the definitions round them, if all that fits."""
        outline, shown = self._ranking.outlines[path], self.shown.get(path, set())
        new = {number for number in numbers if number <= len(outline.lines)} - shown
        if not new or len(new) * 3 > limit - self._weight or is_held(outline.lines, new, self._held):
            return
        new |= set(outline.headings_over(min(new))) - shown
        weight = sum(weight_of(_numbered(number, outline.lines)) + 1 for number in new)
        weight += sum(len(GAP) + 1 for number in new if number - 1 not in new and number - 1 not in shown)
        weight += 0 if shown else weight_of(quoted_path(path)) + _FILE_OVERHEAD
        if self._weight + weight <= limit and self._may_show(path):
            self.shown[path] = shown | new
            self._weight += weight

    def _may_show(self, path: str) -> bool:
        """Reading it again tells the run's masker of its secrets, so that they are counted and can turn back."""
        if path not in self._lines:
            is_left_out = path in self._skipped or self._workspace.unsaved_text(path) is not None
            text = "" if is_left_out else shown_text(self._workspace, self._workspace.masker, path)
            self._lines[path] = bare_lines(text)
        return len(self._lines[path]) == len(self._ranking.outlines[path].lines)

    def passage(self, path: str) -> Passage:
        lines = self._lines[path]
        counted = groupby(enumerate(sorted(self.shown[path])), key=lambda pair: pair[1] - pair[0])
        runs = [[number for _, number in run] for _, run in counted]
        text = f"\n{GAP}\n".join("\n".join(_numbered(number, lines) for number in run) for run in runs)
        return Passage(path, [(run[0], run[-1]) for run in runs], text, len(lines))


def is_held(lines: list[str], numbers: Iterable[int], held: Collection[str]) -> bool:
    return bool(held) and all(
        lines[number - 1] in held or _numbered(number, lines) in held for number in numbers if lines[number - 1].strip()
    )


def _numbered(number: int, lines: list[str]) -> str:
    return f"{number}\t{shorten(lines[number - 1], _MAX_LINE_CHARS)}"

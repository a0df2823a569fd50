"""Finding the lines that match a pattern, in time linear in the text."""

from collections.abc import Iterable, Iterator
from itertools import islice

from copilot.errors import Refusal
from copilot.named_tuple import NamedTuple
from copilot.patch.notebook import is_notebook
from copilot.workspace.search.pattern import Pattern, Reading
from copilot.workspace.search.prefilter import Prefilter
from copilot.workspace.search.scope import Scope
from copilot.workspace.shown import Shown, current, from_bytes

MAX_HITS = 200  # located in one file; more are only counted
LONG_LINE = 240  # a longer line is shown as windows round its matches
_COUNTED_HITS = 20_000  # in one file
_WINDOWS = 4  # in one line
# A pattern across lines may read to the file's end for each hit, so its hits are limited to this many bytes in all.
_ACROSS_LINES_BYTES = 1_000_000_000


class Hit(NamedTuple):
    first: int  # lines, counted from 0
    last: int
    columns: tuple[int, ...]  # where matches start in the first line, far enough apart to need a window each
    has_more: bool  # further matches in that line


class FileHits(NamedTuple):
    path: str
    shown: Shown
    hits: list[Hit]
    total: int
    is_counted: bool  # whether `total` is all of them


class Search:
    """Only masked text is ever matched."""

    def __init__(self, scope: Scope, readings: list[Reading]) -> None:
        self._scope, self._readings = scope, readings
        self._prefilter = Prefilter([reading.pattern for reading in readings])
        self.reading: Reading | None = None  # the one that found something

    def run(self, paths: Iterable[str] | None = None) -> Iterator[FileHits]:
        """The hits of the first reading that has any, in `paths` or else the whole scope."""
        if paths is None:
            paths = self._scope.candidates(self._prefilter)
        for reading in self._readings:
            admitted = []
            for path in paths:
                if not (shown := self._text_of(path)):
                    continue
                admitted.append(path)
                if shown.guess:
                    self._scope.guessed[path] = None
                data = shown.text.encode(errors="replace")
                # Asking the prefilter again makes the result depend on the masked text alone, whatever it overlooks.
                if self._prefilter.admits(data) and (found := _hits_in(path, shown, data, reading.pattern)):
                    self.reading = reading
                    yield found
            if self.reading:
                return
            paths = admitted

    def _text_of(self, path: str) -> Shown | None:
        """None if the file cannot match."""
        workspace = self._scope.workspace
        self._scope.cancel.raise_if_cancelled()
        if self._scope.is_one_file:
            return current(workspace, path)
        try:
            data = workspace.read_bytes(path)
        except (OSError, Refusal):
            self._scope.skipped[path] = None
            return None
        return from_bytes(workspace.masker, path, data) if self._prefilter.admits(data) or is_notebook(path) else None


def _hits_in(path: str, shown: Shown, data: bytes, pattern: Pattern) -> FileHits | None:
    limit = _COUNTED_HITS
    if pattern.spans_lines:
        limit = min(limit, max(_ACROSS_LINES_BYTES // (len(data) + 1), 10))
    spans = list(islice(_matches(data, pattern), limit + 1))
    hits = []
    line = counted_to = 0
    for start, end in spans[:MAX_HITS]:
        line += data.count(b"\n", counted_to, start)
        counted_to = start
        columns = _columns(data, start, pattern)
        last = line + data.count(b"\n", start, max(end - 1, start))
        hits.append(Hit(line, last, tuple(columns[:_WINDOWS]), len(columns) > _WINDOWS))
    return FileHits(path, shown, hits, len(spans), len(spans) <= limit) if hits else None


def _matches(data: bytes, pattern: Pattern) -> Iterator[tuple[int, int]]:
    """The first match in each line that no earlier match reaches into."""
    at = 0
    while at < len(data) and (match := pattern.regex.search(data, at)):
        start, end = match.span()
        if start == len(data) and data.endswith(b"\n"):  # past the last line
            return
        yield start, end
        at = data.find(b"\n", max(end - 1, start)) + 1 or len(data)


def _columns(data: bytes, start: int, pattern: Pattern) -> list[int]:
    line_start = data.rfind(b"\n", 0, start) + 1
    line_end = (data.find(b"\n", start) + 1 or len(data) + 1) - 1
    offsets = [start]
    while len(offsets) <= _WINDOWS and (at := offsets[-1] + LONG_LINE * 2 // 3) < line_end:
        if not (match := pattern.regex.search(data, at, line_end)):
            break
        offsets.append(match.start())
    return [len(data[line_start:offset].decode(errors="ignore")) for offset in offsets]

"""A search's hits as text: by file, each under its own definition, with the totals if any are left out."""

from bisect import bisect_right
from collections.abc import Iterator

from copilot.named_tuple import NamedTuple
from copilot.text import bare_lines, counted, shorten, weight_of
from copilot.tools.paging import page_of
from copilot.tools.tool import Result
from copilot.workspace.search.hits import LONG_LINE, MAX_HITS, FileHits, Hit
from copilot.workspace.syntax import Definition, definitions

_HITS_PER_FILE = 30  # where not all can be shown
_MATCH_LINES = 40  # shown of one match across lines
_PARSED_CHARS = 3_000_000  # in all, to name definitions
_LONG_FILE_LINES = 500
_CLOSING_CHARS = 250
_FURTHER_FILES_CHARS = 1500
_LISTED_FILES = 500
# Counting stops after this many characters of matching files, so that a common pattern gets a quick answer.
_COUNTED_CHARS = 2_000_000
_COUNTED_CHARS_FOR_LIST = 50_000_000


class _Count(NamedTuple):
    path: str
    hits: int
    is_exact: bool

    def __str__(self) -> str:
        return f"{self.path}: {self.hits}{'' if self.is_exact else '+'}"


class _Tally:
    def __init__(self) -> None:
        self.counts: list[_Count] = []
        self._is_complete = True

    def add(self, file: FileHits) -> None:
        self.counts.append(_Count(file.path, file.total, file.is_counted))

    def add_rest(self, found: Iterator[FileHits], chars: int) -> None:
        for file in found:
            self.add(file)
            if chars < 0:
                self._is_complete = False
                return
            chars -= len(file.shown.text) + 200

    @property
    def hits(self) -> int:
        return sum(count.hits for count in self.counts)

    def __str__(self) -> str:
        is_exact = self._is_complete and all(count.is_exact for count in self.counts)
        return f"{'' if is_exact else 'at least '}{counted(self.hits, 'hit')} in {counted(len(self.counts), 'file')}"


class _Block(NamedTuple):
    title: list[str]
    entries: list[str]  # one for each hit, with its heading and context


def files_report(found: Iterator[FileHits], room: int) -> Result:
    tally = _Tally()
    tally.add_rest(found, _COUNTED_CHARS_FOR_LIST)
    lines, is_cut = page_of(map(str, tally.counts), room - _CLOSING_CHARS, _LISTED_FILES)
    closing = (
        f"[Cut: {len(lines)} files shown, of {tally}. Narrow the path or glob.]" if is_cut else f"[In all, {tally}.]"
    )
    return Result("\n".join([*lines, closing]), str(tally))


def hits_report(found: Iterator[FileHits], context: int, room: int) -> Result:
    room -= _CLOSING_CHARS
    tally = _Tally()
    blocks = _gathered(found, tally, context, room)
    tally.add_rest(found, _COUNTED_CHARS)
    lines, shown = _fitted(blocks, tally, MAX_HITS, room)
    if sum(shown) < tally.hits:
        further_room = min(_FURTHER_FILES_CHARS, room // 8) if tally.counts[1:] else 0
        lines, shown = _fitted(blocks, tally, _HITS_PER_FILE if further_room else MAX_HITS, room - further_room)
        if further := page_of(map(str, tally.counts[len(shown) :]), further_room - 20).lines:
            lines += ["", "Also in:", *further]
        lines.append(f"[Cut: {sum(shown)} shown, of {tally}. Narrow the pattern, path or glob, or set files_only.]")
    return Result("\n".join(lines), str(tally))


def _gathered(found: Iterator[FileHits], tally: _Tally, context: int, room: int) -> list[_Block]:
    """The first files' blocks: enough to fill a result."""
    blocks = []
    hits = parsed = 0
    for file in found:
        tally.add(file)
        lines = bare_lines(file.shown.text)
        text = _worth_parsing(file, lines)
        known = definitions(file.path, text) if parsed + len(text) <= _PARSED_CHARS else []
        parsed += len(text) if known else 0
        block = _Block([file.path, *file.shown.notes], list(_entries(file, lines, known, context)))
        blocks.append(block)
        hits += len(block.entries[:_HITS_PER_FILE])
        room -= weight_of("".join(block.entries[:_HITS_PER_FILE]))
        if hits >= MAX_HITS or room < 0:
            break
    return blocks


def _fitted(blocks: list[_Block], tally: _Tally, per_file: int, room: int) -> tuple[list[str], list[int]]:
    """The lines that fit, and how many hits they show of each file."""
    lines: list[str] = []
    shown: list[int] = []
    for (title, entries), count in zip(blocks, tally.counts, strict=False):
        room -= weight_of("\n".join(title)) + 1
        limit = min(per_file, MAX_HITS - sum(shown))
        if shown and (limit == 0 or weight_of(entries[0]) > room):
            break
        kept = page_of(entries, room, limit).lines
        if weight_of(kept[0]) > room:
            kept = [_hit_lines_of(kept[0], room)]
        shown.append(len(kept))
        if len(kept) < count.hits and tally.counts[1:]:
            kept.append(f"  (+{count.hits - len(kept):,} more in this file)")
        room -= weight_of("\n".join(kept)) + 1
        lines += title + kept
    return lines, shown


def _hit_lines_of(entry: str, room: int) -> str:
    """An entry that is too long for the result, without its context."""
    lines = [line for line in entry.split("\n") if not line.partition(" ")[0].endswith("-")]
    return "\n".join([*page_of(lines, room - 60).lines, "[Cut: no room for the lines round this hit.]"])


def _worth_parsing(file: FileHits, lines: list[str]) -> str:
    """The file's text. Of a long C file, only the top-level blocks with hits: a brace at a line's start ends each."""
    if len(lines) < _LONG_FILE_LINES or not file.path.endswith((".c", ".h")):
        return file.shown.text
    ends = [0, *(number for number, line in enumerate(lines, 1) if line.startswith("}")), len(lines)]
    kept = [""] * len(lines)
    for block in {bisect_right(ends, hit.first) for hit in file.hits}:
        start, stop = ends[block - 1], ends[block]
        kept[start:stop] = lines[start:stop]
    return "\n".join(kept)


def _entries(file: FileHits, lines: list[str], known: list[Definition], context: int) -> Iterator[str]:
    owners = [_innermost(known, hit.first + 1) for hit in file.hits]
    next_line, current = 0, None
    for index, (hit, owner) in enumerate(zip(file.hits, owners, strict=True)):
        entry = [] if owner == current else [_heading(owner, hit)]
        current = owner
        stop = min(hit.last + context + 1, len(lines))
        if index + 1 < len(file.hits):  # context that two hits share goes under the heading that it belongs to
            following, its_owner = file.hits[index + 1].first, owners[index + 1]
            its_start = its_owner.first - 1 if its_owner and its_owner != owner else following
            stop = max(min(stop, max(its_start, following - context)), hit.last + 1)
        entry += [_plain(lines, n, "-") for n in range(max(hit.first - context, next_line), hit.first)]
        entry += _matched(lines, hit)
        entry += [_plain(lines, n, "-") for n in range(hit.last + 1, stop)]
        next_line = stop
        yield "\n".join(entry)


def _innermost(known: list[Definition], number: int) -> Definition | None:
    return next((definition for definition in reversed(known) if definition.first <= number <= definition.last), None)


def _heading(owner: Definition | None, hit: Hit) -> str:
    if owner is None:
        return "  at top level"
    if owner.line == hit.first + 1:  # the hit itself shows the heading
        named = owner.full_name
    else:
        named = f"{owner.owner} > {owner.heading}" if owner.owner else owner.heading
    return f"  in {shorten(named, 200)} (lines {owner.first}-{owner.last})"


def _plain(lines: list[str], index: int, mark: str) -> str:
    return f"{index + 1}{mark} {shorten(lines[index], LONG_LINE)}"


def _matched(lines: list[str], hit: Hit) -> list[str]:
    line = lines[hit.first]
    starts = dict.fromkeys(max(min(column - LONG_LINE // 3, len(line) - LONG_LINE), 0) for column in hit.columns)
    shown = [f"{hit.first + 1}: {_window(line, start)}" for start in starts]
    if hit.has_more:
        shown.append("  (more matches in this line)")
    last = min(hit.last, hit.first + _MATCH_LINES - 1)
    shown += [_plain(lines, index, ":") for index in range(hit.first + 1, last + 1)]
    if last < hit.last:
        shown.append(f"  (the match goes on to line {hit.last + 1})")
    return shown


def _window(line: str, start: int) -> str:
    end = start + LONG_LINE
    return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"

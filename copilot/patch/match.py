"""The one matcher. It forgives the form of a text, level by level, and never its content."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

from copilot.named_tuple import NamedTuple
from copilot.patch.indentation import NO_SHIFT, Shift, indent_of, shift_for
from copilot.patch.spelling import plain, real_columns


class Match(NamedTuple):
    line: int
    column: int = 0
    end_column: int | None = None  # in the last line; None: its end
    shift: Shift = NO_SHIFT


def stripped(line: str) -> str:
    """All of a line that the most forgiving level compares."""
    return plain(line).strip(" \t")


class _Level:
    """A file's lines as one level of forgiveness compares them."""

    def __init__(self, lines: list[str], key: Callable[[str], str]) -> None:
        self._lines, self.key = lines, key

    @cached_property
    def keys(self) -> list[str]:
        return list(map(self.key, self._lines))

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for number, key in enumerate(self.keys):
            places[key].append(number)
        return places

    def whole_lines(self, wanted: list[str], start: int, end: int) -> Iterator[int]:
        """Where `wanted` starts, within the lines from `start` up to `end`. Only its rarest line is looked up."""
        keys = list(map(self.key, wanted))
        offset = min(range(len(keys)), key=lambda n: len(self._places.get(keys[n], ())))
        places = self._places.get(keys[offset], [])
        for index in range(bisect_left(places, max(start, 0) + offset), len(places)):
            line = places[index] - offset
            if line + len(keys) > end:
                return
            if self.keys[line : line + len(keys)] == keys:
                yield line

    def anywhere(self, needle: str) -> Iterator[tuple[int, int]]:
        """The line and column of each `needle`."""
        text = "\n".join(self.keys)
        line = line_start = counted_to = 0
        at = text.find(needle)
        while at >= 0:
            if breaks := text.count("\n", counted_to, at):
                line, line_start = line + breaks, text.rfind("\n", counted_to, at) + 1
            counted_to = at
            yield line, at - line_start
            at = text.find(needle, at + 1)


class Matcher:
    """Finds text in one file. All lines here are without their endings."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self._exact = _Level(lines, str)
        self._plain = _Level(lines, lambda line: plain(line).rstrip(" \t"))
        self._levels = [self._exact, _Level(lines, lambda line: line.rstrip(" \t")), self._plain]
        self._stripped = _Level(lines, stripped)
        self._columns: dict[int, dict[int, int] | None] = {}
        self._block_ends: dict[int, int] = {}

    def find_lines(
        self, wanted: list[str], start: int = 0, end: int | None = None, *, limit: int | None = None
    ) -> list[Match]:
        """The matches of whole lines from `start` up to `end`, at the strictest level that has any there."""
        end = len(self.lines) if end is None else end
        for level in self._levels:
            if found := [Match(line) for line in islice(level.whole_lines(wanted, start, end), limit)]:
                return found
        return list(islice(self._shifted(wanted, start, end), limit))

    def find_text(self, wanted: list[str], accept: Callable[[Match], bool]) -> list[Match]:
        """The accepted matches at the strictest level that has any. They may start and end inside lines."""
        for level in self._levels:
            if found := list(filter(accept, self._text_at_level(level, wanted))):
                return found
        if wanted[-1] or len(wanted) == 1:
            shifted = self._shifted(wanted, 0, len(self.lines))
        else:  # it ends with a newline, so the match ends where the next line starts
            shifted = (match._replace(end_column=0) for match in self._shifted(wanted[:-1], 0, len(self.lines) - 1))
        return list(filter(accept, shifted))

    def _text_at_level(self, level: _Level, wanted: list[str]) -> Iterator[Match]:
        keys = list(map(level.key, wanted))
        needle = "\n".join(keys)
        if not needle.strip() and level is not self._exact:
            return
        # Spaces that end `wanted` are forgiven at a line's end. Inside a line they are content.
        lost_spaces = level is not self._exact and plain(wanted[-1]).endswith((" ", "\t"))
        is_one_line = bool(keys[0].strip()) and not any(keys[1:])
        for line, key_column in level.anywhere(needle):
            last = line + len(keys) - 1
            key_end = len(keys[-1]) + (key_column if last == line else 0)
            column, end = self._real_column(level, line, key_column), self._real_column(level, last, key_end)
            if column is None or end is None:
                continue
            if lost_spaces:
                if keys[-1] and key_end == len(level.keys[last]):
                    yield Match(line, column)
            elif is_one_line and 0 < column < len(indent_of(self.lines[line])):  # part of a deeper indentation
                yield Match(line, 0, end, Shift(added=self.lines[line][:column]))
            else:
                yield Match(line, column, end)

    def _real_column(self, level: _Level, line: int, column: int) -> int | None:
        """A level's column as one of the file's line. None if it would part a letter from its accent."""
        if level is not self._plain:
            return None if column and "\u0300" <= self.lines[line][column : column + 1] <= "\u036f" else column
        if line not in self._columns:
            self._columns[line] = real_columns(self.lines[line])
        columns = self._columns[line]
        return column if columns is None else columns.get(column)

    def _shifted(self, wanted: list[str], start: int, end: int) -> Iterator[Match]:
        """Matches whose indentation differs in the same way on every line."""
        indents = {n: indent_of(line) for n, line in enumerate(wanted) if stripped(line)}
        for line in self._stripped.whole_lines(wanted, start, end) if indents else ():
            if shift := shift_for([(indent, indent_of(self.lines[line + n])) for n, indent in indents.items()]):
                yield Match(line, shift=shift)

    def block_end(self, line: int) -> int:
        """The first line after `line` that starts something else at its level."""
        if line not in self._block_ends:
            depth, keys = len(indent_of(self.lines[line])), self._stripped.keys
            later = range(line + 1, len(keys))
            ends = (n for n in later if keys[n][:1].isalpha() and len(indent_of(self.lines[n])) <= depth)
            self._block_ends[line] = next(ends, len(keys))
        return self._block_ends[line]

    def anchors(self, anchor: str, start: int, limit: int) -> list[int]:
        """The first lines from `start` on that are the anchor or, failing that, hold it."""
        if equal := list(islice(self._stripped.whole_lines([anchor], start, len(self.lines)), limit)):
            return equal
        key, keys = stripped(anchor), self._stripped.keys
        pattern = re.compile(rf"(?<!\w){re.escape(key)}(?!\w)" if key[-1:].isalnum() else re.escape(key))
        return list(islice((n for n in range(start, len(keys)) if key in keys[n] and pattern.search(keys[n])), limit))

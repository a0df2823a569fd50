"""A file cut into pieces that can be shown alone: definitions, what lies between them, and long comments."""

import re
from collections.abc import Iterator
from itertools import groupby

from copilot.named_tuple import NamedTuple
from copilot.text import bare_lines
from copilot.workspace.syntax import Definition, definitions

_MAX_LINES, _MIN_LINES = 30, 12  # a longer piece is cut, at a blank line if it has one past the minimum
_LONG_COMMENT_LINES, _KEPT_COMMENT_LINES = 9, 3
_COMMENT = re.compile(r"\s*(?:#(?![a-z\[])|//|/\*|\*(?:\s|/|$)|--\s|;;)")
_DOCSTRING = r'\s*[rRu]?"""'


class Piece(NamedTuple):
    first: int  # lines, counted from 1
    last: int
    definition: Definition | None  # the innermost one
    is_comment: bool  # it is the inside of a long comment


class Outline(NamedTuple):
    lines: list[str]
    definitions: list[Definition]
    pieces: list[Piece]

    def text_of(self, piece: Piece) -> str:
        return "\n".join(self.lines[piece.first - 1 : piece.last])

    def piece_at(self, line: int) -> Piece:
        return next(piece for piece in self.pieces if line <= piece.last)

    def headings_over(self, line: int) -> list[int]:
        """The lines that name the definitions round `line`."""
        return [found.line for found in self.definitions if found.line < line <= found.last]


def outline_of(path: str, text: str, *, is_parsed: bool) -> Outline:
    lines, defined = bare_lines(text), definitions(path, text) if is_parsed else []
    return Outline(lines, defined, _cut(lines, defined))


def _cut(lines: list[str], defined: list[Definition]) -> list[Piece]:
    """Every line is in one piece. A definition takes the comment above it and the blank lines below it."""
    comments = comment_lines(lines)
    owners: list[Definition | None] = [None] * len(lines)
    for definition in defined:
        start, end = definition.first - 1, min(definition.last, len(lines))
        while start > 0 and comments[start - 1] and owners[start - 1] is owners[definition.first - 1]:
            start -= 1
        while end < len(lines) and not lines[end].strip():
            end += 1
        owners[start:end] = [definition] * (end - start)
    pieces, start = [], 0
    for (owner, is_comment), run in groupby(zip(owners, _long_comment_insides(comments), strict=True)):
        end = start + len(list(run))
        pieces += [Piece(first, last, owner, is_comment) for first, last in _short_ranges(lines, start, end)]
        start = end
    return pieces


def comment_lines(lines: list[str]) -> list[bool]:
    marks, in_string, in_docstring = [], False, False
    for line in lines:
        has_quotes = '"""' in line and line.count('"""') % 2 == 1
        if has_quotes and not in_string:
            in_docstring = bool(re.match(_DOCSTRING, line))
        marks.append(in_docstring if in_string or has_quotes else bool(_COMMENT.match(line)))
        in_string ^= has_quotes
    return marks


def _long_comment_insides(comments: list[bool]) -> Iterator[bool]:
    for is_comment, run in groupby(comments):
        size = len(list(run))
        if is_comment and size >= _LONG_COMMENT_LINES:
            yield from [False] * _KEPT_COMMENT_LINES + [True] * (size - _KEPT_COMMENT_LINES - 1) + [False]
        else:
            yield from [False] * size


def _short_ranges(lines: list[str], start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > _MAX_LINES:
        latest = min(start + _MAX_LINES, end - _MIN_LINES // 2)
        stop = next((at for at in range(latest, start + _MIN_LINES, -1) if not lines[at - 1].strip()), latest)
        yield start + 1, stop
        start = stop
    yield start + 1, end

"""Markdown rendered a line at a time, so that a finished line is printed once and never parsed again.

rich's own Markdown needs whole blocks, pads and wraps code, and drops `<String>` as HTML.
"""

import re
from itertools import dropwhile

from pygments.lexer import Lexer
from rich.text import Text

from copilot.frontends.terminal.inline import inline
from copilot.frontends.terminal.screen import Screen
from copilot.frontends.terminal.styles import highlighted, lexer_for
from copilot.frontends.terminal.table import is_table, table_lines
from copilot.text import printable

_FENCE = re.compile(r"(\s*)(`{3,}(?!.*`)|~{3,})\s*([\w+#.-]*)")
_ITEM = re.compile(r"(\s*)([-*+]|\d{1,9}[.)]) +")
_LEXER_MEMORY = 40  # lines lexed again, so that a string or comment of several lines keeps its colour
_LONG_LINE = 3000  # a paragraph this long is printed in parts
_LIVE_LINES = 8


class Markdown:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._partial = ""
        self._fence: re.Match[str] | None = None
        self._lexer: Lexer | None = None
        self._code: list[str] = []  # not yet highlighted
        self._earlier_code: list[str] = []
        self._table: list[str] = []
        self._out: list[Text] = []
        self._needs_gap = self._has_begun = False

    def feed(self, text: str) -> list[Text]:
        """The lines that `text` finishes."""
        *lines, self._partial = (self._partial + text).split("\n")
        for line in lines:
            self._line(printable(line.removesuffix("\r")))
        if len(self._partial) > _LONG_LINE and not self._fence and " " in self._partial:
            line, _, self._partial = self._partial.rpartition(" ")
            self._line(printable(line))
        self._flush_code()
        out, self._out = self._out, []
        return out

    def close(self) -> list[Text]:
        out = self.feed("\n" if self._partial else "")
        self._flush_table()
        return out + self._out

    def live(self) -> list[Text]:
        """What has arrived of the unfinished block."""
        partial = printable(self._partial[-_LONG_LINE:])
        lines = [Text(row, "dim") for row in self._table[-_LIVE_LINES:]]
        if self._fence or self._table:
            lines.append(Text(partial))
        elif partial.strip():
            lines += self._prose(partial)
        if lines and self._needs_gap:
            lines.insert(0, Text())
        return lines[-_LIVE_LINES * 2 :]

    def _line(self, line: str) -> None:
        if self._fence:
            indent, fence, _ = self._fence.groups()
            closes = line.strip().startswith(fence) and not line.strip().strip(fence[0])
            if closes and len(line) - len(line.lstrip()) < len(indent) + 4:
                self._flush_code()
                self._fence, self._needs_gap = None, True
            else:
                self._code.append(line.removeprefix(indent))
            return
        is_row = line.lstrip().startswith("|")
        if not is_row:
            self._flush_table()
        if is_row:
            self._table.append(line)
        elif fence_line := _FENCE.match(line):
            self._fence, self._lexer, self._earlier_code = fence_line, lexer_for(fence_line[3]), []
            self._needs_gap = self._has_begun
        elif line.strip():
            self._emit(self._prose(line))
        else:
            self._needs_gap = self._has_begun

    def _emit(self, lines: list[Text]) -> None:
        if self._needs_gap:
            self._out.append(Text())
        self._out += lines
        self._needs_gap, self._has_begun = False, True

    def _prose(self, line: str) -> list[Text]:
        wrapped = self._screen.wrapped
        if heading := re.match(r" {0,3}(#{1,6}) +", line):
            return wrapped(inline(line[heading.end() :], "bold underline" if heading[1] == "#" else "bold"))
        if re.fullmatch(r" {0,3}([-*_]) *(\1 *){2,}", line):
            return [Text("─" * min(self._screen.width - 1, 40), "dim")]
        if item := _ITEM.match(line):
            return wrapped(inline(line[item.end() :]), f"{item[1]}{item[2] if item[2][0].isdigit() else '•'} ")
        if line.startswith("> ") or line == ">":
            return wrapped(inline(line[2:]), bar := Text("│ ", "dim"), bar)
        if line.startswith(("    ", "\t")):  # indented code
            return [Text(line)]
        return wrapped(inline(line.lstrip()), line[: len(line) - len(line.lstrip())])

    def _flush_code(self) -> None:
        if self._code:
            lines = self._earlier_code + self._code
            self._emit(highlighted(lines, self._lexer)[len(self._earlier_code) :])
            if len(lines) > _LEXER_MEMORY:
                # Starting over at an unindented line is least likely to start inside a string.
                lines = list(dropwhile(lambda line: not line[:1].isalpha(), lines[-_LEXER_MEMORY:]))
            self._earlier_code, self._code = lines, []

    def _flush_table(self) -> None:
        source, self._table = self._table, []
        if source:
            self._emit(table_lines(source, self._screen) if is_table(source) else [Text(line) for line in source])

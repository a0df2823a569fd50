"""Styled lines, wrapped to the terminal's width and put on a canvas."""

import os
import re
from collections.abc import Iterable
from typing import IO

from rich.cells import cell_len
from rich.color import ColorSystem
from rich.text import Text

from copilot.frontends.terminal.canvas import Canvas, FileCanvas, LiveLine, is_dumb, size_of
from copilot.frontends.terminal.styles import console_for

# Chinese and Japanese have no spaces, and a line may end after any of their characters.
_UNSPACED = "\u2e80-\u9fff\uff00-\uffef"
_WORD = re.compile(rf"\s*(?:[{_UNSPACED}][，。、；：！？）」]*|[^\s{_UNSPACED}]+)\s*")


def widest_word(text: str) -> int:
    return max((cell_len(word.strip()) for word in _WORD.findall(text)), default=0)


def wrap(text: Text, room: int) -> list[Text]:
    """One line, broken between words. A longer word, such as a path or an address, stays whole so that it copies."""
    breaks, used = [], 0
    if text.cell_len > room:
        for word in _WORD.finditer(text.plain):
            if used and used + cell_len(word[0].rstrip()) > room:
                breaks.append(word.start())
                used = 0
            used += cell_len(word[0])
    lines = list(text.divide(breaks))
    for line in lines:
        line.rstrip()
    return lines


class Screen:
    def __init__(self, file: IO[str], canvas: Canvas | None = None) -> None:
        """`canvas` writes to `file`."""
        self._file, self._canvas = file, canvas or FileCanvas(file)
        self._console = console_for(file)
        self._takes_escapes = file.isatty() and not is_dumb()
        self._has_colour = not os.environ.get("NO_COLOR")

    @property
    def width(self) -> int:
        return max(size_of(self._file).columns, 20)

    def wrapped(self, text: Text, first: Text | str = "", rest: Text | str | None = None) -> list[Text]:
        """`text` broken between words, behind a prefix for its first line and one for the others."""
        first = Text(first) if isinstance(first, str) else first
        rest = " " * first.cell_len if rest is None else rest
        room = max(self.width - first.cell_len - 1, 10)
        parts = text.split("\n", allow_blank=True) if "\n" in text.plain else [text]
        lines = [line for part in parts for line in wrap(part, room)]
        return [Text.assemble(rest if index else first, line) for index, line in enumerate(lines)]

    def draw(self, finished: Iterable[Text], live: Iterable[Text] = ()) -> None:
        """Add `finished` to the scrollback, never wrapped or padded, and put `live` in the place of the last ones."""
        width, height = size_of(self._file)
        # A live line that scrolled off could not be erased, and a prompt may take the other half.
        shown = [line.copy() for line in live][-max(height // 2 - 1, 1) :] if self._takes_escapes else []
        for line in shown:
            line.expand_tabs()
            line.truncate(width - 1, overflow="ellipsis")
        scrollback = "".join(self._ansi(line) + "\n" for line in finished)
        self._canvas.paint(scrollback, [LiveLine(self._ansi(line), line.cell_len) for line in shown])

    def _ansi(self, line: Text) -> str:
        if not self._takes_escapes or not (line.spans or line.style):
            return line.plain
        parts = []
        for text, style, _ in Text.assemble(line).render(self._console):  # `render` skips a style that is no span
            shown = style if self._has_colour or not style else style.without_color
            parts.append(shown.render(text, color_system=ColorSystem.STANDARD) if shown else text)
        return "".join(parts)

"""Scrollback that is written once, above a few live lines that are redrawn.

rich's Live pads its lines, repeats them once it is taller than the terminal, and miscounts them after a resize.
"""

from collections.abc import Iterable
from typing import IO

from rich.color import ColorSystem
from rich.text import Text

from copilot.frontends.terminal.styles import console_for


class Screen:
    def __init__(self, file: IO[str]) -> None:
        self.console = console_for(file)
        self._file = file
        self._live: list[int] = []  # the width of each live line
        self._redraws = self.console.is_terminal and not self.console.is_dumb_terminal

    @property
    def width(self) -> int:
        return max(self.console.width, 20)

    def wrapped(self, text: Text, first: Text | str = "", rest: Text | str | None = None) -> list[Text]:
        """`text` broken between words, behind a prefix for its first line and one for the others."""
        first = Text(first) if isinstance(first, str) else first
        rest = " " * first.cell_len if rest is None else rest
        room = max(self.width - first.cell_len - 1, 10)
        lines = [text] if text.cell_len <= room and "\n" not in text.plain else text.wrap(self.console, room)
        for line in lines:
            line.rstrip()
        return [Text.assemble(rest if index else first, line) for index, line in enumerate(lines)]

    def draw(self, finished: Iterable[Text], live: Iterable[Text] = ()) -> None:
        """Add `finished` to the scrollback, never wrapped or padded, and put `live` in the place of the last ones."""
        width, height = self.console.size
        rows = sum(max(-(-cells // width), 1) for cells in self._live)
        out = [f"\r\x1b[{rows}A\x1b[J"] if rows else []
        shown = [line.copy() for line in live][-max(height - 2, 1) :] if self._redraws else []
        for line in shown:
            line.expand_tabs()
            line.truncate(width - 1, overflow="ellipsis")
        self._live = [line.cell_len for line in shown]
        self._file.write("".join(out + [self._ansi(line) + "\n" for line in (*finished, *shown)]))
        self._file.flush()

    def _ansi(self, line: Text) -> str:
        if not self._redraws or not (line.spans or line.style):
            return line.plain
        styled = Text.assemble(line)  # `render` skips a base style unless it is a span
        return "".join(
            (style.without_color if self.console.no_color else style).render(text, color_system=ColorSystem.STANDARD)
            if style
            else text
            for text, style, _ in styled.render(self.console)
        )

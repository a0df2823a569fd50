"""Scrollback that is written once, above a few live lines that are redrawn.

rich's Live pads its lines, repeats them once it is taller than the terminal, and miscounts them after a resize.
"""

import os
from collections.abc import Sequence
from typing import IO, Protocol

from copilot.named_tuple import NamedTuple


class LiveLine(NamedTuple):
    ansi: str
    cells: int


class Canvas(Protocol):
    def paint(self, finished: str, live: Sequence[LiveLine]) -> None:
        """Add `finished` to the scrollback, and put `live` in the place of the last live lines."""


class LiveArea:
    """Remembers the live lines that are right above the cursor."""

    def __init__(self) -> None:
        self._shown: Sequence[LiveLine] = ()

    def replaced(self, finished: str, live: Sequence[LiveLine], width: int) -> str:
        """What to write to a terminal that is now `width` wide, and has wrapped the old lines to suit."""
        rows = sum(max(-(-line.cells // width), 1) for line in self._shown)
        self._shown = live
        return (f"\r\x1b[{rows}A\x1b[J" if rows else "") + finished + "".join(f"{line.ansi}\n" for line in live)


class FileCanvas:
    """A terminal with no prompt on it."""

    def __init__(self, file: IO[str]) -> None:
        self._file, self._area = file, LiveArea()

    def paint(self, finished: str, live: Sequence[LiveLine]) -> None:
        self._file.write(self._area.replaced(finished, live, size_of(self._file).columns))
        self._file.flush()


def size_of(file: IO[str]) -> os.terminal_size:
    try:
        columns, lines = os.get_terminal_size(file.fileno())
    except OSError:
        columns = lines = 0
    return os.terminal_size((columns or 80, lines or 24))


def is_dumb() -> bool:
    """Whether the terminal takes no escape codes."""
    return os.environ.get("TERM", "").lower() in ("dumb", "unknown")

"""Markdown tables, laid out so that no word, and so no path, is split."""

import re
from itertools import zip_longest

from rich.text import Text

from copilot.frontends.terminal.inline import inline
from copilot.frontends.terminal.screen import Screen, widest_word, wrap

_GAP = "   "
_MIN_WRAPPED = 16  # a column of sentences that is narrower than this is hard to read

_Row = list[Text]


def is_table(source: list[str]) -> bool:
    return len(source) > 1 and bool(re.fullmatch(r"[\s|:-]+", source[1]))


def table_lines(source: list[str], screen: Screen) -> list[Text]:
    """Columns if they fit, and else a short list for each row."""
    heading, rule, *body = map(_cells, source)
    count = max(map(len, (heading, *body)))
    rows = [[inline(cell) for cell in row + [""] * (count - len(row))] for row in (heading, *body)]
    for cell in rows[0]:
        cell.stylize("bold")
    widths = _widths(rows, screen.width - 1 - len(_GAP) * (count - 1))
    if not widths:
        return _as_lists(rows, screen)
    to_right = [mark.endswith(":") and not mark.startswith(":") for mark in rule] + [False] * count
    first, *others = (_row_lines(row, widths, to_right) for row in rows)
    line = Text("─" * (sum(widths) + len(_GAP) * (count - 1)), "dim")
    return [*first, line, *(line for row in others for line in row)]


def _cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
    return [cell.strip().replace("\\|", "|").replace("\t", " ") for cell in cells]


def _widths(rows: list[_Row], room: int) -> list[int] | None:
    columns = list(zip(*rows, strict=True))
    wanted = [max(cell.cell_len for cell in column) for column in columns]
    widths = [
        max(min(whole, _MIN_WRAPPED), *(widest_word(cell.plain) for cell in column))
        for whole, column in zip(wanted, columns, strict=True)
    ]
    if sum(widths) > room:
        return None
    for _ in range(min(room, sum(wanted)) - sum(widths)):
        narrowest = min((at for at, width in enumerate(widths) if width < wanted[at]), key=widths.__getitem__)
        widths[narrowest] += 1
    return widths


def _row_lines(row: _Row, widths: list[int], to_right: list[bool]) -> list[Text]:
    lines = []
    for parts in zip_longest(*map(wrap, row, widths), fillvalue=Text()):
        padded = []
        for part, width, is_right in zip(parts, widths, to_right, strict=False):
            space = " " * (width - part.cell_len)
            padded.append(Text.assemble(space, part) if is_right else Text.assemble(part, space))
        lines.append(Text(_GAP).join(padded))
        lines[-1].rstrip()
    return lines


def _as_lists(rows: list[_Row], screen: Screen) -> list[Text]:
    heading, *body = rows
    lines = []
    for row in body or [[Text()] * len(heading)]:
        lines.append(Text())
        for name, cell in zip(heading, row, strict=True):
            lines += screen.wrapped(Text.assemble(name, ": " if name else "", cell), "", "  ")
    return lines[1:]

"""Fitting lines into a result's budget, which is spent in tokens."""

from collections.abc import Iterable

from copilot.named_tuple import NamedTuple
from copilot.text import weight_of

PAGE_LINES = 2000
LINE_CHARS = 2000


class Page(NamedTuple):
    lines: list[str]
    has_more: bool


def page_of(lines: Iterable[str], room: int, limit: int = PAGE_LINES) -> Page:
    """As many of `lines` as fit `room`, and at least one. It takes at most one more than it shows."""
    page: list[str] = []
    for line in lines:
        room -= weight_of(line) + 1
        if page and (room < 0 or len(page) == limit):
            return Page(page, True)
        page.append(line)
    return Page(page, False)


def cut_line(line: str, room: int) -> str:
    """`line`, or as much of its start as weighs `room`, saying so."""
    start = line[: max(room, 1)]
    while len(start) > 1 and (weight := weight_of(start)) > room:
        start = start[: max(len(start) * room // weight, 1)]
    if len(start) == len(line):
        return line
    return f"{start}[cut: {len(line) - len(start):,} more characters; grep shows any part]"
